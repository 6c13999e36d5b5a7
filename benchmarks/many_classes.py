"""A training with as many classes as the limits allow."""

from pathlib import Path

import polars as pl
from harness import benchmark, newsbayes, repeats, scratch, share, table

ARTICLES, PARTS = 60_000, 8


@benchmark(needs="tnews")
def many_classes(corpora: Path) -> str:
    """The 25 classes of two corpora are each cut into parts, by the headline's length."""
    files = (corpora / name / "train.parquet" for name in ("tnews", "thucnews_titles"))
    news = pl.concat(map(pl.read_parquet, files)).unique("text", maintain_order=True)
    news = news.sample(ARTICLES, seed=0)
    part = pl.col("text").str.len_chars().rank("ordinal") * PARTS // (pl.len() + 1)
    lines = []
    for rows in (news, news.with_columns(pl.format("{}-{}", "label", part.over("label")))):
        runs = []
        for _ in range(repeats()):
            with scratch() as folder:
                rows.write_parquet(folder / "news.parquet")
                runs.append(newsbayes(folder / "workspace", "train", folder / "news.parquet"))
        peak = pl.Series([run.peak_mb for run in runs]).median()
        lines.append([rows["label"].n_unique(), f"{peak:,.0f}", share(runs[0].output["accuracy"])])
    return table(["Classes", "Peak MB", "Accuracy out of fold"], lines)
