"""The pipeline's model as a scikit-learn estimator over raw texts."""

# ruff: noqa: N803  (scikit-learn calls the input X)

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

import joblib
import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils import InputTags, Tags
from sklearn.utils.validation import check_is_fitted

from newsbayes.classifier.inputs import (
    InputError,
    Label,
    Words,
    articles_of,
    audit_mask,
    label_of,
    label_rows,
    named_labels,
    numbered_classes,
    strings_of,
    word_list,
)
from newsbayes.errors import UserError
from newsbayes.features.labels import telling
from newsbayes.fingerprint import article_id
from newsbayes.formats.records.options import Limits
from newsbayes.formats.records.values import rejection
from newsbayes.i18n import _
from newsbayes.models import portable
from newsbayes.models.encoder.options import EncoderOptions
from newsbayes.models.encoder.weights import Encoder
from newsbayes.models.in_memory import fit_texts
from newsbayes.models.model import Explanation, Model
from newsbayes.models.recipes import NONE, RECIPES, Recipe
from newsbayes.models.thresholds import Decisions
from newsbayes.text.class_names import class_key, levels_of
from newsbayes.text.normalise import article_text, normalise
from newsbayes.text.spec import Engine, TextSpec
from newsbayes.text.tokens import segment
from newsbayes.text.word_lists import default_stop_words, parse_dictionary, parse_stop_words


@dataclass(eq=False, repr=False)
class NewsClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of Chinese news that needs no workspace.

    `X` is a list, an array or a series of texts, or a table of two columns: title and body. On
    the same rows and settings it predicts exactly what `newsbayes train` and `score` do.

    Args:
        recipe: bayes, nbsvm or paper.
        keywords: The classes by name, each with its keywords, as under [classes]; or only names.
        none: The label that means "none of these", as under [labels].
        word_ngrams: For bayes and nbsvm, count runs of up to this many words.
        char_ngrams: For bayes and nbsvm, count runs of up to this many characters.
        paper: The keys under [paper].
        encoder: A pretrained encoder's name or folder, or the keys under [encoder].
        targets: The keys under [targets].
        bounds: The keys under [bounds].
        engine: rjieba, or jieba itself, which is far slower.
        dictionary: A user dictionary in jieba's format, as its lines or its path.
        stop_words: A list that replaces the built-in one, as its words or its path.
        keep_words: Words that are never stop words.
        workers: How many cores `fit` uses. None or -1 is all. The model is the same.

    Attributes:
        classes_: The labels, sorted, in the order of the columns of `predict_proba`.
        model_: The model, as `load_model` returns one. Its `predict` also gives `needs_review`.
    """

    recipe: str = "bayes"
    _keywords_only: KW_ONLY
    keywords: Mapping[Any, Sequence[str]] | Sequence[str] | None = None
    none: Label = NONE
    word_ngrams: int = 2
    char_ngrams: int = 2
    paper: Mapping[str, Any] | None = None
    encoder: str | os.PathLike[str] | Mapping[str, Any] | None = None
    targets: Mapping[str, Any] | None = None
    bounds: Mapping[str, Any] | None = None
    engine: Engine = "rjieba"
    dictionary: Words | None = None
    stop_words: Words | None = None
    keep_words: Sequence[str] = ()
    workers: int | None = None

    def fit(self, X: Any, y: Any = None, audited: Any = None) -> Self:
        """The classifier, fitted. A label of None marks an unlabelled row, which may help too.

        Labels are strings or integers. For several classes an article, `y` holds a list of them a
        row, the main one first, or is an indicator matrix. With `keywords`, there need be none.
        Rows that an ingest would reject, such as empty ones, are left out. The unlabelled rows
        stand for the crawl, on which the targets are to hold. `audited` is True for the labelled
        rows that were drawn from that crawl at random.
        """
        articles, keywords = articles_of(X), self._keywords()
        if y is None and not keywords:
            raise InputError(_("NewsClassifier requires y to be passed, but the target y is None."))
        labels, self._form = label_rows([None] * len(articles) if y is None else y, len(articles))
        numbered = numbered_classes(keywords, chain(*labels))
        labels = [[numbered.get(label, label) for label in row] for row in labels]
        names, given = named_labels(chain(keywords, *labels))
        given |= {names[name]: number for number, name in numbered.items() if number is not None}
        longest = Limits().article_chars
        is_audited = audit_mask(audited, len(articles))
        usable = [
            row for row, parts in enumerate(articles) if not rejection("".join(parts), longest)
        ]
        try:
            self.model_: Model = fit_texts(
                [article_text(*articles[row]) for row in usable],
                [[names[label] or "" for label in labels[row]] for row in usable],
                self._recipe(),
                self._text_spec(),
                ids=[article_id(*articles[row]) for row in usable],
                titles=[articles[row][0] for row in usable],
                audited=[is_audited[row] for row in usable],
                none=str(numbered.get(self.none, self.none)),
                keywords={names[label] or "": words for label, words in keywords.items()},
                encoder=self._encoder(),
                workers=max(self.workers or 0, 0) or joblib.cpu_count(),
            ).model
        except UserError as error:
            raise InputError(str(error)) from None
        # A label that too few rows have is never predicted, but an indicator matrix has its column.
        known = [given[name] for name in self.model_.classes]
        self.classes_ = np.unique(range(np.shape(y)[1]) if self._form == "indicator" else known)
        self._places = np.searchsorted(self.classes_, known)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each text: the likeliest, but for recall targets and a doubtful none.

        After a `y` of several labels it has that form: lists, or an indicator matrix.
        """
        decisions = self._classify(X)
        if self._form == "single":
            labels: NDArray[Any] = self.classes_[self._places[decisions.predicted]]
            return labels
        place = dict(zip(self.model_.classes, self._places, strict=True))
        rows = [[place[name] for name in row] for row in self.model_.table(decisions)["classes"]]
        if self._form == "lists":
            return np.fromiter((self.classes_[row].tolist() for row in rows), object, len(rows))
        return np.asarray(MultiLabelBinarizer(classes=self.classes_).fit_transform(rows))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The calibrated probabilities, (n_texts, n_classes). With several, each stands alone."""
        found = self._classify(X).probabilities
        probabilities = np.zeros((len(found), len(self.classes_)))
        probabilities[:, self._places] = found
        return probabilities

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy on the rows that have a label. With several, all must be right.

        A child is right for a label that names its parent.
        """
        predicted = self.predict(X)
        guesses, labels = (label_rows(rows, len(predicted))[0] for rows in (predicted, y))
        weights = np.array([bool(row) for row in labels], np.float64)
        weights *= 1 if sample_weight is None else np.asarray(sample_weight)
        if not weights.any():
            raise InputError(_("No row has a label to score against."))
        keys = (
            [[class_key(str(name)) for name in row] for row in own] for own in (guesses, labels)
        )
        lists = (telling(pl.Series(own, dtype=pl.List(pl.String)), str(self.none)) for own in keys)
        right = list(map(_is_right, *(own.to_list() for own in lists)))
        return float(np.average(right, weights=weights))

    def explain(self, text: str, *, top: int = 10) -> Explanation:
        """The prediction for one text, with up to `top` terms for it and for the runner-up."""
        return self._fitted().explain(article_text(*articles_of([text])[0]), top=top)

    def save(self, path: str | os.PathLike[str], *, exact: bool = True) -> None:
        """Writes one file that `load_model` opens. Without `exact` it is pruned and quantised."""
        portable.save(self._fitted(), Path(path).expanduser(), exact=exact)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = not self.keywords
        tags.classifier_tags.multi_label = True
        tags.input_tags = InputTags(one_d_array=True, two_d_array=False, string=True)
        return tags

    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self.model_

    def _classify(self, X: Any) -> Decisions:
        model = self._fitted()
        texts = [article_text(*article) for article in articles_of(X)]
        return model.classify(segment(texts, model.card.text))

    def _keywords(self) -> dict[Label | None, list[str]]:
        listed = self.keywords or {}
        if not isinstance(listed, Mapping):
            listed = dict.fromkeys(strings_of(listed), ())
        return {label_of(name): strings_of(words) for name, words in listed.items()}

    def _recipe(self) -> Recipe:
        """The recipe as a workspace's settings make it, without a table that it does not read."""
        tables = {
            "bayes": {"word_ngrams": self.word_ngrams, "char_ngrams": self.char_ngrams},
            "paper": self.paper or {},
        }
        section = RECIPES[Recipe(name=self.recipe).name].section
        targets = {
            name: {str(label): v for label, v in value.items()}
            if isinstance(value, Mapping)
            else value
            for name, value in (self.targets or {}).items()
        }
        common = {"name": self.recipe, "targets": targets, "bounds": self.bounds or {}}
        return Recipe.model_validate({**common, section: tables[section]})

    def _encoder(self) -> Encoder | None:
        table = self.encoder if isinstance(self.encoder, Mapping) else {"model": self.encoder}
        if not (model := table.get("model")):
            return None
        options = EncoderOptions.model_validate({**table, "model": os.fspath(model)})
        return Encoder.find(options, Path())

    def _text_spec(self) -> TextSpec:
        stop_words = default_stop_words()
        if self.stop_words is not None:
            stop_words = parse_stop_words(word_list(self.stop_words))
        kept = set(map(normalise, strings_of(self.keep_words)))
        entries = "" if self.dictionary is None else word_list(self.dictionary)
        return TextSpec(
            engine=self.engine,
            dictionary=parse_dictionary(entries, "dictionary"),
            stop_words=tuple(word for word in stop_words if word not in kept),
        )


def _is_right(guesses: Sequence[str], labels: Sequence[str]) -> bool:
    return {name if name in labels else levels_of(name)[0] for name in guesses} == set(labels)
