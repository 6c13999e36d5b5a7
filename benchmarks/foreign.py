"""The promise of accuracy on a crawl that holds subjects which the labels lack.

Every figure is a mean of five draws. The fits are made in memory, as a night would make them.
"""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from harness import benchmark, share, table

from newsbayes.models.encoder.weights import Encoder
from newsbayes.models.in_memory import article_tokens, fit_tokens
from newsbayes.models.model import Model
from newsbayes.models.recipes import NONE, Recipe
from newsbayes.text.spec import TextSpec
from newsbayes.text.word_lists import default_stop_words

DRAWS, AUDIT, JUNK_ANSWERS = range(5), 300, 50
SAME_PERIOD = ("thucnews_titles", "headlines5", "sogou")
TEXT = TextSpec(stop_words=default_stop_words())


@dataclass(frozen=True)
class Split:
    labelled: pl.DataFrame
    crawl: pl.DataFrame  # in random order, with the labels that an audit would give
    test: pl.DataFrame

    def without(self, classes: list[str]) -> "Split":
        """These classes leave the labels, and are none elsewhere."""
        is_out = pl.col("label").is_in(classes)
        label = pl.when(is_out).then(pl.lit(NONE)).otherwise("label").alias("label")
        crawl, test = (rows.with_columns(label) for rows in (self.crawl, self.test))
        return Split(self.labelled.filter(~is_out), crawl, test)

    def model(self, answers: int = 0, encoder: Encoder | None = None) -> Model:
        parts = [
            self.labelled.with_columns(audit_weight=0.0),
            self.crawl[:answers].with_columns(audit_weight=1.0),
            self.crawl[answers:].with_columns(label=None, audit_weight=0.0),
        ]
        return fit_tokens(
            pl.concat(parts, how="vertical_relaxed"), Recipe(), TEXT, encoder=encoder
        ).model


@benchmark(needs="thucnews_titles", server=False)
def foreign_subjects(corpora: Path) -> str:
    cases = [(name, 0) for name in (*SAME_PERIOD, "baidu_daily", "chinanews2023")]
    cases += [("baidu_daily", AUDIT), ("chinanews2023", AUDIT)]
    rows = []
    for name, answers in cases:
        for is_left_out in (True, False) if (corpora / name).is_dir() else ():
            draws = [_draw(corpora / name, draw, answers, is_left_out) for draw in DRAWS]
            *alone, filed, right, found, taken = np.nanmean(draws, axis=0)
            rows.append(
                [
                    name,
                    "a third" if is_left_out else "none",
                    answers,
                    f"{alone[0]:.1%}, {share(alone[1])}",
                    f"{filed:.1%}, {share(right)}",
                    share(np.nanmin(draws, axis=0)[3]),
                    f"{found:.1%} / {taken:.1%}" if answers and is_left_out else "",
                ]
            )
            print(rows[-1], flush=True)
    header = ["Corpus", "Classes left out", "Answers", "Labels alone: filed, right"]
    return table([*header, "With the crawl", "Worst draw", "None finds / takes"], rows)


@benchmark(needs="sina_tree", server=False)
def junk_pages(corpora: Path) -> str:
    """The crawl is the test file and the junk, and the junk that is not answered is judged."""
    train, news, junk = (
        tokens(corpora / "sina_tree" / f"{name}.parquet") for name in ("train", "test", "junk")
    )
    rows = []
    for answers in (0, JUNK_ANSWERS):
        draws = []
        for draw in DRAWS if answers else DRAWS[:1]:
            pages = junk.sample(fraction=1, shuffle=True, seed=draw)
            labelled, rest = pl.concat([train, pages[:answers]]), pages[answers:]
            model = Split(labelled, pl.concat([news, rest]), rest).model()
            draws.append(
                [
                    figure
                    for each in (labels_alone(model), model)
                    for figure in (_filed(each, rest).mean(), *measure(each, news)[:2])
                ]
            )
        means = np.reshape(np.mean(draws, axis=0), (2, 3))
        for name, (of_junk, filed, right) in zip(
            ("Labels alone", "With the crawl"), means, strict=True
        ):
            rows.append([answers, name, f"{of_junk:.1%}", f"{filed:.1%}, {share(right)}"])
    return table(["Answered as none", "Model", "Junk filed", "News: filed, right"], rows)


@cache
def tokens(file: Path) -> pl.DataFrame:
    rows = pl.read_parquet(file)
    texts = rows["text" if "text" in rows else "title"].to_list()
    return article_tokens(
        texts, rows["label"].to_list() if "label" in rows else [NONE] * len(texts), TEXT
    )


def labels_alone(model: Model) -> Model:
    """The same model at the folds' thresholds, as if it had been given no crawl."""
    return replace(model, card=model.card.model_copy(update={"crawl": None}), detector=None)


def measure(model: Model, test: pl.DataFrame) -> list[float]:
    """The share filed and how much of it is right; the shares of none and the rest called none."""
    true, decisions = test["label"].to_numpy(), model.classify(test)
    predicted, is_real = np.array(model.classes)[decisions.predicted], true != NONE
    is_filed = ~decisions.needs_review & (predicted != NONE)
    return [
        is_filed.sum() / is_real.sum(),
        (predicted == true)[is_filed].mean() if is_filed.any() else np.nan,
        (predicted[~is_real] == NONE).sum() / max((~is_real).sum(), 1),
        (predicted[is_real] == NONE).mean(),
    ]


def _filed(model: Model, rows: pl.DataFrame) -> np.ndarray:
    decisions = model.classify(rows)
    return ~decisions.needs_review & (np.array(model.classes)[decisions.predicted] != NONE)


def _draw(corpus: Path, draw: int, answers: int, is_left_out: bool) -> list[float]:
    split = _split(corpus, draw)
    if is_left_out:
        classes = split.labelled["label"].unique().sort()
        order = np.random.default_rng(draw).permutation(len(classes))
        split = split.without(classes.gather(order[: round(len(classes) / 3)]).to_list())
    model = split.model(answers)
    return [*measure(labels_alone(model), split.test)[:2], *measure(model, split.test)]


def _split(corpus: Path, draw: int) -> Split:
    """The crawl is half of the training file or, where the test is later news, half of that."""
    files = [corpus / "train.parquet", corpus / "test.parquet"]
    if corpus.name == "baidu_daily":
        files = sorted(corpus.glob("*.parquet"))
    first, last = tokens(files[0]), tokens(files[-1])
    halved = first if corpus.name in SAME_PERIOD else last.join(first, on="article_id", how="anti")
    halved = halved.sort("article_id").sample(fraction=1, shuffle=True, seed=draw)
    one, other = halved[::2], halved[1::2]
    return Split(other, one, last) if corpus.name in SAME_PERIOD else Split(first, one, other)
