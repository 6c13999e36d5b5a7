"""Learn how a parent's articles fall to its children, from their keywords and any finer labels.

The articles that are labelled with the parent alone are read as a pool is (`soft_counts`).
"""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.features.pruning import most_terms
from newsbayes.models.card import DividerCard, Division, DrawnClass, ViewCard
from newsbayes.models.crawl.shares import foreign_share
from newsbayes.models.filing.division import divider_of, leads
from newsbayes.models.folds import FOLDS
from newsbayes.models.linear import LinearModel
from newsbayes.models.scorers.naive_bayes import Floats
from newsbayes.models.training import Training
from newsbayes.models.unlabelled.blend import NEVER, Blend, Classes
from newsbayes.models.unlabelled.keywords import keyword_matches, words_of
from newsbayes.models.unlabelled.pool import thinness
from newsbayes.models.unlabelled.pool_terms import MOST_TERMS, PLAIN_VIEWS, PoolTerms
from newsbayes.models.unlabelled.soft_counts import (
    Examples,
    PoolMatrix,
    Table,
    keyword_counts,
    soft_counts,
)
from newsbayes.text.tokens import TOKENS

_MOST_ARTICLES = 10_000  # of one parent, with its own name and with its children's
_REST_SHARE, _TELLING_REST, _SMOOTHING = 0.7, 1.25, 0.3
_KEYWORD_WEIGHT = 3.0  # until labels take over
_FEWEST_FOUND, _WORDS = 5, 15


@dataclass(frozen=True)
class Divider:
    card: DividerCard
    linear: LinearModel
    scores: Floats  # of the sample, out of fold


@dataclass(frozen=True)
class _Family:
    """One parent's articles, as rows of the sample and, after those, of the pool."""

    outcomes: list[str]  # its children, and last itself
    undivided: NDArray[np.intp]
    labelled: NDArray[np.intp]
    true: NDArray[np.intp]  # of `labelled`, as places in `outcomes`


@dataclass(frozen=True)
class _Learned:
    division: Division
    table: Table  # (n_terms, n_outcomes)
    held_out: Floats  # (n_labelled, n_outcomes) the scores of the family's labelled rows


def fit_divider(
    training: Training,
    out_of_fold: Floats,
    classify: Callable[[pl.DataFrame], Floats],
    threads: Executor,
) -> Divider:
    """`out_of_fold` and `classify` give the probabilities of `training.all_classes`."""
    sample, pool = training.sample, training.pool
    tokens = sample.select(TOKENS.names())
    places = training.true
    if pool.height:
        tokens = pl.concat([tokens, pool.select(TOKENS.names())])
        places = np.concatenate([places, classify(pool).argmax(axis=1)])
    names = np.array(training.all_classes)[places]
    ids = pl.concat([sample["article_id"], pool["article_id"]]).arg_sort().to_numpy()
    families = [
        _family([*children, parent], names, ids, sample.height)
        for parent, children in training.divisions.items()
    ]
    read = np.sort(np.concatenate([rows for f in families for rows in (f.undivided, f.labelled)]))
    limit = most_terms(MOST_TERMS, sum(len(family.outcomes) for family in families))
    terms = PoolTerms.of(tokens[read], PLAIN_VIEWS, training.text.stop_words, limit)
    counted = np.pad(out_of_fold, [(0, 0), (0, len(training.model_classes) - out_of_fold.shape[1])])
    learned = list(
        threads.map(lambda f: _learn(f, training, tokens["text"], terms, read, counted), families)
    )

    table = np.hstack([part.table for part in learned])
    views = terms.as_weights(table)
    card = DividerCard(
        views=tuple(ViewCard(view=part.view, terms=len(part.keys), min_df=1) for part in views),
        articles=len(read),
        divisions=tuple(part.division for part in learned),
    )
    linear = divider_of(card, views, training.text.stop_words)
    scores = linear.logits(sample)[0]
    for family, part, columns in zip(families, learned, card.columns, strict=True):
        scores[family.labelled, columns] = part.held_out
    return Divider(card, linear, scores)


def _family(
    outcomes: list[str], names: NDArray[np.str_], order: NDArray[np.intp], labels: int
) -> _Family:
    """From each row's class. The first rows have it as a label, and the rest as a guess."""
    is_own = np.isin(names[order], outcomes)
    is_labelled = is_own & (order < labels) & (names[order] != outcomes[-1])
    undivided, labelled = (
        order[rows][:_MOST_ARTICLES].astype(np.intp)
        for rows in (is_own & ~is_labelled, is_labelled)
    )
    true = np.array([outcomes.index(name) for name in names[labelled]], np.intp)
    return _Family(outcomes, undivided, labelled, true)


def _learn(
    family: _Family,
    training: Training,
    texts: pl.Series,
    terms: PoolTerms,
    read: NDArray[np.intp],
    counted: Floats,
) -> _Learned:
    *children, parent = family.outcomes
    own, examples = (
        terms.vectors[read.searchsorted(r)] for r in (family.undivided, family.labelled)
    )
    pool = PoolMatrix.of(own, np.bincount(own.indices, minlength=own.shape[1]))
    matches = keyword_matches(texts.gather(family.undivided), children, training.keywords)
    places = [training.model_classes.index(name) for name in family.outcomes]
    all_examples = Examples.of(examples, family.true, len(places), pool)
    may_keep = parent in training.keywords
    from_keywords = _seeds(
        pool, all_examples, matches, _shown_rest(family, counted[:, places]), may_keep
    )
    sizes = np.bincount(family.true, minlength=len(family.outcomes))
    thin = thinness(family.outcomes, {n: s for n, s in zip(children, sizes[:-1], strict=True) if s})
    is_matched = np.asarray(from_keywords.any(axis=0))
    classes = Classes(sizes, thin * is_matched, is_matched)
    if not (own.nnz and classes.is_known[:-1].any()):
        return _undivided(family, training, own.shape[1])
    centring = classes.centring().astype(np.float32)

    fold_of = training.sample["fold"].to_numpy()[family.labelled]
    from_pool = np.zeros((len(fold_of), len(sizes)))
    for fold in [*np.unique(fold_of).tolist(), FOLDS]:
        rows = fold_of != fold
        known = Examples.of(examples[rows], family.true[rows], len(sizes), pool)
        reading = soft_counts(pool, known, from_keywords)
        table = reading.weights @ centring
        from_pool[~rows] = examples[~rows] @ table
    spread = np.vstack([own @ table, from_pool])[:, classes.is_known].std(dtype=np.float64) + 1e-6
    from_labels = leads(counted[family.labelled][:, places], sizes > 0)
    blend = Blend.of(from_labels, from_pool / spread, family.true, classes, own.shape[0])

    words = terms.telling_words(reading.counts, _WORDS)
    drawn = np.bincount(reading.drawn, minlength=len(sizes)) * classes.is_known
    division = Division(
        parent=parent,
        children=tuple(
            _drawn(name, training, matches[:, index].sum(), drawn[index], words[index])
            for index, name in enumerate(children)
        ),
        is_labelled=(sizes > 0).tolist(),
        heed=blend.labels.tolist(),
        keyword_weight=(_KEYWORD_WEIGHT / (1 + sizes / _FEWEST_FOUND)).tolist(),
        bias=blend.bias.tolist(),
    )
    scale = blend.pool / spread
    return _Learned(division, (table * scale).astype(np.float32), from_pool * scale + blend.bias)


def _undivided(family: _Family, training: Training, n_terms: int) -> _Learned:
    """Where there is nothing to divide or nothing to go by, the parent keeps its share."""
    *children, parent = family.outcomes
    zeros, bias = [0.0] * len(family.outcomes), [*[NEVER] * len(children), 0]
    division = Division(
        parent=parent,
        children=tuple(_drawn(name, training, 0, 0, ()) for name in children),
        is_labelled=zeros,
        heed=zeros,
        keyword_weight=zeros,
        bias=bias,
    )
    table = np.zeros((n_terms, len(bias)), np.float32)
    return _Learned(division, table, np.tile(bias, (len(family.true), 1)))


def _drawn(
    name: str, training: Training, matches: int, articles: int, words: tuple[str, ...]
) -> DrawnClass:
    found = matches + training.class_sizes.get(name, 0)
    return DrawnClass(
        label=name,
        keywords=words_of(name, training.keywords),
        matches=matches,
        articles=articles,
        words=words,
        examples=(),
        found_too_little=name in training.keywords and found < _FEWEST_FOUND,
    )


def _seeds(
    pool: PoolMatrix, examples: Examples, matches: NDArray[np.bool_], shown: float, is_listed: bool
) -> Table:
    """(n_terms, n_outcomes) What the keywords count for, and the articles that start the rest.

    The parent keeps a rest if it has one child, or as far as the labels have `shown` one. If it is
    listed itself, it also keeps a rest that draws well over an even share: one that is not there
    draws less, from the edges of every child.
    """
    n_articles, n_children = matches.shape
    vectors = sparse.vstack([pool.vectors, examples.vectors])
    is_known = np.vstack([matches, examples.members[:, :-1] > 0])

    def with_rest(share: float) -> Table:
        rest = _unlike(vectors, is_known, share)[:n_articles]
        return keyword_counts(pool, np.column_stack([matches, rest]))

    if n_children == 1:
        return with_rest(_REST_SHARE)
    if is_listed and (seeds := with_rest(_REST_SHARE)).any():
        drawn = np.mean(soft_counts(pool, examples, seeds).drawn == n_children)
        if drawn > _TELLING_REST / (n_children + 1):
            return seeds
    return with_rest(shown)


def _shown_rest(family: _Family, out_of_fold: Floats) -> float:
    """The share of the parent's own articles that the counts can tell from its children's."""
    own = family.undivided[family.undivided < len(out_of_fold)]
    if min(len(own), len(family.labelled)) < _FEWEST_FOUND:
        return 0
    found = out_of_fold[np.concatenate([own, family.labelled])]
    is_own, total = np.arange(len(found)) < len(own), found.sum(axis=1)
    of_children = found[:, :-1].max(axis=1) / found[:, :-1].sum(axis=1).clip(1e-9)
    return foreign_share(found[:, -1] / total, of_children, ~is_own * 1.0, is_own * 1.0)


def _unlike(
    vectors: sparse.csr_array, is_known: NDArray[np.bool_], share: float
) -> NDArray[np.bool_]:
    """That share of the articles whose child is not known, which is least like any whose child is.

    Many of a child's articles hold none of its keywords, and would keep each other with the parent.
    """
    is_free = np.asarray(~is_known.any(axis=1))
    if not (share and is_free.any()):
        return np.zeros_like(is_free)
    leads, inverse = is_known - is_known.mean(axis=0), 1 / (vectors.sum(axis=0) + _SMOOTHING)
    scores = vectors @ (vectors.T @ leads * inverse[:, None])
    scores -= (vectors.power(2) @ inverse)[:, None] * leads  # each without its own counts
    likeness = (scores / (scores.std(axis=0) + 1e-9)).max(axis=1)
    return np.asarray(is_free & (likeness <= np.quantile(likeness[is_free], share)))
