"""The whole job, by newsbayes or by a peer: train on one file, label another, and be scored."""

import sys
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import polars as pl
from harness import measure, newsbayes, scratch, serving
from sklearn.metrics import accuracy_score, f1_score

from newsbayes.models.metrics import calibration_error

RECIPES = ("bayes", "nbsvm", "paper")
PEERS = ("svm", "logreg", "fasttext", "tutorial", "posseg")


@dataclass(frozen=True)
class Job:
    accuracy: float
    macro_f1: float
    ece: float | None
    seconds: float
    peak_mb: float
    model_mb: float
    out_of_fold: float | None
    stages: Mapping[str, float]
    cache_kb: float | None = None  # an article


def job(name: str, folder: Path, attempt: int = 0) -> Job:
    """On the folder's train.parquet and test.parquet. Tables that need the same job share it."""
    return _job(name, folder, attempt)


@cache
def _job(name: str, folder: Path, attempt: int) -> Job:
    done = our_job(name, folder) if name in RECIPES else _peer_job(name, folder)
    print(folder.name, name, attempt, done, file=sys.stderr, flush=True)
    return done


def our_job(
    recipe: str, folder: Path, env: Mapping[str, str] | None = None, *, serve: bool = False
) -> Job:
    """`train` and `score --output` from an empty workspace; with `serve`, beside that command."""
    with scratch() as work, serving(work / "workspace", env or {}) if serve else nullcontext():
        workspace, output = work / "workspace", work / "output.parquet"
        train = newsbayes(workspace, "train", folder / "train.parquet", "--recipe", recipe, env=env)
        score = newsbayes(workspace, "score", folder / "test.parquet", "--output", output, env=env)
        model = workspace / "models" / train.output["model_version"]
        needed = [*model.glob("*.npy"), model / "model.json"]
        return Job(
            *_scores(folder, output),
            seconds=train.seconds + score.seconds,
            peak_mb=max(train.peak_mb, score.peak_mb),
            model_mb=sum(file.stat().st_size for file in needed) / 1e6,
            out_of_fold=train.output["accuracy"],
            stages={
                **_stages(train.output["seconds"]),
                "score": sum(score.output["seconds"].values()),
            },
            cache_kb=folder_bytes(workspace / "cache") / 1e3 / train.output["articles"],
        )


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def peer_command(name: str, train: Path, test: Path, output: Path) -> list[object]:
    script = Path(__file__).with_name("peers.py")
    return [sys.executable, script, name, train, test, "--output", output]


def _peer_job(name: str, folder: Path) -> Job:
    with scratch() as work:
        output, model = work / "output.parquet", work / "model"
        command = peer_command(name, folder / "train.parquet", folder / "test.parquet", output)
        done = measure([*command, "--save", model])
        # The usual script keeps no model, so writing one does not count against it.
        seconds = done.seconds - done.output["save_seconds"]
        size = model.stat().st_size / 1e6
        return Job(*_scores(folder, output), seconds, done.peak_mb, size, None, {})


def _scores(folder: Path, output: Path) -> tuple[float, float, float | None]:
    """Over every row of the test file. One that got no label counts as wrong."""
    true, found = pl.read_parquet(folder / "test.parquet")["label"], pl.read_parquet(output)
    predicted, confidence = found["predicted"].fill_null(""), found["confidence"]
    macro_f1 = f1_score(true, predicted, labels=true.unique().to_list(), average="macro")
    right = (true == predicted).to_numpy()
    has_confidence = confidence.is_not_null().any()
    ece = calibration_error(confidence.fill_null(0).to_numpy(), right) if has_confidence else None
    return accuracy_score(true, predicted), macro_f1, ece


def _stages(seconds: dict[str, float]) -> dict[str, float]:
    """Times that add up: the files are read, and the plan is made, inside ingest."""
    return {**seconds, "ingest": seconds["ingest"] - seconds["plan"] - seconds.get("parse", 0)}
