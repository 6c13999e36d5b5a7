"""Add the pool's reading to the model of the labels, once without each fold and once with all."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.errors import UserError
from newsbayes.features.keys import locate
from newsbayes.features.pruning import most_terms
from newsbayes.features.terms import TermFinder, batches
from newsbayes.features.views import WORDS
from newsbayes.i18n import _
from newsbayes.models.card import Baseline, DrawnClass, PoolCard
from newsbayes.models.encoder.head import Space
from newsbayes.models.encoder.weights import Encoder
from newsbayes.models.familiar import Familiar
from newsbayes.models.folds import FOLDS
from newsbayes.models.linear import LinearModel, ViewWeights
from newsbayes.models.scorers.calibration import (
    Calibration,
    Familiarity,
    calibrate_folds,
    least_coverage,
)
from newsbayes.models.scorers.cross_validation import CrossValidation
from newsbayes.models.scorers.naive_bayes import Floats
from newsbayes.models.training import Training
from newsbayes.models.unlabelled.blend import Blend, Classes
from newsbayes.models.unlabelled.keywords import keyword_matches, words_of
from newsbayes.models.unlabelled.pool import thinness
from newsbayes.models.unlabelled.pool_terms import PoolTerms
from newsbayes.models.unlabelled.seen import Seen
from newsbayes.models.unlabelled.soft_counts import (
    Examples,
    PoolMatrix,
    SoftCounts,
    Table,
    keyword_counts,
    soft_counts,
)
from newsbayes.text.tokens import TOKENS

# One pool article in ten, up to this many, is set aside to show what new articles will be like.
_MOST_SET_ASIDE = 1_000
_TAUGHT = 4.0  # what an encoder's guess counts for, in articles of the pool
_FEWEST_FOUND = 5  # articles
_WORDS, _EXAMPLES = 15, 3


@dataclass(frozen=True)
class _Parts:
    """What the model of any fold is put together from."""

    training: Training
    validation: CrossValidation | None  # None with fewer than two labelled classes
    terms: PoolTerms
    classes: Classes

    def placing(self) -> Table:
        """(n_labelled, n_classes) Turns the labelled classes' scores into centred ones of all."""
        is_labelled = self.classes.sizes > 0
        return np.asarray(self.classes.centring()[is_labelled] * is_labelled, np.float32)

    def of_labels(self, fold: int, rows: NDArray[np.integer]) -> LinearModel | None:
        return self.validation.held_out_model(fold, rows) if self.validation else None

    def model(self, of_labels: LinearModel | None, table: Table, blend: Blend) -> LinearModel:
        if of_labels is None:
            of_labels = self._blank()
        mixing = (self.placing() * blend.labels).astype(np.float32)
        views = [replace(part, weights=part.weights @ mixing) for part in of_labels.views]
        bias = (of_labels.bias @ mixing + blend.bias).astype(np.float32)
        widened = replace(of_labels, views=views, bias=bias)
        return self.terms.added_to(widened, table * blend.pool.astype(np.float32))

    def pool_scores(
        self, of_labels: LinearModel | None, table: Table, tokens: pl.DataFrame
    ) -> tuple[Floats, Familiarity]:
        zeros = np.zeros(table.shape[1])
        return self.model(of_labels, table, Blend(zeros, zeros + 1, zeros, 1)).logits(tokens)

    def _blank(self) -> LinearModel:
        """A model that knows no term."""
        weights = np.zeros((0, len(self.training.classes)), np.float32)
        views = [
            ViewWeights(part.view, part.keys[:0], part.idf[:0], weights)
            for part in self.terms.views
        ]
        bias, articles = weights.sum(axis=0), int(self.classes.sizes.sum())
        return LinearModel(
            views, bias, articles, "sublinear-l2", "all", self.training.text.stop_words
        )


@dataclass(frozen=True)
class WithPool:
    """A model of labels and pool, and its out-of-fold results on the labels."""

    linear: LinearModel
    calibration: Calibration
    familiar: Familiar
    seen: Seen | None
    probabilities: NDArray[np.float64]
    familiarity: Familiarity
    card: PoolCard
    baseline: Baseline
    guesses: Sequence[Table] | None
    """What an encoder makes of the pool without each fold, and then with all."""
    _parts: _Parts
    _tables: Sequence[Table]
    _blends: Sequence[Blend]

    def held_out_model(self, fold: int, rows: NDArray[np.integer]) -> LinearModel:
        """The model that scored this fold, good for these rows of the sample only."""
        of_labels = self._parts.of_labels(fold, rows)
        return self._parts.model(of_labels, self._tables[fold], self._blends[fold])


def set_aside(pool: pl.DataFrame) -> int:
    """How many of its first articles a fit does not learn from."""
    return min(pool.height // 10, _MOST_SET_ASIDE)


def learned_pool(encoder: Encoder, pool: pl.DataFrame) -> pl.DataFrame:
    """The articles of the pool that an encoder learns from."""
    return encoder.unlabelled(pool)[set_aside(pool) :]


def with_pool(
    training: Training,
    validation: CrossValidation | None,
    threads: Executor,
    space: Space | None,
) -> WithPool:
    """`validation` holds the results of the labels alone, where two classes have any."""
    of_labels = validation.whole_model(threads) if validation else None
    sample, names, recipe = training.sample, training.all_classes, training.recipe
    true = training.true
    fold_of = sample["fold"].to_numpy()
    aside = set_aside(training.pool)
    pool, unseen = training.pool[aside:], training.pool[: aside or None]

    limit = most_terms(recipe.bounds.terms_per_view, len(names))
    both = pl.concat(rows.select(TOKENS.names()) for rows in (pool, sample))
    views = list(training.counts) if validation else recipe.views()
    terms = PoolTerms.of(both, views, training.text.stop_words, limit)
    matrix, labelled = (
        PoolMatrix.of(terms.vectors[: pool.height], terms.df),
        terms.vectors[pool.height :],
    )
    matches = keyword_matches(pool["text"], names, training.pool_keywords)
    from_keywords = keyword_counts(matrix, matches)
    classes = _classes(training, np.asarray(from_keywords.any(axis=0)))
    parts = _Parts(training, validation, terms, classes)

    guessed: dict[int, Table] = {}

    def read_pool(held_out: int) -> SoftCounts:
        rows = fold_of != held_out
        examples = Examples.of(labelled[rows], true[rows], len(names), matrix)
        reading = soft_counts(matrix, examples, from_keywords)
        if space is None:
            return reading
        # The encoder improves on the counts' guesses, and the counts start again from its.
        members, read = training.members[:, : len(names)], len(space.pool)
        guessed[held_out] = space.guesses(rows, members, reading.shares[:read])
        taught = matrix.vectors[:read].T @ guessed[held_out] * _TAUGHT
        return soft_counts(matrix, examples, from_keywords + taught)

    numbers = [*np.unique(fold_of).tolist(), FOLDS]
    readings = dict(zip(numbers, threads.map(read_pool, numbers), strict=True))
    centring = classes.centring().astype(np.float32)
    tables = [readings.get(n, readings[FOLDS]).weights @ centring for n in range(FOLDS + 1)]
    spread = parts.pool_scores(of_labels, tables[FOLDS], unseen)[0].std() + np.float32(1e-6)
    tables = [table / spread for table in tables]

    def score(fold: int) -> tuple[Floats, Familiarity]:
        rows = np.flatnonzero(fold_of == fold)
        return parts.pool_scores(parts.of_labels(fold, rows), tables[fold], sample[rows])

    scored = list(threads.map(score, range(FOLDS)))
    from_pool = np.concatenate([scores for scores, _familiarity in scored])
    familiarity = Familiarity.stack([part for _scores, part in scored])
    from_labels = validation.logits @ parts.placing() if validation else 0 * from_pool
    blends = [
        Blend.of(from_labels[rows], from_pool[rows], true[rows], classes, pool.height)
        for rows in (fold_of != number for number in range(FOLDS + 1))
    ]
    logits = np.concatenate(
        [blends[n].logits(from_labels, from_pool)[fold_of == n] for n in range(FOLDS)]
    )
    calibration, probabilities = calibrate_folds(logits, familiarity, true, fold_of, threads)

    linear = parts.model(of_labels, tables[FOLDS], blends[FOLDS])
    expected, usual = linear.logits(unseen)
    # The pool shows better than a few labels how little of a real article the model may know.
    calibration = calibration.model_copy(update={"least_coverage": least_coverage(usual)})
    drawn = _drawn(training, parts, pool, readings[FOLDS], matches)
    return WithPool(
        linear,
        calibration,
        Familiar.of(unseen["text"], usual),
        Seen.of(linear.logits, calibration, pool, training.pool[:aside]) if len(true) else None,
        probabilities,
        familiarity,
        PoolCard(articles=training.pool.height, weight=blends[FOLDS].pool_share, classes=drawn),
        _baseline(linear, unseen, calibration.probabilities(expected, usual), drawn),
        [guessed.get(n, guessed[FOLDS]) for n in range(FOLDS + 1)] if guessed else None,
        parts,
        tables,
        blends,
    )


def _classes(training: Training, is_matched: NDArray[np.bool_]) -> Classes:
    names, sizes = training.all_classes, training.class_sizes
    is_listed = np.isin(names, list(training.pool_keywords))
    classes = Classes(
        np.array([sizes.get(name, 0) for name in names]),
        thinness(names, sizes) * (is_listed & is_matched),
        is_matched,
    )
    if classes.is_known.sum() < 2:
        unknown = [name for name, known in zip(names, classes.is_known, strict=True) if not known]
        raise UserError(
            _(
                "The unlabelled articles hold too few of the names or keywords of {classes}.\n"
                "Under [classes], give each class a few words that its articles use."
            ).format(classes=", ".join(unknown[:30]))
        )
    return classes


def _drawn(
    training: Training,
    parts: _Parts,
    pool: pl.DataFrame,
    reading: SoftCounts,
    matches: NDArray[np.bool_],
) -> tuple[DrawnClass, ...]:
    keywords = training.pool_keywords
    words = parts.terms.telling_words(reading.counts, _WORDS)
    found = []
    for index, label in enumerate(training.all_classes):
        members = pool["article_id"].filter(reading.drawn == index)
        matched, labels = int(matches[:, index].sum()), int(parts.classes.sizes[index])
        found.append(
            DrawnClass(
                label=label,
                keywords=words_of(label, keywords),
                matches=matched,
                articles=len(members),
                words=words[index],
                examples=tuple(members.head(_EXAMPLES)),
                found_too_little=label in keywords
                and min(matched, len(members)) + labels < _FEWEST_FOUND,
            )
        )
    return tuple(found)


def _baseline(
    linear: LinearModel, unseen: pl.DataFrame, probabilities: Floats, drawn: Sequence[DrawnClass]
) -> Baseline:
    """What to expect of new articles. They will be like the crawl, not like the few labels."""
    held = np.zeros(2)
    for batch in batches(unseen):
        terms = TermFinder(batch, linear.stop_words).find(WORDS)
        is_known = locate(linear.views[0].keys, terms.keys)[1]
        held += np.bincount(is_known, np.diff(terms.frequencies.indptr), 2)
    # Where few articles were set aside, the pool's own shares steady theirs.
    articles = np.array([entry.articles for entry in drawn])
    counts = np.bincount(probabilities.argmax(axis=1), minlength=len(drawn))
    counts = counts + 100 * articles / articles.sum()
    return Baseline(
        unseen_words=held[0] / max(held.sum(), 1),
        mean_confidence=float(probabilities.max(axis=1).mean()),
        class_shares=(counts / counts.sum()).tolist(),
    )
