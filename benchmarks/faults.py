"""Kill whatever writes to the workspace with SIGKILL, fill the disk, and check what is left.

    python benchmarks/faults.py               # every point
    python benchmarks/faults.py --points 3    # three of the flows', and one of each chore's

An undisturbed night and day show the points: just before and just after the first rename of each
kind and each stage's first commit, and part-way through each stage.
After each fault the live model must be the old or the new one,
whole; the next runs must finish; and the predictions must equal the undisturbed ones.
A migration, a withdrawal and an erasure are killed in the same way, and then repeated.

The flows are the product's own. Their launcher here wraps os.replace and their tasks.
"""

import argparse
import json
import multiprocessing
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Any

import polars as pl

from newsbayes import UserError, atomic, load_model
from newsbayes.cli.launch import RunFailedError, configure_prefect, launch
from newsbayes.deployments.server import Server
from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.ingest import ingest
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.labels.withdrawal import set_withdrawn
from newsbayes.operations.erasing.erase import erase
from newsbayes.operations.erasing.erasure import Selection
from newsbayes.settings import load_settings
from newsbayes.workspace import folder as folders
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.migrations import migrate
from newsbayes.workspace.predictions import predictions
from newsbayes.workspace.registry import read_registry
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.database import Database, transaction
from newsbayes.workspace.store.rows import rows

SETTINGS = "[retention]\nmodels = 1\nreports = 1\n[storage]\nsettle_seconds = 0\n"
FORMAT_1 = Path(__file__).parent.parent / "tests" / "workspace" / "format-1-with-inbox.tar.xz"
FORMAT_2 = FORMAT_1.with_name("format-2-with-history.tar.xz")
DAY = date(2025, 1, 1)
# Each run is forked from a process that has done the imports, which take longer than a run.
PROCESSES = multiprocessing.get_context("forkserver")


@dataclass(frozen=True)
class Point:
    flow: str
    when: str  # before or after a rename, or during a stage
    what: str
    seconds: float = 0

    def __str__(self) -> str:
        return f"{self.flow}: killed {self.when} {self.what}"


def die() -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def run_flow(flow: str, root: Path, point: Point | None) -> list[Point]:
    """Dies at the point. Without one, it returns the points that it passed."""
    from prefect import Task

    passed: dict[tuple[str, str], Point] = {}
    replace, call, spread, current = os.replace, Task.__call__, Task.map, ["start"]

    def reach(when: str, what: str) -> None:
        if passed.setdefault((when, what), Point(flow, when, what)) == point:
            die()

    def watched_replace(source: Any, target: Any) -> None:
        is_removal = Path(target).name.startswith(atomic.UNFINISHED)
        path = Path(source if is_removal else target)
        if not path.is_relative_to(root):
            return replace(source, target)
        folder, *rest = path.relative_to(root).parts
        kind = path.name if path.suffix == ".json" else re.findall(r"\w+", folder)[0] + "/"
        kind += rest[0] if folder == "cache" else ""
        # Segmenting goes on beside other stages, and which of them is chance.
        is_beside = kind == "cache/tokens" and threading.current_thread() != threading.main_thread()
        stage = "workers" if is_beside else current[0]
        what = f"{'removing' if is_removal else 'publishing'} {kind} ({stage})"
        reach("before", what)
        replace(source, target)
        return reach("after", what)

    @contextmanager
    def watched_transaction(path: Path, *, write: bool = False) -> Iterator[Database]:
        with transaction(path, write=write) as database:
            yield database
            what = f"committing to the database ({current[0]})"
            if has_written := database.connection.total_changes:
                reach("before", what)
        if has_written:
            reach("after", what)

    def watched(method: Callable[..., Any]) -> Callable[..., Any]:
        def stage(task: Task[..., Any], *args: Any, **kwargs: Any) -> Any:
            outer, name, start = current[0], task.name, time.perf_counter()
            current[0] = name
            aimed = point if point and (point.when, point.what) == ("during", name) else None
            if aimed:
                threading.Timer(aimed.seconds, die).start()
            result = method(task, *args, **kwargs)
            if aimed:  # the stage was quicker this time
                die()
            passed["during", name] = Point(flow, "during", name, (time.perf_counter() - start) / 2)
            current[0] = outer
            return result

        return stage

    os.replace, Task.__call__, Task.map = watched_replace, watched(call), watched(spread)
    folders.transaction = watched_transaction
    try:
        if flow in ("train", "score"):
            launch(flow, root, **({"date": DAY} if flow == "score" else {}))
        else:
            chore(flow, root)
    finally:
        os.replace, Task.__call__, Task.map = replace, call, spread
        folders.transaction = transaction
    return list(passed.values())


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """The function's result or exception from a process of its own, or None if that was killed."""
    ours, theirs = PROCESSES.Pipe(duplex=False)
    process = PROCESSES.Process(target=_answer, args=(theirs, function, arguments))
    process.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        process.join()
        return None if process.exitcode == -signal.SIGKILL else ChildProcessError(process.exitcode)
    finally:
        process.join()


def _answer(pipe: Any, function: Callable[..., Any], arguments: tuple[object, ...]) -> None:
    try:
        pipe.send(function(*arguments))
    except Exception as error:
        pipe.send(error)


def must(outcome: Any) -> Any:
    if outcome is None or isinstance(outcome, Exception):
        raise RuntimeError(f"An undisturbed run did not finish: {outcome!r}")
    return outcome


def sample(name: str) -> list[str]:
    return (files("newsbayes.demo") / f"{name}.jsonl").read_text("utf-8").splitlines()


def deliver(root: Path, name: str, lines: list[str]) -> None:
    with (root / "inbox" / f"{name}.jsonl").open("a", encoding="utf-8") as stream:
        stream.writelines(f"{line}\n" for line in lines)


def prepare_night(root: Path) -> bool:
    """Two earlier models and seven small shards: tonight also has to delete and to compact.

    Tonight's rows are appended to the last day's file.
    """
    workspace, labelled = Workspace(root), sample("labelled")
    workspace.create()
    (root / "newsbayes.toml").write_text(SETTINGS)
    for number in range(7):
        deliver(root, f"day-{number}", labelled[number::8])
        ingest(workspace, [], load_settings(root), ReadOptions())
        if number >= 5:
            launch("train", root)
    deliver(root, "day-6", [*labelled[7::8], *sample("unlabelled")[:10], '{"body": ""}'])
    return True


def prepare_day(root: Path) -> None:
    deliver(root, "today", sample("unlabelled")[10:])


def live_model(root: Path) -> str:
    model = load_model(root)
    texts = [json.loads(line)["body"] for line in sample("unlabelled")]
    return repr((model.version, model.predict(texts)))


def predicted(workspace: Workspace) -> list[tuple[object, ...]]:
    return predictions(workspace).drop("scored_at").sort("article_id").collect().rows()


def outcome(root: Path) -> dict[str, object]:
    workspace = Workspace(root)
    ledger = tables.ledger(workspace, workspace.manifest())
    return {
        "live model": live_model(root),
        "registry": read_registry(workspace).history,
        "predictions": predicted(workspace),
        "rows": rows(workspace, workspace.manifest()).select("row_id", "cells").collect().rows(),
        "ledger": ledger.select(pl.col("rows_read", "added", "rejected").sum()).collect().rows(),
    }


def recover(flow: str, root: Path, models: list[str], expected: dict[str, object]) -> str:
    """What is wrong after a fault in this flow; nothing, if all is well."""
    if live_model(root) not in models:
        return "the live model is neither the old nor the new one"
    if flow == "train":
        launch("train", root)
        prepare_day(root)
    launch("score", root, date=DAY)
    return differences(outcome(root), expected)


def differences(found: dict[str, object], expected: dict[str, object]) -> str:
    wrong = [name for name, value in found.items() if value != expected[name]]
    return f"not as undisturbed: {', '.join(wrong)}" if wrong else ""


@contextmanager
def small_disk(folder: Path) -> Iterator[str]:
    """Mounts a tmpfs on the folder. Yields why it could not, if so."""
    folder.mkdir()
    try:
        command = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder]
        subprocess.run(command, check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        yield f"a tmpfs cannot be mounted: {getattr(error, 'stderr', error)}".splitlines()[0]
        return
    try:
        yield ""
    finally:
        subprocess.run(["umount", folder], check=True)


@contextmanager
def prefect_server(home: Path) -> Iterator[None]:
    """The one in PREFECT_API_URL, or else one of our own."""
    configure_prefect()
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    with ExitStack() as stack:
        if not os.environ.get("PREFECT_API_URL"):
            os.environ["PREFECT_HOME"] = str(home)
            server = Server.temporary()
            stack.callback(server.stop)
            server.wait_until_up()
            os.environ.update(
                PREFECT_API_URL=server.api_url, PREFECT_API_AUTH_STRING=server.password
            )
        yield


def chore(name: str, root: Path) -> None:
    """A change of the store that is no flow."""
    workspace = Workspace(root)
    if name.startswith("migrate"):
        migrate(workspace.root)
    elif name == "withdraw":
        set_withdrawn(workspace, "day-1.jsonl", withdrawn=True)
    else:
        with suppress(UserError):  # nothing is left to erase after a kill that followed the commit
            erase(workspace, Selection(files=["day-2.jsonl", "today.jsonl"]))


def repeat_chore(name: str, root: Path) -> dict[str, object]:
    """What is stored once the chore has been run to its end."""
    chore(name, root)
    workspace = Workspace(root)
    manifest = workspace.manifest()
    found = (path for path in root.rglob("*.parquet") if "cache" not in path.parts)
    return {
        "format": workspace.manifest_file.read_text(),
        "rows": rows(workspace, manifest).collect().rows(),
        "labels": effective_labels(workspace, manifest, ClassList()).rows(),
        "predictions": predicted(workspace),
        "tables' sizes": sorted((path.parent.name, pl.read_parquet(path).height) for path in found),
        "reports": sorted(path.name for path in workspace.reports.glob("*/*")),
    }


def chore_trials(
    folder: Path, root: Path, count: int | None, generator: random.Random
) -> Iterator[tuple[str, str]]:
    """Each kill of a chore, and what was wrong after the chore was repeated."""
    shutil.unpack_archive(FORMAT_1, folder / "format-1", filter="data")
    done = shutil.copytree(root, folder / "day")
    shutil.unpack_archive(FORMAT_2, folder / "format-2", filter="data")
    starts = {f"migrate {n}": folder / f"format-{n}" / "workspace" for n in (1, 2)}
    starts |= {"withdraw": done, "erase": done}
    for name, start in starts.items():

        def restart(start: Path = start) -> Path:
            shutil.rmtree(root)
            return shutil.copytree(start, root)

        points = must(apart(run_flow, name, restart(), None))
        expected = must(apart(repeat_chore, name, root))
        for point in generator.sample(points, 1) if count else points:
            if apart(run_flow, name, restart(), point) is not None:
                yield str(point), "it was not killed"
            elif not isinstance(found := apart(repeat_chore, name, root), dict):
                yield str(point), f"the next run did not finish: {found!r}"
            else:
                yield str(point), differences(found, expected)


def trials(folder: Path, count: int | None, seed: int) -> Iterator[tuple[str, str]]:
    """Each fault, and what was wrong after it."""
    root, generator = folder / "workspace", random.Random(seed)
    must(apart(prepare_night, root))
    shutil.copytree(root, folder / "train")
    models = [live_model(root)]
    night = must(apart(run_flow, "train", root, None))
    models.append(live_model(root))
    prepare_day(root)
    shutil.copytree(root, folder / "score")
    day = must(apart(run_flow, "score", root, None))
    expected = outcome(root)
    if len(expected["predictions"]) != len(sample("unlabelled")) or models[0] == models[1]:
        raise RuntimeError("The undisturbed runs did not promote a model and score with it.")

    yield from chore_trials(folder, root, count, generator)

    def check(flow: str, root: Path) -> str:
        found = apart(recover, flow, root, models if flow == "train" else models[1:], expected)
        return found if isinstance(found, str) else f"the next run did not finish: {found!r}"

    if count:
        night, day = generator.sample(night, count - count // 3), generator.sample(day, count // 3)
    for point in (*night, *day):
        shutil.rmtree(root)
        shutil.copytree(folder / point.flow, root)
        survived = apart(run_flow, point.flow, root, point)
        yield str(point), check(point.flow, root) if survived is None else "it was not killed"

    with small_disk(folder / "disk") as refusal:
        if refusal:
            print(f"skipped  the full disk, since {refusal}")
            return
        for flow, free_bytes in [("train", 400_000), ("score", 8_000)][: 1 if count else 2]:
            root, ballast = folder / "disk" / flow, folder / "disk" / "ballast"
            shutil.copytree(folder / flow, root)
            ballast.write_bytes(bytes(shutil.disk_usage(root).free - free_bytes))
            error = apart(run_flow, flow, root, None)
            ballast.unlink()
            is_told = isinstance(error, RunFailedError) and "The disk is full" in str(error)
            wrong = check(flow, root) if is_told else f"it ended with {error!r}"
            yield f"{flow}: the disk fills after {free_bytes:,} bytes", wrong
        for words in (
            ["feed", "--output", root / "feed.parquet"],
            ["erase", "--yes", "day-2.jsonl"],
        ):
            with suppress(OSError):
                ballast.write_bytes(bytes(shutil.disk_usage(root).free))
            line = [sys.executable, "-m", "newsbayes", *words, "--workspace", root]
            said = subprocess.run(line, capture_output=True, text=True).stderr
            ballast.unlink()
            is_plain = "space" in said and "Traceback" not in said
            yield f"{words[0]}: the disk is full", "" if is_plain else f"it said {said[-300:]!r}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--points", type=int, help="How many kills, in place of all.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    PROCESSES.set_forkserver_preload(
        ["newsbayes.flows.train", "newsbayes.flows.score", "newsbayes.operations.erasing.erase"]
    )
    tally: Counter[bool] = Counter()
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as name, prefect_server(Path(name) / "prefect"):
        for fault, wrong in trials(Path(name).resolve(), options.points, options.seed):
            print(f"FAILED   {fault}: {wrong}" if wrong else f"ok       {fault}", flush=True)
            tally[not wrong] += 1
    print(f"Recovered from {tally[True]} of {tally.total()} in {time.monotonic() - start:.0f} s.")
    return int(tally[False] > 0)


if __name__ == "__main__":
    sys.exit(main())
