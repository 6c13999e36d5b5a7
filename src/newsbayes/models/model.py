"""A trained model, and its folder of arrays and JSON."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from tokenize import TokenError
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.models.card import CARD, MODEL_FORMAT_VERSION, ModelCard, ViewCard
from newsbayes.models.crawl.foreign import allow_for, detector_of, foreign_mass, held_out_scores
from newsbayes.models.encoder.hearing import heard
from newsbayes.models.encoder.weights import Encoder, EncoderError
from newsbayes.models.filing.division import divided, divider_of
from newsbayes.models.filing.parents import Parents
from newsbayes.models.filing.several import each_class, given_classes
from newsbayes.models.filing.tree import Tree
from newsbayes.models.linear import LinearModel, ViewWeights
from newsbayes.models.scorers.calibration import Familiarity
from newsbayes.models.scorers.naive_bayes import Floats
from newsbayes.models.thresholds import Decisions
from newsbayes.text.tokens import segment
from newsbayes.versioned import read_versioned

logger = logging.getLogger(__name__)

_ARRAYS = ("keys", "idf", "weights")


@dataclass(frozen=True, slots=True)
class Prediction:
    predicted: str
    confidence: float
    needs_review: bool
    runner_up: str
    runner_up_confidence: float
    model_version: str
    parent: str
    parent_confidence: float
    parent_needs_review: bool
    classes: tuple[str, ...]
    class_confidences: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Evidence:
    """A positive weight speaks for the predicted class, a negative one for the runner-up."""

    term: str
    weight: float


@dataclass(frozen=True, slots=True)
class Explanation:
    prediction: Prediction
    terms: tuple[Evidence, ...]
    without_encoder: Prediction | None = None
    """What the counts alone say, where the encoder was heard."""


@dataclass(frozen=True)
class Model:
    """Public: `version`, `classes`, `predict` and `explain`."""

    card: ModelCard
    linear: LinearModel
    detector: LinearModel | None = None
    """Of foreign subjects, where `card.foreign` describes one."""
    divider: LinearModel | None = None
    """Of parents among their children, where `card.divider` describes one."""
    encoder: Encoder | None = None
    """Where `card.encoder` describes one."""

    @cached_property
    def encoder_fault(self) -> str | None:
        """Why its encoder cannot be used here, if so. The first call loads that."""
        try:
            if self.encoder:
                self.encoder.load()
        except EncoderError as error:
            logger.warning(_("The counts score alone. {cause}").format(cause=error))
            return str(error)
        return None

    @property
    def alone(self) -> Self:
        """The counts without their encoder, at thresholds of their own."""
        return replace(self, card=self.card.alone, encoder=None) if self.encoder else self

    @property
    def in_use(self) -> Self:
        """What predicts: this model or, where its encoder fails, the counts alone."""
        return self.alone if self.encoder_fault else self

    @property
    def version(self) -> str:
        return self.card.version

    @property
    def classes(self) -> tuple[str, ...]:
        return self.card.classes

    @property
    def none(self) -> int | None:
        return self.card.none

    @property
    def tables(self) -> dict[str, LinearModel]:
        """By the names of `card.tables`."""
        found = {"classes": self.linear, "foreign": self.detector, "divider": self.divider}
        return {name: linear for name, linear in found.items() if linear}

    def changed(self, **fields: object) -> Self:
        """The model with these fields in its card."""
        return replace(self, card=self.card.model_copy(update=fields))

    def expecting(
        self, predicted: NDArray[np.intp], confidence: Floats, weights: Floats | None = None
    ) -> Self:
        """The model with these predictions as the usual ones, from which drift is measured."""
        counts = np.bincount(predicted, weights, minlength=len(self.classes))
        usual = {
            "mean_confidence": float(np.average(confidence, weights=weights)),
            "class_shares": tuple((counts / counts.sum()).tolist()),
        }
        return self.changed(baseline=self.card.baseline.model_copy(update=usual))

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        """A prediction a text, in order. Give a title and a body as one text, title first."""
        if isinstance(texts, str):
            raise TypeError("predict takes a list of texts; for one text, pass [text]")
        return self._predictions(self.classify(segment(texts, self.card.text)))

    def explain(self, text: str, *, top: int = 10) -> Explanation:
        """The prediction, with up to `top` terms for it and as many for the runner-up."""
        tokens = segment([text], self.card.text)
        decisions = self.classify(tokens)
        found = self.evidence(tokens, decisions, top=top)
        terms = tuple(Evidence(*row) for row in found.select("term", "weight").iter_rows())
        counts, without = self.alone, None
        by_counts = counts.classify(tokens) if self.encoder else decisions
        if not np.array_equal(by_counts.probabilities, decisions.probabilities):
            without = counts._predictions(by_counts)[0]
        return Explanation(self._predictions(decisions)[0], terms, without)

    def evidence(self, tokens: pl.DataFrame, decisions: Decisions, *, top: int) -> pl.DataFrame:
        """As `LinearModel.evidence`, for each article's class against its runner-up."""
        pairs = np.stack([decisions.predicted, decisions.runner_up])
        parts, columns = [], counted_as(self.card)[pairs]
        is_left = np.ones(tokens.height, np.bool_)
        if self.card.divider and self.divider:
            place = np.full(len(self.classes), -1)
            outcomes = [name for each in self.card.divider.divisions for name in each.outcomes]
            place[[self.classes.index(name) for name in outcomes]] = range(len(outcomes))
            is_left = (columns[0] != columns[1]) | (place[pairs] < 0).any(axis=0)
            parts.append((self.divider, np.flatnonzero(~is_left), place[pairs]))
        parts.append((self.linear, np.flatnonzero(is_left), columns))
        return pl.concat(
            found.with_columns(row=rows[found["row"].to_numpy()])
            for linear, rows, both in parts
            for found in [linear.evidence(tokens[rows], *both[:, rows], top=top)]
        )

    def classify(self, tokens: pl.DataFrame) -> Decisions:
        """For texts that were segmented as `card.text` says."""
        if self.encoder_fault:
            return self.alone.classify(tokens)
        probabilities, unfamiliar = self.by_labels(tokens)
        if self.card.foreign:
            lost = self.foreign_mass(tokens, probabilities)
            probabilities = allow_for(self.card.foreign, self.none, probabilities, lost)
        return self.card.decide(probabilities, unfamiliar)

    def by_labels(self, tokens: pl.DataFrame) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """The probabilities by the labels alone, and which texts are unfamiliar."""
        probabilities, familiarity = self.by_counts(tokens)
        if self.card.encoder and self.encoder and not self.encoder_fault:
            probabilities = heard(
                self.card.encoder, self.encoder, tokens, probabilities, familiarity
            )
        if self.card.divider and self.divider:
            scores = self.divider.logits(tokens)[0] * self._factors(tokens)
            probabilities = divided(
                self.card.divider, self.classes, probabilities, scores, tokens["text"]
            )
        return probabilities, self.card.familiar.unfamiliar(tokens["text"], familiarity)

    def by_counts(self, tokens: pl.DataFrame) -> tuple[NDArray[np.float64], Familiarity]:
        """The probabilities before an encoder is heard, and before any parent is divided."""
        logits, familiarity = self.linear.logits(tokens)
        logits = logits * self._factors(tokens)
        probabilities = self.card.calibration.probabilities(logits, familiarity)
        if self.card.several:
            probabilities = each_class(self.card.several, self.linear, tokens, probabilities)
        return probabilities, familiarity

    def _factors(self, tokens: pl.DataFrame) -> NDArray[np.float32] | int:
        return self.card.seen.factors(tokens) if self.card.seen else 1

    def foreign_mass(self, tokens: pl.DataFrame, by_labels: Floats) -> Floats:
        """(n_articles, n_classes) How much of those probabilities belongs to foreign subjects."""
        if not (self.card.foreign and self.detector):
            return np.zeros_like(by_labels)
        scores = held_out_scores(self.detector, tokens)
        return foreign_mass(self.card.foreign, self.none, by_labels, scores)

    def table(self, decisions: Decisions) -> pl.DataFrame:
        """The fields of `Prediction` as columns."""
        if self.encoder_fault:
            return self.alone.table(decisions)
        names, parents = pl.Series(self.classes), Parents.live(self.card, decisions)
        return pl.DataFrame(
            {
                "predicted": names.gather(decisions.predicted),
                "confidence": decisions.confidence,
                "needs_review": decisions.needs_review,
                "runner_up": names.gather(decisions.runner_up),
                "runner_up_confidence": decisions.probability_of(decisions.runner_up),
                "model_version": pl.repeat(self.version, len(decisions.predicted), eager=True),
                "parent": pl.Series(parents.tree.parents).gather(parents.predicted),
                "parent_confidence": parents.confidence,
                "parent_needs_review": parents.needs_review,
            }
        ).with_columns(self._given(decisions))

    def _given(self, decisions: Decisions) -> Iterable[pl.Expr | pl.Series]:
        """`classes` and `class_confidences`: the main class, and then the likeliest."""
        if not self.card.several:
            main = {"classes": "predicted", "class_confidences": "confidence"}
            return [pl.concat_list(column).alias(name) for name, column in main.items()]
        rows, places = np.nonzero(given_classes(self.card, decisions))
        confidences = decisions.probabilities[rows, places]
        order = np.lexsort((-confidences, places != decisions.predicted[rows], rows))
        found = {
            "classes": pl.Series(self.classes).gather(places),
            "class_confidences": confidences,
        }
        by_row = pl.DataFrame({"row": rows, **found})[order].group_by("row", maintain_order=True)
        return by_row.agg(*found).drop("row").get_columns()

    def _predictions(self, decisions: Decisions) -> list[Prediction]:
        made = (Prediction(*row) for row in self.table(decisions).iter_rows())
        return [
            replace(one, classes=tuple(one.classes), class_confidences=tuple(one.class_confidences))
            for one in made
        ]

    def save(self, folder: Path) -> None:
        folder.mkdir()
        (folder / CARD).write_text(self.card.model_dump_json(indent=1), encoding="utf-8")
        for table, linear in self.tables.items():
            for part, name in product(linear.views, _ARRAYS):
                np.save(_array_file(folder, table, part.view.name, name), getattr(part, name))

    @classmethod
    def of(cls, card: ModelCard, tables: Mapping[str, Sequence[ViewWeights]]) -> Self:
        """The model of a card and the arrays of its `tables`."""
        stop_words = card.text.stop_words
        linear = LinearModel(
            tables["classes"],
            np.array(card.bias, np.float32),
            card.articles,
            card.weighting,
            card.parts_of_speech,
            stop_words,
        )
        detector = (
            detector_of(card.foreign, tables["foreign"], stop_words) if card.foreign else None
        )
        divider = divider_of(card.divider, tables["divider"], stop_words) if card.divider else None
        encoder = Encoder(card.encoder.spec) if card.encoder else None
        return cls(card, linear, detector, divider, encoder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The model in a folder. Its arrays are memory-mapped, so processes share the pages."""
        if not (folder / CARD).is_file():
            raise _damaged(folder / CARD)
        card = read_versioned(folder / CARD, ModelCard, MODEL_FORMAT_VERSION)
        tables = {
            table: [_mapped_view(folder, table, entry, columns) for entry in entries]
            for table, (entries, columns) in card.tables.items()
        }
        return cls.of(card, tables)


def counted_as(card: ModelCard) -> NDArray[np.intp]:
    """(n_classes,) Each class's column in the weights. A divided child has its parent's."""
    places = np.arange(len(card.classes))
    return np.where(places < len(card.bias), places, Tree.of(card.classes).bare)


def _array_file(folder: Path, table: str, view: str, name: str) -> Path:
    prefix = "" if table == "classes" else f"{table}."
    return folder / f"{prefix}{view}.{name}.npy"


def _mapped_view(folder: Path, table: str, entry: ViewCard, columns: int) -> ViewWeights:
    paths = (_array_file(folder, table, entry.view.name, name) for name in _ARRAYS)
    shapes = ((entry.terms,), (entry.terms,), (entry.terms, columns))
    return ViewWeights(entry.view, *map(_mapped, paths, shapes))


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
