"""Whether a day's articles are still like those that the model was trained on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel

from newsbayes.features.keys import locate
from newsbayes.features.terms import TermFinder, batches
from newsbayes.features.views import WORDS
from newsbayes.i18n import _
from newsbayes.models.card import ModelCard
from newsbayes.models.model import Model
from newsbayes.models.thresholds import Decisions
from newsbayes.results.score import ClassShare, Drift, NewWord
from newsbayes.settings.training import DriftOptions

_LISTED_WORDS = 30
_WORDS_A_SHARD = 500
_STANDARD_ERRORS = 2.0
_FEWEST_ARTICLES = 20  # below this, not even the noise can be estimated


@dataclass(frozen=True)
class Observed:
    """What drift needs of one shard's predictions. The arrays are (n_articles,)."""

    predicted: NDArray[np.intp]
    confidence: NDArray[np.float64]
    needs_review: int
    words: NDArray[np.float64]  # distinct ones
    unseen: NDArray[np.float64]
    new_words: pl.DataFrame  # word, articles
    encoder_fault: str | None = None


def observe(model: Model, tokens: pl.DataFrame, decisions: Decisions) -> Observed:
    words, unseen, listed = [], [], []
    for batch in batches(tokens):
        finder = TermFinder(batch, model.card.text.stop_words)
        terms = finder.find(WORDS)
        new = np.flatnonzero(~locate(model.linear.views[0].keys, terms.keys)[1])
        held = (terms.frequencies > 0).astype(np.float64)
        words.append(held.sum(axis=1))
        unseen.append(held[:, new].sum(axis=1))
        columns = {
            "word": finder.spell(WORDS, terms.first[new]),
            "articles": np.diff(held.indptr)[new],
        }
        listed.append(pl.DataFrame(columns))
    new_words = pl.concat(listed).filter(pl.col("word").str.contains(r"\p{L}"))
    return Observed(
        decisions.predicted,
        decisions.confidence,
        int(decisions.needs_review.sum()),
        np.concatenate(words),
        np.concatenate(unseen),
        new_words.sort("articles", "word", descending=[True, False]).head(_WORDS_A_SHARD),
    )


class Totals(BaseModel):
    """Sums over articles, each held against the model that scored it, so that any two add up."""

    runs: float = 0
    sums: dict[str, float] = {}
    predicted: dict[str, float] = {}
    expected: dict[str, float] = {}
    """By class, as `predicted` is."""

    @classmethod
    def of(cls, card: ModelCard, shards: Sequence[Observed]) -> Self:
        predicted, confidence, words, unseen = (
            np.concatenate([getattr(shard, name) for shard in shards])
            for name in ("predicted", "confidence", "words", "unseen")
        )
        count, baseline = len(predicted), card.baseline
        # A larger training set has seen more, so the share of unseen words alone would point the
        # wrong way. It is held against the share that this training set predicts.
        due = words * max(baseline.unseen_words, 1e-3)
        sums = {
            "articles": count,
            "confidence": confidence.sum(),
            "confidence_squared": confidence @ confidence,
            "expected_confidence": count * baseline.mean_confidence,
            "unseen": unseen.sum(),
            "unseen_squared": unseen @ unseen,
            "due": due.sum(),
            "due_squared": due @ due,
            "unseen_by_due": unseen @ due,
        }
        counts = np.bincount(predicted, minlength=len(card.classes)).tolist()
        usual = [count * share for share in baseline.class_shares]
        by_class = [dict(zip(card.classes, each, strict=True)) for each in (counts, usual)]
        return cls(runs=1, sums=sums, predicted=by_class[0], expected=by_class[1])

    @property
    def articles(self) -> float:
        return self.sums.get("articles", 0)

    def plus(self, other: Self, weight: float = 1) -> Self:
        added = {}
        for name in ("sums", "predicted", "expected"):
            ours, theirs = getattr(self, name), getattr(other, name)
            added[name] = {k: ours.get(k, 0) + weight * theirs.get(k, 0) for k in ours | theirs}
        return self.model_copy(update={"runs": self.runs + other.runs, **added})

    def filled_from(self, day_before: Self) -> Self:
        """A day that is scored in many runs may have only begun. The one before fills it up."""
        if day_before.runs < 2 or self.articles >= day_before.articles:
            return self
        return self.plus(day_before, 1 - self.articles / day_before.articles)


def measure_drift(totals: Totals, shards: Sequence[Observed], limits: DriftOptions) -> Drift:
    """The drift of a day's `totals`, with the new words of its latest `shards`."""
    count, sums, classes = totals.articles, totals.sums, list(totals.expected)
    scale = max(sums["due"], 1e-3)
    ratio = sums["unseen"] / scale
    squares = sums["unseen_squared"] - 2 * ratio * sums["unseen_by_due"]
    ratio_error = np.sqrt(max(squares + ratio**2 * sums["due_squared"], 0)) / scale
    expected = np.array([totals.expected[name] for name in classes]) / count
    shares = np.array([totals.predicted[name] for name in classes]) / count
    shift = np.abs(shares - expected).sum() / 2
    shift_error = np.sqrt(np.abs(expected * (1 - expected)) / count).sum() / 2
    confidence, usual_confidence = sums["confidence"] / count, sums["expected_confidence"] / count
    drop = usual_confidence - confidence
    drop_error = np.sqrt(max(sums["confidence_squared"] / count - confidence**2, 0) / count)
    most_moved = int(np.abs(shares - expected).argmax())

    checks = {
        _("Unseen words are {ratio:.2f} times what the training data predicts.").format(
            ratio=ratio
        ): (ratio, ratio_error, limits.unseen_words),
        _("Class shares moved by {shift:.0%}; {name} went from {usual:.0%} to {now:.0%}.").format(
            shift=shift,
            name=classes[most_moved],
            usual=expected[most_moved],
            now=shares[most_moved],
        ): (shift, shift_error, limits.class_shift),
        _("Mean confidence fell from {usual:.2f} to {now:.2f}.").format(
            usual=usual_confidence, now=confidence
        ): (drop, drop_error, limits.confidence_drop),
    }
    new_words: Counter[str] = Counter()
    for shard in shards:
        for word, articles in shard.new_words.iter_rows():
            new_words[word] += articles
    return Drift(
        unseen_words=ratio,
        class_shift=shift,
        mean_confidence=confidence,
        expected_confidence=usual_confidence,
        class_shares=tuple(
            ClassShare(label=label, share=share, expected=usual)
            for label, share, usual in zip(classes, shares, expected, strict=True)
        ),
        new_words=tuple(
            NewWord(word=w, articles=n) for w, n in new_words.most_common(_LISTED_WORDS)
        ),
        alarms=tuple(
            alarm
            for alarm, (value, error, limit) in checks.items()
            if count >= _FEWEST_ARTICLES and value - _STANDARD_ERRORS * error > limit
        ),
    )
