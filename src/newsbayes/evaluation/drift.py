"""Whether a day's articles are still like those that the model was trained on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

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


def measure_drift(card: ModelCard, shards: Sequence[Observed], limits: DriftOptions) -> Drift:
    predicted, confidence, words, unseen = (
        np.concatenate([getattr(shard, name) for shard in shards])
        for name in ("predicted", "confidence", "words", "unseen")
    )
    count, baseline = len(predicted), card.baseline
    # A larger training set has seen more, so the share of unseen words alone would point the
    # wrong way. It is held against the share that this training set predicts.
    scale = max(words.sum(), 1) * max(baseline.unseen_words, 1e-3)
    ratio = unseen.sum() / scale
    ratio_error = np.linalg.norm(unseen - words * unseen.sum() / max(words.sum(), 1)) / scale
    expected = np.array(baseline.class_shares)
    shares = np.bincount(predicted, minlength=len(expected)) / count
    shift = np.abs(shares - expected).sum() / 2
    shift_error = np.sqrt(expected * (1 - expected) / count).sum() / 2
    drop = baseline.mean_confidence - confidence.mean()
    drop_error = confidence.std() / np.sqrt(count)
    most_moved = int(np.abs(shares - expected).argmax())

    checks = {
        _("Unseen words are {ratio:.2f} times what the training data predicts.").format(
            ratio=ratio
        ): (ratio, ratio_error, limits.unseen_words),
        _("Class shares moved by {shift:.0%}; {name} went from {usual:.0%} to {now:.0%}.").format(
            shift=shift,
            name=card.classes[most_moved],
            usual=expected[most_moved],
            now=shares[most_moved],
        ): (shift, shift_error, limits.class_shift),
        _("Mean confidence fell from {usual:.2f} to {now:.2f}.").format(
            usual=baseline.mean_confidence, now=confidence.mean()
        ): (drop, drop_error, limits.confidence_drop),
    }
    new_words: Counter[str] = Counter()
    for shard in shards:
        for word, articles in shard.new_words.iter_rows():
            new_words[word] += articles
    return Drift(
        unseen_words=ratio,
        class_shift=shift,
        mean_confidence=confidence.mean(),
        expected_confidence=baseline.mean_confidence,
        class_shares=tuple(
            ClassShare(label=label, share=share, expected=usual)
            for label, share, usual in zip(card.classes, shares, expected, strict=True)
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
