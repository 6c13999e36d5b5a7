"""Sixty nights cut from a corpus, with honest labels and with labels that creep.

The nights run the training flow's own steps, without Prefect and without the error report.
"""

import shlex
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import benchmark, scratch, share, table

from newsbayes import load_model
from newsbayes.cli.app import app
from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.ingest import ingest
from newsbayes.operations.problems import open_problems
from newsbayes.operations.tidy import tidy
from newsbayes.results.train import GateResult
from newsbayes.settings import load_settings
from newsbayes.training.estimate import estimate
from newsbayes.training.gate import gate
from newsbayes.training.plan import Plan
from newsbayes.training.publish import publish
from newsbayes.training.report import Report
from newsbayes.workspace.folder import Workspace

NIGHTS, FIRST_ROWS, NIGHTLY_ROWS = 60, 2000, 100
PATIENCE = 3  # held-back nights in a row before the operator types what `status` prints
CREEP = {"creep 100%": 1.0, "creep 50%": 0.5, "creep 25%": 0.25}
REPLAYS = {
    "thucnews_titles": ("shares wander", "creep 100%", "creep 25%"),
    "headlines5": ("honest", "creep 50%"),
    "tnews": ("10% random",),
}
SEVERAL = ("honest", "creep 100%", "creep 50%")
HEADER = ["Corpus", "Labels", "Held back", "First on night", "Worst fall", "Files named"]


@benchmark(needs="thucnews_titles", server=False)
def sixty_nights(corpora: Path) -> str:
    rows = [replay(corpora / name, kind) for name, kinds in REPLAYS.items() for kind in kinds]
    return table(HEADER, rows)


@benchmark(needs="fewfc", server=False)
def sixty_nights_of_several(corpora: Path) -> str:
    return table(HEADER, [replay(corpora / "fewfc", kind) for kind in SEVERAL])


def replay(corpus: Path, kind: str) -> list[object]:
    """The fall is that of the harmed class's recall on the test file, from its best so far."""
    test = _read(corpus / "test.parquet")
    harmed, other = test["label"].unique().sort()[:2]
    texts = test.filter(pl.col("labels").list.contains(harmed))["text"].to_list()
    held, recalls, named, waited = [], [], set(), 0
    with scratch() as folder:
        workspace = Workspace.at(folder / "workspace")
        workspace.create()
        for number, news in enumerate(_nights(corpus, kind, harmed, other)):
            news.drop("label").write_parquet(file := folder / f"night-{number:02}.parquet")
            verdict = train_on(workspace, file)
            waited = waited + 1 if verdict and verdict.reasons else 0
            if waited:
                held.append(number)
                named |= set(verdict.to_withdraw)
                print(corpus.name, kind, number, *verdict.reasons, flush=True)
            if waited >= (PATIENCE if kind in CREEP else 1):
                for problem in open_problems(workspace):
                    app([*shlex.split(problem.command)[1:], "--json"], standalone_mode=False)
                waited = 0
            if kind in CREEP:
                found = load_model(workspace.root).predict(texts)
                recalls.append(np.mean([harmed in p.classes for p in found]))
    fall = (np.maximum.accumulate(recalls) - recalls).max() if recalls else None
    row = [corpus.name, kind, len(held), held[0] if held else "", share(fall), len(named) or ""]
    print(row, flush=True)
    return row


def _nights(corpus: Path, kind: str, harmed: str, other: str) -> Iterator[pl.DataFrame]:
    """The first night's labels are always the corpus's own."""
    generator = np.random.default_rng(0)
    rest = _read(corpus / "train.parquet").sample(fraction=1, shuffle=True, seed=0)
    yield rest.head(FIRST_ROWS)
    rest = rest.slice(FIRST_ROWS)
    classes = rest["label"].unique().sort().to_numpy()
    walk = generator.uniform(0, np.log(3), len(classes))
    size = min(NIGHTLY_ROWS, rest.height // NIGHTS)
    for _ in range(NIGHTS):
        weights = np.ones(rest.height)
        if kind == "shares wander":
            walk = np.clip(walk + generator.normal(0, 0.15, len(classes)), 0, np.log(3))
            weights = np.exp(walk)[np.searchsorted(classes, rest["label"].to_numpy())]
        is_taken = np.zeros(rest.height, bool)
        is_taken[generator.choice(rest.height, size, False, weights / weights.sum())] = True
        news, rest = rest.filter(is_taken), rest.filter(~is_taken)
        labels, luck = news["label"].to_numpy(), generator.random(size)
        if kind == "10% random":
            labels = np.where(luck < 0.1, generator.choice(classes, size), labels)
        lists = pl.concat_list(pl.Series(labels.tolist()), pl.col("labels").list.slice(1))
        wrong = lists.list.eval(pl.element().replace(harmed, other))
        yield news.with_columns(
            labels=pl.when(luck < CREEP.get(kind, 0)).then(wrong).otherwise(lists)
        )


def _read(file: Path) -> pl.DataFrame:
    """With both `label`, the first, and `labels`."""
    rows = pl.read_parquet(file)
    lists = pl.concat_list(pl.col("^labels?$"))
    return rows.select("text", label=lists.list.first(), labels=lists)


def train_on(workspace: Workspace, *files: Path) -> GateResult | None:
    """One night, after these files or the inbox are read."""
    settings = load_settings(workspace.root)
    ingest(workspace, files, settings, ReadOptions())
    plan = Plan.of(workspace, workspace.manifest(), settings)
    candidate = estimate(plan, 1)
    verdict = gate(candidate, settings.gate)
    publish(candidate, Report(workspace.reports / "none", (), (), "", {}), verdict)
    tidy(plan, settings)
    return verdict.result
