"""What the benchmarks share: a Prefect server, timed commands, and Markdown tables."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import psutil

CORPORA = ("sogou", "thucnews_titles", "tnews", "headlines5", "paragraphs4")


@dataclass(frozen=True)
class Benchmark:
    """A function from the folder of corpora to Markdown, and what it cannot do without."""

    function: Callable[[Path], str]
    needs: str  # a corpus, or ""
    server: bool  # whether its commands are given a running Prefect server


BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(
    *, needs: str = "", server: bool = True
) -> Callable[[Callable[[Path], str]], Callable[[Path], str]]:
    """A decorator that offers a function to run.py, as the table of the function's name."""

    def offer(function: Callable[[Path], str]) -> Callable[[Path], str]:
        BENCHMARKS[function.__name__] = Benchmark(function, needs, server)
        return function

    return offer


def repeats() -> int:
    """How many times a timed job is run: run.py's --repeats."""
    return int(os.environ.get("BENCHMARK_REPEATS", "3"))


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float  # resident, summed over the command's processes
    output: dict[str, Any]
    cpu_seconds: float = 0  # of the command and the processes that it waited for


def measure(
    command: Sequence[object],
    env: Mapping[str, str] | None = None,
    *,
    most_seconds: float = 3600,
    most_mb: float = 12_000,
) -> Measured:
    """A command's time, memory and the JSON object that it prints, if any. Past a cap it is killed.

    An empty value in `env` unsets the variable. The output of a refusal is {"refused": message}.
    """
    environment = {name: value for name, value in {**os.environ, **(env or {})}.items() if value}
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start, used = time.perf_counter(), _children_cpu()
        process = psutil.Popen(list(map(str, command)), stdout=out, stderr=err, env=environment)
        peak = 0
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            if peak > most_mb * 1e6 or time.perf_counter() - start > most_seconds:
                process.kill()
            time.sleep(min(0.1, 0.005 + (time.perf_counter() - start) / 100))
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if process.returncode == 2:
            return Measured(seconds, peak / 1e6, {"refused": err.read().decode()})
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{err.read().decode()[-2000:]}")
        last = (out.read().splitlines() or [b""])[-1]
        output = json.loads(last) if last[:1] == b"{" else {}
        return Measured(seconds, peak / 1e6, output, _children_cpu() - used)


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def command_line(workspace: Path, *words: object) -> list[object]:
    return [sys.executable, "-m", "newsbayes", *words, "-w", workspace, "--json"]


def newsbayes(workspace: Path, *words: object, env: Mapping[str, str] | None = None) -> Measured:
    done = measure(command_line(workspace, *words), env)
    if "refused" in done.output:
        raise RuntimeError(done.output["refused"])
    return done


def corpus_folders(corpora: Path) -> list[Path]:
    """Every folder with a train.parquet and a test.parquet of single labels; the usual first."""
    found = {
        path.parent
        for path in corpora.glob("*/test.parquet")
        if "label" in pl.read_parquet_schema(path)
    }
    usual = [corpora / name for name in CORPORA if corpora / name in found]
    return [*usual, *sorted(found - set(usual))]


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="newsbayes-benchmark-") as folder:
        yield Path(folder)


@contextmanager
def prefect_server() -> Iterator[None]:
    """A server of the benchmark's own, which the commands inside then use."""
    port = _free_port()
    url = f"http://127.0.0.1:{port}/api"
    before = dict(os.environ)
    with scratch() as home:
        os.environ.update(PREFECT_HOME=str(home), PREFECT_API_URL=url, DO_NOT_TRACK="1")
        os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"] = "false"
        command = [
            sys.executable,
            "-m",
            "prefect",
            "server",
            "start",
            "--port",
            str(port),
            "--no-ui",
        ]
        server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            while not _answers(f"{url}/health"):
                if server.poll() is not None:
                    raise RuntimeError("Prefect's server did not start")
                time.sleep(0.5)
            yield
        finally:
            server.terminate()
            server.wait()
            os.environ.clear()
            os.environ.update(before)


def no_server(home: Path) -> dict[str, str]:
    """The environment of a user who names no Prefect server, with Prefect's files in `home`."""
    return {"PREFECT_API_URL": "", "PREFECT_HOME": str(home)}


@contextmanager
def serving(workspace: Path, env: Mapping[str, str]) -> Iterator[None]:
    """`newsbayes serve` on the workspace, which its commands then find by themselves."""
    from newsbayes.workspace.folder import Workspace
    from newsbayes.workspace.service import running_service

    port = _free_port()
    command = [sys.executable, "-m", "newsbayes", "serve", "--port", str(port), "-w", workspace]
    environment = {name: value for name, value in {**os.environ, **env}.items() if value}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    service = subprocess.Popen(command, env=environment, **quiet)
    try:
        health = f"http://127.0.0.1:{port}/api/health"
        while not (running_service(Workspace.at(workspace)) and _answers(health)):
            if service.poll() is not None:
                raise RuntimeError("newsbayes serve did not start")
            time.sleep(0.5)
        time.sleep(3)  # for its own start to end
        yield
    finally:
        service.terminate()
        service.wait()


def _free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def share(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}".removeprefix("0")


def _answers(url: str) -> bool:
    try:
        urllib.request.urlopen(url, timeout=5).close()
    except OSError as error:
        return isinstance(error, urllib.error.HTTPError)  # such as a request for the password
    return True
