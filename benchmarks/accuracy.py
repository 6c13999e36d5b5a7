"""newsbayes beside its peers, on each corpus as it is split and on harder cuts of it."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
from harness import benchmark, corpus_folders, scratch, share, table
from jobs import PEERS, RECIPES, Job, job

from newsbayes.text.normalise import normalise

FEW, IMBALANCE = 100, 50


@benchmark(needs="")
def accuracy(corpora: Path) -> str:
    rows = []
    with scratch() as work:
        for folder in corpus_folders(corpora):
            train, test = (_cleaned(part) for part in _read(folder))
            cleaned = _write(work / f"{folder.name}-cleaned", train, test)
            rows += [[folder.name, f"**{name}**", *_cells(job(name, folder))] for name in RECIPES]
            # posseg is here for its speed, and takes too long to run twice.
            again = _untimed((name, cleaned) for name in PEERS if name != "posseg")
            for name in PEERS:
                rows.append([folder.name, name, *_cells(job(name, folder))])
                if done := again.get((name, cleaned)):
                    rows.append([folder.name, f"{name}, cleaned", *_cells(done)[:3], "", ""])
    header = ["Corpus", "Classifier", "Accuracy", "Macro F1", "ECE", "Out of fold", "Model MB"]
    return table(header, rows)


@benchmark(needs="")
def cuts(corpora: Path) -> str:
    rows = []
    with scratch() as work:
        for number, (corpus, cut, train, test) in enumerate(_cuts(corpora)):
            folder = _write(work / f"{corpus}-{number}", train, test)
            jobs = _untimed((name, folder) for name in ("bayes", "svm")).values()
            scores = [f"{share(done.accuracy)} / {share(done.macro_f1)}" for done in jobs]
            rows.append([cut, corpus, f"{train.height:,}", *scores])
    return table(["Cut", "Corpus", "Articles", "bayes", "svm"], sorted(rows))


def _cuts(corpora: Path) -> Iterator[tuple[str, str, pl.DataFrame, pl.DataFrame]]:
    place = pl.int_range(pl.len()).over("label")
    for folder in corpus_folders(corpora):
        train, test = _read(folder)
        train = train.sample(fraction=1, shuffle=True, seed=2026)
        yield folder.name, f"{FEW} a class", train.filter(place < FEW), test
        sizes = train["label"].value_counts().sort("count", "label", descending=True)
        most, last = min(sizes["count"][0], 2_500), sizes.height - 1
        kept = {name: most / IMBALANCE ** (i / last) for i, name in enumerate(sizes["label"])}
        few = train.filter(place < pl.col("label").replace_strict(kept))
        yield folder.name, f"{IMBALANCE} to 1", few, test
    crawls = sorted((corpora / "baidu_daily").glob("*.parquet"))
    days = [pl.read_parquet(crawl).select(text="title", label="label") for crawl in crawls]
    if len(days) > 2:
        train = pl.concat(days[:-2])
        for crawl, day in zip(crawls[-2:], days[-2:], strict=True):
            new = day.join(train, on="text", how="anti", maintain_order="left")
            yield "baidu_daily", f"by date, on {crawl.stem[:10]}", train, new


def _untimed(wanted: Iterable[tuple[str, Path]]) -> dict[tuple[str, Path], Job]:
    """Two at a time, where only the scores are reported."""
    with ThreadPoolExecutor(2) as pool:
        running = {pair: pool.submit(job, *pair) for pair in wanted}
    return {pair: future.result() for pair, future in running.items()}


def _cells(done: Job) -> list[str]:
    shares = map(share, (done.accuracy, done.macro_f1, done.ece, done.out_of_fold))
    return [*shares, f"{done.model_mb:,.0f}"]


def _cleaned(news: pl.DataFrame) -> pl.DataFrame:
    return news.with_columns(text=pl.Series([normalise(text) for text in news["text"]]))


def _read(folder: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    return pl.read_parquet(folder / "train.parquet"), pl.read_parquet(folder / "test.parquet")


def _write(folder: Path, train: pl.DataFrame, test: pl.DataFrame) -> Path:
    folder.mkdir()
    train.write_parquet(folder / "train.parquet")
    test.write_parquet(folder / "test.parquet")
    return folder
