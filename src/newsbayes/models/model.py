"""A trained model, and its folder of arrays and JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product, starmap
from pathlib import Path
from tokenize import TokenError
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.errors import UserError
from newsbayes.features.views import View
from newsbayes.i18n import _
from newsbayes.models.card import MODEL_FORMAT_VERSION, ModelCard
from newsbayes.models.crawl.foreign import allow_for, detector_of, foreign_mass, held_out_scores
from newsbayes.models.folds import FOLDS
from newsbayes.models.linear import LinearModel, ViewWeights
from newsbayes.models.scorers.naive_bayes import Floats
from newsbayes.models.thresholds import Decisions, decide
from newsbayes.text.tokens import segment
from newsbayes.versioned import read_versioned

_ARRAYS = ("keys", "idf", "weights")
_CARD = "model.json"
_FOREIGN = "foreign."  # begins the names of the detector's arrays


@dataclass(frozen=True, slots=True)
class Prediction:
    predicted: str
    confidence: float
    needs_review: bool
    runner_up: str
    runner_up_confidence: float
    model_version: str


@dataclass(frozen=True, slots=True)
class Evidence:
    """A positive weight speaks for the predicted class, a negative one for the runner-up."""

    term: str
    weight: float


@dataclass(frozen=True, slots=True)
class Explanation:
    prediction: Prediction
    terms: tuple[Evidence, ...]


@dataclass(frozen=True)
class Model:
    """Public: `version`, `classes`, `predict` and `explain`."""

    card: ModelCard
    linear: LinearModel
    detector: LinearModel | None = None
    """Of foreign subjects, where `card.foreign` describes one."""

    @property
    def version(self) -> str:
        return self.card.version

    @property
    def classes(self) -> tuple[str, ...]:
        return self.card.classes

    @property
    def none(self) -> int | None:
        """The place of "none of these" among the classes, once a crawl or an audit was read."""
        crawl = self.card.crawl
        return self.classes.index(crawl.none) if crawl and crawl.none else None

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        """A prediction a text, in order. Give a title and a body as one text, title first."""
        if isinstance(texts, str):
            raise TypeError("predict takes a list of texts; for one text, pass [text]")
        return self._predictions(self.classify(segment(texts, self.card.text)))

    def explain(self, text: str, *, top: int = 10) -> Explanation:
        """The prediction, with up to `top` terms for it and as many for the runner-up."""
        tokens = segment([text], self.card.text)
        decisions = self.classify(tokens)
        found = self.linear.evidence(tokens, decisions.predicted, decisions.runner_up, top=top)
        terms = tuple(Evidence(*row) for row in found.select("term", "weight").iter_rows())
        return Explanation(self._predictions(decisions)[0], terms)

    def classify(self, tokens: pl.DataFrame) -> Decisions:
        """For texts that were segmented as `card.text` says."""
        (probabilities, unfamiliar), crawl = self.by_labels(tokens), self.card.crawl
        if not (crawl and crawl.is_applied):
            return decide(probabilities, unfamiliar, self.classes, self.card.thresholds)
        if crawl.foreign:
            lost = self.foreign_mass(tokens, probabilities)
            probabilities = allow_for(crawl.foreign, self.none, probabilities, lost)
        rules = crawl.thresholds
        return decide(
            probabilities, unfamiliar, self.classes, rules, self.none, crawl.none_threshold
        )

    def by_labels(self, tokens: pl.DataFrame) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """The probabilities by the labels alone, and which texts are unfamiliar."""
        logits, familiarity = self.linear.logits(tokens)
        if self.card.seen:
            logits = logits * self.card.seen.factors(tokens)
        probabilities = self.card.calibration.probabilities(logits, familiarity)
        return probabilities, self.card.familiar.unfamiliar(tokens["text"], familiarity)

    def foreign_mass(self, tokens: pl.DataFrame, by_labels: Floats) -> Floats:
        """(n_articles, n_classes) How much of those probabilities belongs to foreign subjects."""
        if not (self.card.foreign and self.detector):
            return np.zeros_like(by_labels)
        scores = held_out_scores(self.detector, tokens)
        return foreign_mass(self.card.foreign, self.none, by_labels, scores)

    def table(self, decisions: Decisions) -> pl.DataFrame:
        """The fields of `Prediction` as columns."""
        names = pl.Series(self.classes)
        return pl.DataFrame(
            {
                "predicted": names.gather(decisions.predicted),
                "confidence": decisions.confidence,
                "needs_review": decisions.needs_review,
                "runner_up": names.gather(decisions.runner_up),
                "runner_up_confidence": decisions.probability_of(decisions.runner_up),
                "model_version": pl.repeat(self.version, len(decisions.predicted), eager=True),
            }
        )

    def _predictions(self, decisions: Decisions) -> list[Prediction]:
        return [Prediction(*row) for row in self.table(decisions).iter_rows()]

    def save(self, folder: Path) -> None:
        folder.mkdir()
        (folder / _CARD).write_text(self.card.model_dump_json(indent=1), encoding="utf-8")
        for prefix, linear in (("", self.linear), (_FOREIGN, self.detector)):
            for part, name in product(linear.views if linear else (), _ARRAYS):
                np.save(folder / f"{prefix}{part.view.name}.{name}.npy", getattr(part, name))

    @classmethod
    def of(
        cls, card: ModelCard, views: Sequence[ViewWeights], foreign: Sequence[ViewWeights]
    ) -> Self:
        """The model of a card and its arrays: the classes', and the detector's if it has one."""
        linear = LinearModel(
            views,
            np.array(card.bias, np.float32),
            sum(card.class_sizes),
            card.weighting,
            card.parts_of_speech,
            card.text.stop_words,
        )
        detector = (
            detector_of(card.foreign, foreign, card.text.stop_words) if card.foreign else None
        )
        return cls(card, linear, detector)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The model in a folder. Its arrays are memory-mapped, so processes share the pages."""
        if not (folder / _CARD).is_file():
            raise _damaged(folder / _CARD)
        card = read_versioned(folder / _CARD, ModelCard, MODEL_FORMAT_VERSION)

        views = [
            ViewWeights(view, *starmap(_mapped, shapes.items()))
            for view, shapes in _array_files(folder, card)
        ]
        return cls.of(card, views[: len(card.views)], views[len(card.views) :])


def _array_files(folder: Path, card: ModelCard) -> list[tuple[View, dict[Path, tuple[int, ...]]]]:
    """Each view of the classes and then of the detector, with its arrays' paths and shapes."""
    foreign = card.foreign.views if card.foreign else ()
    found = []
    for prefix, entries, columns in (
        ("", card.views, len(card.classes)),
        (_FOREIGN, foreign, FOLDS),
    ):
        for entry in entries:
            paths = (folder / f"{prefix}{entry.view.name}.{name}.npy" for name in _ARRAYS)
            shapes = ((entry.terms,), (entry.terms,), (entry.terms, columns))
            found.append((entry.view, dict(zip(paths, shapes, strict=True))))
    return found


def _mapped(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    try:
        array = np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except (FileNotFoundError, ValueError, EOFError, SyntaxError, TokenError):
        raise _damaged(path) from None
    if array.shape != shape:
        raise _damaged(path)
    return array


def _damaged(path: Path) -> UserError:
    return UserError(
        _(
            "The model is incomplete: {file} is missing or damaged.\n"
            "Restore the file from a backup, or run `newsbayes models rollback`."
        ).format(file=path)
    )
