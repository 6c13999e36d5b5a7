"""Sixty nights of real crawls with 30 random answers a day, where foreign subjects arrive.

The days run the flows' own steps in a workspace, without Prefect and without the error report.
"""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from gate import train_on
from harness import benchmark, scratch, share, table

from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.ingest import ingest
from newsbayes.labels.audit import audit_population, draw_audit
from newsbayes.labels.classes import ClassList
from newsbayes.labels.draws import record_draw
from newsbayes.models.recipes import NONE
from newsbayes.scoring.score import score
from newsbayes.scoring.waiting import waiting_articles
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import predictions
from newsbayes.workspace.registry import live_version
from newsbayes.workspace.store import tables

DRAWS, NIGHTS, ARRIVAL, DAILY_ROWS, DAILY_ANSWERS = range(5), 60, 20, 500, 30
PERIODS = ((1, 6), (7, 19), (20, 20), (21, 22), (23, 24), (25, 26), (27, 28), (29, 40), (41, 60))


@benchmark(needs="baidu_daily", server=False)
def arriving_subjects(corpora: Path) -> str:
    days = pl.concat(replay(corpora / "baidu_daily", draw) for draw in DRAWS)
    return table(["Nights", "Filed", "Right", "None finds / takes", "Held back"], periods(days))


def periods(days: pl.DataFrame) -> list[list[object]]:
    rows = []
    for first, last in PERIODS:
        part = days.filter(pl.col("night").is_between(first, last))
        is_foreign, is_none = part["label"] == NONE, part["predicted"] == NONE
        filed = part.filter(~is_none & ~part["needs_review"])
        found, taken = (is_none.filter(which).mean() for which in (is_foreign, ~is_foreign))
        rows.append(
            [
                f"{first} to {last}" if last > first else first,
                f"{filed.height / (~is_foreign).sum():.1%}",
                share((filed["predicted"] == filed["label"]).mean()),
                "" if found is None else f"{found:.1%} / {taken:.1%}",
                part.filter("held_back").n_unique(["draw", "night"]),
            ]
        )
    return rows


def replay(corpus: Path, draw: int) -> pl.DataFrame:
    """Each day's predictions beside the truth, and whether that night's candidate was held back."""
    first, *days = _crawls(corpus, draw)
    judged, truth, start = [], pl.concat(days), datetime.now(UTC) - timedelta(NIGHTS + 1)
    with scratch() as folder:
        workspace = Workspace.at(folder / "workspace")
        workspace.create()
        _arrive(workspace, first, folder / "labelled.parquet", start)
        train_on(workspace)
        for night, news in enumerate(days, 1):
            now = start + timedelta(night)
            _arrive(workspace, news.drop("label"), folder / f"crawl-{night}.parquet", now)
            for item in waiting_articles(workspace, ClassList()):
                score(item, workspace, live_version(workspace), now.date())
            stored = tables.articles(workspace, workspace.manifest()).select("article_id", "url")
            known = stored.collect().join(truth, on="url").select("article_id", "label", "url")

            drawn = draw_audit(audit_population(workspace, ClassList()), DAILY_ANSWERS, seed=night)
            record_draw(workspace, drawn, file := folder / f"audit-{night}.parquet")
            answers = known.join(drawn, on="article_id", how="semi")
            answers.select("article_id", corrected_label="label").write_parquet(file)
            reasons = train_on(workspace, file).reasons
            if reasons:
                print(draw, night, *reasons, flush=True)

            made = (
                predictions(workspace).select("article_id", "predicted", "needs_review").collect()
            )
            today = known.join(news, on="url", how="semi").join(made, on="article_id")
            judged.append(today.with_columns(draw=draw, night=night, held_back=bool(reasons)))
    print(draw, *periods(pl.concat(judged)), sep="\n", flush=True)
    return pl.concat(judged)


def _crawls(corpus: Path, draw: int) -> list[pl.DataFrame]:
    """The first crawl as labels, then the later ones in their order, cut into days.

    A third of the classes have no labels, and no articles before the night of their arrival.
    """
    crawls = [
        pl.read_parquet(file, columns=["title", "url", "label"])
        .sample(fraction=1, shuffle=True, seed=draw)
        .with_columns(is_first=number == 0)
        for number, file in enumerate(sorted(corpus.glob("*.parquet")))
    ]
    rows = pl.concat(crawls)
    rows = rows.filter(pl.col("title").is_first_distinct(), pl.col("url").is_first_distinct())
    classes = rows["label"].unique().sort()
    order = np.random.default_rng(draw).permutation(len(classes))
    is_foreign = pl.col("label").is_in(classes.gather(order[: round(len(classes) / 3)]).to_list())
    rows = rows.with_columns(label=pl.when(is_foreign).then(pl.lit(NONE)).otherwise("label"))
    later, is_real = rows.filter(~pl.col("is_first")), pl.col("label") != NONE
    days = [rows.filter("is_first", is_real)]
    for night in range(1, NIGHTS + 1):
        day = later.slice((night - 1) * (later.height // NIGHTS), DAILY_ROWS)
        days.append(day.filter(is_real | (night >= ARRIVAL)))
    return [day.drop("is_first") for day in days]


def _arrive(workspace: Workspace, rows: pl.DataFrame, file: Path, now: datetime) -> None:
    """Ingests the rows as if it were `now`."""
    rows.write_parquet(file)
    with patch("newsbayes.intake.ingest.datetime", wraps=datetime) as clock:
        clock.now.return_value = now
        ingest(workspace, [file], load_settings(workspace.root), ReadOptions())
