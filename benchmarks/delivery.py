"""Replay dated crawls, and check what is handed back: the feed, and the audit's interval."""

from pathlib import Path

import numpy as np
import polars as pl
from harness import benchmark, newsbayes, scratch, share, table

from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.ingest import ingest
from newsbayes.labels.accuracy import production_accuracy
from newsbayes.labels.audit import audit_population, draw_audit
from newsbayes.labels.classes import ClassList
from newsbayes.labels.draws import record_draw
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace

AUDITS, AUDIT_ROWS = 100, 200


@benchmark(needs="baidu_daily")
def feed(corpora: Path) -> str:
    """The first crawl trains; the others come without labels, each row with an id of its own."""
    crawls = _crawls(corpora)
    with scratch() as folder:
        workspace, output = folder / "workspace", folder / "feed.parquet"
        held, cursor, lines = None, "0", []

        def follow(event: str) -> None:
            nonlocal held, cursor
            cursor = newsbayes(workspace, "feed", "-o", output, "--since", cursor).output["cursor"]
            changes = pl.read_parquet(output)
            both = changes if held is None else pl.concat([held, changes], how="diagonal_relaxed")
            held = both.unique("row_id", keep="last").filter(~pl.col("erased"))
            newsbayes(workspace, "feed", "-o", output)
            whole = pl.read_parquet(output).sort("row_id")
            is_equal = whole.equals(held.select(whole.columns).sort("row_id"))
            counts = changes.height, whole["source_id"].n_unique(), whole["final_label"].count()
            lines.append([event, *(f"{n:,}" for n in counts), "yes" if is_equal else "NO"])

        _replay(workspace, crawls, folder)
        follow(f"{len(crawls)} crawls, {sum(map(len, crawls.values())):,} rows")
        corrected = held.filter(final_label_from="prediction").sort("row_id").head(100)
        answers = corrected.select("article_id", corrected_label=pl.col("runner_up"))
        answers.write_csv(folder / "corrections.csv")
        newsbayes(workspace, "ingest", folder / "corrections.csv")
        follow("100 corrections")
        newsbayes(workspace, "train")
        newest = newsbayes(workspace, "models", "list").output["models"][-1]["version"]
        newsbayes(workspace, "models", "promote", newest)
        newsbayes(workspace, "score", "--again", "--from", "2013-05-15")
        follow("Three days scored again")
        newsbayes(workspace, "erase", "--id", corrected["source_id"][0], "--yes")
        follow("One article erased")
    header = ["After", "Lines since the cursor", "Ids in the full feed", "With a class"]
    return table([*header, "Increments equal it"], lines)


@benchmark(needs="baidu_daily")
def audit(corpora: Path) -> str:
    """Audits are drawn and answered in this process, since a hundred commands would be slow."""
    with scratch() as folder:
        store, truth = scored_crawls(corpora, folder)
        made = audit_population(store, ClassList()).join(truth, on="article_id")
        settings = load_settings(store.root)
        for seed in range(AUDITS):
            path, drawn = (
                folder / f"{seed}.csv",
                draw_audit(audit_population(store, ClassList()), AUDIT_ROWS, seed),
            )
            record_draw(store, drawn, path)
            answers = drawn.join(truth, on="article_id")
            answers.select("article_id", corrected_label="label").write_csv(path)
            ingest(store, [path], settings, ReadOptions())
        audits = production_accuracy(store, settings).audits
    lines = []
    for name, part, figures in (
        ("All articles", made, [audit.all for audit in audits]),
        ("Accepted without review", made.filter(needs_review=False), [a.accepted for a in audits]),
    ):
        true = (part["predicted"] == part["label"]).mean()
        covering = sum(figure.low <= true <= figure.high for figure in figures)
        mean = np.mean([figure.accuracy for figure in figures])
        lines.append(
            [name, f"{part.height:,}", share(true), share(mean), f"{covering} of {len(figures)}"]
        )
    return table(
        ["", "Predictions", "True accuracy", "Mean of the audits", "Intervals that cover it"], lines
    )


def scored_crawls(corpora: Path, folder: Path) -> tuple[Workspace, pl.DataFrame]:
    """A workspace that trained on the first crawl and scored two more, and the true labels."""
    crawls, store = dict(list(_crawls(corpora).items())[:3]), Workspace.at(folder / "workspace")
    _replay(store.root, crawls, folder)
    newsbayes(store.root, "feed", "-o", folder / "feed.parquet")
    rows = pl.read_parquet(folder / "feed.parquet").select("article_id", id="source_id")
    labels = pl.concat(crawls.values()).join(rows, on="id").sort("id")
    return store, labels.unique("article_id", keep="first").select("article_id", "label")


def _crawls(corpora: Path) -> dict[str, pl.DataFrame]:
    return {
        path.stem: pl.read_parquet(path).with_columns(
            id=pl.format(f"{path.stem}-{{}}", pl.int_range(pl.len()))
        )
        for path in sorted((corpora / "baidu_daily").glob("*.parquet"))
    }


def _replay(workspace: Path, crawls: dict[str, pl.DataFrame], folder: Path) -> None:
    (_, first), *others = crawls.items()
    first.write_parquet(folder / "labelled.parquet")
    newsbayes(workspace, "train", folder / "labelled.parquet")
    for name, rows in others:
        rows.drop("label").write_parquet(workspace / "inbox" / f"{name}.parquet")
        newsbayes(workspace, "score", "--date", name[:10])
