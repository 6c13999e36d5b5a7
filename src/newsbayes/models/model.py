"""A trained model, and its folder of arrays and JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Self

import numpy as np
import polars as pl

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.models.card import MODEL_FORMAT_VERSION, ModelCard
from newsbayes.models.linear import LinearModel, ViewWeights
from newsbayes.models.thresholds import Decisions, decide
from newsbayes.text.tokens import segment
from newsbayes.versioned import read_versioned

_ARRAYS = ("keys", "idf", "weights")
_CARD = "model.json"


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

    @property
    def version(self) -> str:
        return self.card.version

    @property
    def classes(self) -> tuple[str, ...]:
        return self.card.classes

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
        logits, familiarity = self.linear.logits(tokens)
        probabilities = self.card.calibration.probabilities(logits, familiarity)
        unfamiliar = self.card.familiar.unfamiliar(tokens["text"], familiarity)
        return decide(probabilities, unfamiliar, self.classes, self.card.thresholds)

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
        for part in self.linear.views:
            for name in _ARRAYS:
                np.save(folder / f"{part.view.name}.{name}.npy", getattr(part, name))

    @classmethod
    def of(cls, card: ModelCard, views: Sequence[ViewWeights]) -> Self:
        """The model of a card and its arrays."""
        linear = LinearModel(
            views,
            np.array(card.bias, np.float32),
            sum(card.class_sizes),
            card.weighting,
            card.parts_of_speech,
            card.text.stop_words,
        )
        return cls(card, linear)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The model in a folder. Its arrays are memory-mapped, so processes share the pages."""
        if not (folder / _CARD).is_file():
            raise _damaged(folder / _CARD)
        card = read_versioned(folder / _CARD, ModelCard, MODEL_FORMAT_VERSION)
        views = []
        for entry in card.views:
            shapes = ((entry.terms,), (entry.terms,), (entry.terms, len(card.classes)))
            paths = (folder / f"{entry.view.name}.{name}.npy" for name in _ARRAYS)
            views.append(ViewWeights(entry.view, *map(_mapped, paths, shapes)))
        return cls.of(card, views)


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
