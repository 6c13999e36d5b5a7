"""What a pretrained encoder adds, and what it costs. It needs the extra newsbayes[encoder].

Embedding is slow on a CPU, so some files are cut to the rows whose ids are smallest, which is a
random sample. BENCHMARK_VECTORS names a folder that keeps the vectors from one run to the next.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from foreign import AUDIT, TEXT, Split, measure
from harness import benchmark, scratch, share, table

from newsbayes.fingerprint import article_id
from newsbayes.models.encoder import weights
from newsbayes.models.encoder.options import SUGGESTED, EncoderOptions
from newsbayes.models.encoder.weights import Encoder
from newsbayes.models.in_memory import article_tokens, fit_tokens
from newsbayes.models.metrics import calibration_error
from newsbayes.models.model import Model
from newsbayes.models.recipes import Recipe, RecipeName
from newsbayes.text.tokens import segment
from newsbayes.workspace.cache.vector_cache import CachedEncoder

ROWS = {  # of the training file and of the test file; None is all
    "thucnews_titles": (None, None),
    "tnews": (None, 4_000),
    "headlines5": (None, 4_000),
    "paragraphs4": (None, 3_000),
    "sogou": (4_000, None),
}
TIMED_ROWS, FOREIGN_ROWS = 1_000, (6_000, 2_000)


@benchmark(needs="thucnews_titles", server=False)
def encoder_gain(corpora: Path) -> str:
    rows = []
    with _encoder() as encoder:
        for name in (name for name in ROWS if (corpora / name).is_dir()):
            train, test = _corpus(corpora / name, *ROWS[name])
            runs = [(10, "bayes"), (100, "bayes"), (None, "bayes")]
            for each, recipe in runs + [(None, "nbsvm")] * (name == "thucnews_titles"):
                place = pl.int_range(pl.len()).over("label")
                given = train.with_columns(pl.when(place < each).then("label")) if each else train
                models = _fit(given, None, recipe), _fit(given, encoder, recipe)
                pairs = zip(*(_figures(model, test) for model in models), strict=True)
                asked = f"{models[1].card.encoder.asked_share:.0%}"
                labels = each or ("all" if recipe == "bayes" else f"all, with `{recipe}`")
                rows.append([name, f"{train.height:,}", labels, *map(" → ".join, pairs), asked])
                print(rows[-1], flush=True)
    header = ["Corpus", "Rows", "Labels a class", "Accuracy", "ECE", "For review"]
    return table([*header, "Right, of the accepted", "Asked"], rows)


@benchmark(needs="thucnews_titles", server=False)
def encoder_speed(corpora: Path) -> str:
    from newsbayes.models.encoder.network import Network

    train, test = _corpus(corpora / "thucnews_titles", None, TIMED_ROWS)
    with _encoder() as cached:
        model = replace(_fit(train, cached), encoder=Encoder(cached.spec))
    texts = test["text"].to_list()
    full = Network(weights._folder(SUGGESTED), 0, cached.spec.tokens, int8=False)
    model.predict(texts[:10])  # which loads its own
    jobs = {
        "Every headline through the encoder, in float32": full.embed,
        "newsbayes with the encoder": model.predict,
        "newsbayes, the counts alone": model.alone.predict,
    }
    seconds = {}
    for name, job in jobs.items():
        start = time.process_time()
        job(texts)
        seconds[name] = time.process_time() - start
    slowest = max(seconds.values())
    rows = ([name, f"{spent:.1f}", f"{slowest / spent:.1f}×"] for name, spent in seconds.items())
    return table([f"{len(texts):,} headlines", "CPU seconds", "Speed"], rows)


@benchmark(needs="thucnews_titles", server=False)
def encoder_foreign(corpora: Path) -> str:
    news, test = _corpus(corpora / "thucnews_titles", *FOREIGN_ROWS)
    classes, half, rows = news["label"].unique().sort(), news.height // 2, []
    splits = [
        Split(news[:half], news[half:], test).without(classes.sample(3, seed=draw).to_list())
        for draw in range(3)
    ]
    with _encoder() as encoder:
        for answers in (0, AUDIT):
            for name, reader in (("Counts", None), ("With the encoder", encoder)):
                draws = [measure(split.model(answers, reader), split.test) for split in splits]
                filed, right, found, taken = np.nanmean(draws, axis=0)
                none = f"{found:.1%} / {taken:.1%}" if answers else ""
                rows.append([answers, name, f"{filed:.1%}", share(right), none])
    return table(["Answers", "Model", "Filed", "Right", "None finds / takes"], rows)


@benchmark(needs="duee", server=False)
def encoder_several(corpora: Path) -> str:
    train, test = _corpus(corpora / "duee", None, None)

    def micro_f1(model: Model) -> str:
        given = model.table(model.classify(test))["classes"]
        hits = given.list.set_intersection(test["label"]).list.len().sum()
        return share(2 * hits / (given.list.len() + test["label"].list.len()).sum())

    with _encoder() as encoder:
        rows = [
            [name, *(micro_f1(_fit(train, reader, name)) for reader in (None, encoder))]
            for name in ("bayes", "nbsvm")
        ]
    return table(["Micro F1 on duee", "Counts", "With the encoder"], rows)


@contextmanager
def _encoder() -> Iterator[Encoder]:
    spec = Encoder.find(EncoderOptions(model=SUGGESTED), Path()).spec
    with scratch() as folder:
        yield CachedEncoder.of(
            Path(os.environ.get("BENCHMARK_VECTORS", folder)), spec, TEXT, keeps=True
        )


@cache
def _corpus(
    folder: Path, train_rows: int | None, test_rows: int | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    def read(part: str, count: int | None) -> pl.DataFrame:
        rows = pl.read_parquet(folder / f"{part}.parquet").rename({"labels": "label"}, strict=False)
        rows = rows.with_columns(article_id=pl.Series([article_id("", t) for t in rows["text"]]))
        return rows.filter(pl.col("article_id").rank("dense") <= (count or rows.height))

    train, test = read("train", train_rows), read("test", test_rows)
    tokens = segment(test["text"].to_list(), TEXT).hstack(test.select("article_id", "label"))
    return article_tokens(train["text"].to_list(), train["label"].to_list(), TEXT), tokens


def _fit(train: pl.DataFrame, encoder: Encoder | None, recipe: RecipeName = "bayes") -> Model:
    return fit_tokens(train, Recipe(name=recipe), TEXT, encoder=encoder).model


def _figures(model: Model, test: pl.DataFrame) -> list[str]:
    made = model.table(model.classify(test))
    right, doubted = (
        (made["predicted"] == test["label"]).to_numpy(),
        made["needs_review"].to_numpy(),
    )
    return [
        share(right.mean()),
        share(calibration_error(made["confidence"].to_numpy(), right)),
        f"{doubted.mean():.0%}",
        "none" if doubted.all() else share(right[~doubted].mean()),
    ]
