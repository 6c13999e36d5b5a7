"""The sample as validation splits and a final one, all from one count of its word N-grams."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.errors import UserError
from newsbayes.features.counts import by_class, count_cells
from newsbayes.features.labels import OTHERS
from newsbayes.features.terms import TermFinder, batches
from newsbayes.features.views import WORDS, PartsOfSpeech
from newsbayes.features.vocabulary import Bags, Vocabulary
from newsbayes.i18n import _
from newsbayes.models.folds import FOLDS
from newsbayes.models.in_memory import count_in_memory
from newsbayes.models.metrics import Metrics, confusion
from newsbayes.models.recipes import Bounds, PaperOptions
from newsbayes.results.study import Scores

FINAL_FOLD = FOLDS - 1
VIEWS = PaperOptions(ngrams=4).views()

# Folds take turns as validation data until this much has been scored. More would cost time, and
# hardly change the choice.
_ENOUGH_ARTICLES = 10_000
_ENOUGH_CHARS = 5_000_000

Classes = NDArray[np.integer]


@dataclass(frozen=True)
class Split:
    """Articles to learn from, their counts in each of `VIEWS`, and articles to predict."""

    train: pl.DataFrame
    test: pl.DataFrame
    vocabularies: Sequence[Vocabulary]
    stop_words: tuple[str, ...]

    @property
    def n_classes(self) -> int:
        return len(self.vocabularies[0].class_sizes)

    def test_bags(self, ngrams: int, parts_of_speech: PartsOfSpeech = "all") -> list[Bags]:
        """One for each N up to `ngrams`."""
        return [
            Bags.stack([Bags.of(f.find(view, parts_of_speech), known.keys) for f in self._finders])
            for view, known in zip(VIEWS[:ngrams], self.vocabularies, strict=False)
        ]

    def train_words(self) -> Bags:
        found = (TermFinder(batch, self.stop_words).find(WORDS) for batch in batches(self.train))
        return Bags.stack([Bags.of(terms, self.vocabularies[0].keys) for terms in found])

    @cached_property
    def _finders(self) -> list[TermFinder]:
        return [TermFinder(batch, self.stop_words) for batch in batches(self.test)]


@dataclass(frozen=True)
class Splits:
    """The final fold is in no validation split, neither as training data nor in the vocabulary."""

    classes: tuple[str, ...]
    stop_words: tuple[str, ...]
    validation_sizes: Sequence[int]
    counting_seconds: Sequence[float]  # of the processor, for each of VIEWS
    _rest: pl.DataFrame
    _final: pl.DataFrame
    _vocabularies: Sequence[Vocabulary]

    @classmethod
    def of(
        cls,
        sample: pl.DataFrame,
        classes: Sequence[str],
        stop_words: tuple[str, ...],
        bounds: Bounds,
    ) -> Self:
        """The splits of tokens with `label`, `group` and `fold`. Only the main labels count."""
        sample = by_class(sample.drop(OTHERS, strict=False), classes)
        _check_folds(sample)
        rest, final = sample.filter(pl.col("fold") != FINAL_FOLD), sample.filter(fold=FINAL_FOLD)
        vocabularies, seconds = [], []
        for view in VIEWS:
            start = time.process_time()
            counts = count_in_memory(rest, classes, [view], stop_words, bounds.terms_per_view)
            vocabularies.append(counts[view])
            seconds.append(time.process_time() - start)
        if not len(vocabularies[0].keys):
            raise UserError(
                _(
                    "The articles hold no words but stop words, so there is nothing to study.\n"
                    "Check --body-column, and stop_words under [text]."
                )
            )
        sizes = _validation_sizes(rest)
        return cls(tuple(classes), stop_words, sizes, seconds, rest, final, vocabularies)

    def validation(self) -> list[Split]:
        return [self._hold_out(fold) for fold in range(len(self.validation_sizes))]

    def final(self) -> Split:
        return Split(self._rest, self._final, self._vocabularies, self.stop_words)

    def _hold_out(self, fold: int) -> Split:
        """By subtracting the fold's counts, as training does."""
        test = self._rest.filter(fold=fold)
        sizes = np.bincount(test["class"].to_numpy(), minlength=len(self.classes))
        parts = [(TermFinder(b, self.stop_words), b["class"].to_numpy()) for b in batches(test)]
        rest = [
            vocabulary.without([count_cells(f.find(view), classes) for f, classes in parts], sizes)
            for view, vocabulary in zip(VIEWS, self._vocabularies, strict=True)
        ]
        return Split(self._rest.filter(pl.col("fold") != fold), test, rest, self.stop_words)


def pooled_scores(splits: Sequence[Split], predicted: Sequence[Classes]) -> Scores:
    """Of all the splits' test articles together."""
    true = np.concatenate([split.test["class"].to_numpy() for split in splits])
    metrics = Metrics.of(confusion(true, np.concatenate(predicted), splits[0].n_classes))
    return Scores(accuracy=float(metrics.accuracy), macro_f1=float(metrics.macro_f1))


def _validation_sizes(rest: pl.DataFrame) -> list[int]:
    """The number of articles in each fold that serves, from fold 0 on."""
    chars = pl.col("text").str.len_chars().cast(pl.Int64).sum()
    folds = rest.group_by("fold").agg(articles=pl.len(), chars=chars).sort("fold")
    before = {name: pl.col(name).cum_sum() - pl.col(name) for name in ("articles", "chars")}
    needed = folds.filter(before["articles"] < _ENOUGH_ARTICLES, before["chars"] < _ENOUGH_CHARS)
    return needed["articles"].to_list()


def _check_folds(sample: pl.DataFrame) -> None:
    rest = sample.filter(pl.col("fold") != FINAL_FOLD)
    if (
        sample["fold"].n_unique() < FOLDS
        or rest["class"].n_unique() < 2
        or rest["group"].n_unique() < FOLDS
    ):
        raise UserError(
            _(
                "The {articles:,} articles make {groups:,} groups of copies, which do not fill "
                "{folds} folds with two classes or more.\n"
                "Give the study more distinct articles of each class."
            ).format(articles=sample.height, groups=sample["group"].n_unique(), folds=FOLDS)
        )
