"""Find a sample's terms once, for its vocabulary, its folds' counts and its articles' vectors."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.counts import (
    SUMS,
    Cells,
    ClassSums,
    add_cells,
    article_norms,
    class_sums,
    count_cells,
    sum_runs,
)
from newsbayes.features.keys import CACHED_ITEMS, KEY_MASK, LOW_MASK, Hashes, locate, run_bounds
from newsbayes.features.labels import Pairs, other_classes
from newsbayes.features.pruning import DfHistogram, Pruner
from newsbayes.features.terms import TermFinder, Terms, batches
from newsbayes.features.views import WORDS, PartsOfSpeech, View
from newsbayes.features.vocabulary import SUM_TYPES, Bags, Vocabulary, split_columns
from newsbayes.text.tokens import TOKENS

# A view of a text's ends is dropped when it holds this much of the whole, as it does in headlines.
_REDUNDANT = 0.9
# At this share of the whole's occurrences, that is plain before it is counted.
_PLAINLY_REDUNDANT = 0.99

Batches = Sequence[tuple[NDArray[np.integer], TermFinder]]
"""Ascending places in a sample, all in one fold, and what finds the terms of those articles."""


@dataclass(frozen=True)
class Totals:
    """One view's counts of every labelled article."""

    vocabulary: Vocabulary
    unseen_share: float  # of a new article's terms, which the vocabulary will lack
    spellings: pl.Series | None = None  # (n_terms,)


@dataclass(frozen=True)
class _HeldOut:
    """What one batch adds to a vocabulary."""

    cells: NDArray[np.int32]  # places among the vocabulary's cells
    values: Mapping[str, NDArray[np.integer]]


@dataclass(frozen=True)
class ViewCounts:
    """One view's vocabulary, and each fold's articles as rows over it."""

    vocabulary: Vocabulary
    unseen_share: float
    spellings: pl.Series | None
    bags: Sequence[Bags]  # a fold
    _held_out: Sequence[Sequence[_HeldOut]]  # a fold
    _fold_sizes: NDArray[np.int64]  # (n_folds, n_classes)

    def without(self, fold: int) -> Vocabulary:
        """The vocabulary as if this fold had never been counted. The terms keep their places."""
        whole = self.vocabulary
        sums = _Remainders(whole.sums, self._held_out[fold])
        return replace(whole, sums=sums, class_sizes=whole.class_sizes - self._fold_sizes[fold])


@dataclass(frozen=True)
class _Remainders(Mapping[str, NDArray[np.integer]]):
    """Sums less a fold's. They are worked out when read: a recipe reads two of them, once."""

    whole: Mapping[str, NDArray[np.integer]]
    parts: Sequence[_HeldOut]

    def __getitem__(self, name: str) -> NDArray[np.integer]:
        values = self.whole[name].copy()
        for part in self.parts:
            np.subtract.at(values, part.cells, part.values[name].astype(values.dtype, copy=False))
        return values

    def __iter__(self) -> Iterator[str]:
        return iter(self.whole)

    def __len__(self) -> int:
        return len(self.whole)


@dataclass(frozen=True)
class _Batch:
    fold: int
    places: NDArray[np.integer]  # in the sample
    classes: NDArray[np.int64]
    others: Pairs | None
    finder: TermFinder


def count_sample(
    sample: pl.DataFrame,
    views: Sequence[View],
    stop_words: tuple[str, ...],
    *,
    folds: int,
    n_classes: int,
    limit: int,
    totals: Mapping[View, Totals] | None = None,
    parts_of_speech: PartsOfSpeech = "all",
    spell: bool = False,
    workers: int = 1,
    divided: Batches | None = None,
) -> dict[View, ViewCounts]:
    """The counts of each view that adds something, from tokens sorted by `fold` and `class`.

    `totals` count an archive that holds the sample. Without them the sample is the whole archive:
    it gives the vocabulary, of at most `limit` terms a view, and with `spell` their spellings.
    `parts_of_speech` narrows the bags, and not the counts. `divided` takes the place of batches of
    consecutive rows.
    """
    divided = divided or [
        (batch["place"].to_numpy(), TermFinder(batch, stop_words))
        for rows in sample.with_row_index("place").partition_by("fold")
        for batch in batches(rows)
    ]
    parts = [
        _Batch(rows["fold"][0], places, rows["class"].to_numpy(), other_classes(rows), finder)
        for places, finder in divided
        for rows in [sample.drop(TOKENS.names())[places]]
    ]
    nothing, no_terms = np.empty(0, np.int64), TermFinder(sample.clear(), stop_words)
    empty = set(range(folds)) - {part.fold for part in parts}
    parts += [_Batch(fold, nothing, nothing, None, no_terms) for fold in empty]
    sizes = np.zeros((folds, n_classes), np.int64)
    np.add.at(sizes, (sample["fold"].to_numpy(), sample["class"].to_numpy()), 1)

    def count(view: View) -> ViewCounts:
        given = totals[view] if totals else None
        return _count_view(view, parts, sizes, limit, given, parts_of_speech, spell)

    if totals:
        views = _distinct({v: totals[v].vocabulary.df.sum() for v in views}, _REDUNDANT)
    else:
        lengths = {
            v: sum(p.finder.occurrences(v) for p in parts) for v in views if v.unit == "char"
        }
        distinct = _distinct(lengths, _PLAINLY_REDUNDANT)
        views = [view for view in views if view not in lengths or view in distinct]
    # The longest work goes first, and no view waits for the words that the first one finds.
    order = sorted(views, key=lambda view: (view != WORDS, view.is_end, -view.n, view.unit))
    with ThreadPoolExecutor(workers) as threads:
        counts = dict(zip(order, threads.map(count, order), strict=True))
    views = _distinct({view: counts[view].vocabulary.df.sum() for view in views}, _REDUNDANT)
    return {view: counts[view] for view in views}


def count_totals(
    table: pl.DataFrame,
    views: Sequence[View],
    stop_words: tuple[str, ...],
    *,
    n_classes: int,
    limit: int,
) -> dict[View, Totals]:
    """The totals that a workspace would merge from these tokens, which are sorted by `class`."""
    cells: dict[View, list[Cells]] = {view: [] for view in views}
    for batch in batches(table):
        finder, labels = (
            TermFinder(batch, stop_words),
            (batch["class"].to_numpy(), other_classes(batch)),
        )
        for view in views:
            cells[view].append(count_cells(finder.find(view), *labels))
    sizes, totals = np.bincount(table["class"].to_numpy(), minlength=n_classes), {}
    for view in views:
        pruner = Pruner(limit)
        pruner.add(add_cells(cells.pop(view)))
        vocabulary = Vocabulary.of(pruner.cells(), sizes, pruner.min_df)
        totals[view] = Totals(vocabulary, pruner.unseen_share())
    return totals


def _distinct(sizes: Mapping[View, int], most: float) -> list[View]:
    """The views, less those of a text's ends that are this share of the whole text's, or more."""
    return [
        view
        for view in sizes
        for whole in [View(unit=view.unit, n=view.n)]
        if view == whole or whole not in sizes or sizes[view] < most * sizes[whole]
    ]


def _count_view(
    view: View,
    parts: Sequence[_Batch],
    fold_sizes: NDArray[np.int64],
    limit: int,
    totals: Totals | None,
    parts_of_speech: PartsOfSpeech,
    spell: bool,
) -> ViewCounts:
    found: list[Terms] = []
    if totals:
        keys = totals.vocabulary.keys
    else:
        found = [part.finder.find(view) for part in parts]
        keys, histogram = _widespread(found, limit)
    bags, sums = [], []
    spelled = _Spelled(view, np.zeros(len(keys), np.bool_), [], [])
    for part in parts:
        terms = found.pop(0) if found else part.finder.find(view)
        at, is_known = locate(keys, terms.keys)
        places = at[is_known].astype(np.int32)
        known, outside = split_columns(terms.frequencies, is_known)
        own = class_sums(known, part.classes, article_norms(terms.frequencies), part.others)
        sums.append(replace(own, terms=places.take(own.terms)))
        if parts_of_speech == "all":
            bags.append(Bags.from_columns(known, places, len(keys), outside))
        else:
            bags.append(Bags.of(part.finder.find(view, parts_of_speech), keys))
        if spell and not totals:
            spelled.add(part.finder, places, terms.first[is_known])

    if totals:
        held_out = _placed(totals.vocabulary, sums)
    else:
        min_df = histogram.min_df(limit)
        vocabulary, held_out = _summed(keys, sums, fold_sizes.sum(axis=0), min_df)
        spellings = spelled.in_order() if spell else None
        totals = Totals(vocabulary, histogram.unseen_share(min_df), spellings)
    members = [
        [i for i, part in enumerate(parts) if part.fold == f] for f in range(len(fold_sizes))
    ]
    return ViewCounts(
        totals.vocabulary,
        totals.unseen_share,
        totals.spellings,
        [_in_order([bags[i] for i in fold], [parts[i] for i in fold]) for fold in members],
        [[held_out[i] for i in fold] for fold in members],
        fold_sizes,
    )


def _in_order(bags: Sequence[Bags], parts: Sequence[_Batch]) -> Bags:
    """A fold's articles as they stand in the sample."""
    whole, order = Bags.stack(bags), np.argsort(np.concatenate([part.places for part in parts]))
    if (np.diff(order) > 0).all():
        return whole
    return Bags(whole.frequencies[order], whole.outside[order])


def _widespread(found: Sequence[Terms], limit: int) -> tuple[Hashes, DfHistogram]:
    """The keys of the terms to keep, and the document frequencies of all terms."""
    count = 1 + sum(len(terms.keys) for terms in found) // CACHED_ITEMS
    starts = np.array([(step << 64) // count for step in range(count)], np.uint64) & KEY_MASK
    cuts = [np.append(terms.keys.searchsorted(starts), len(terms.keys)) for terms in found]
    histogram, ranges = DfHistogram(), []
    for step in range(count):  # keys are hashes, so equal ranges hold about as many
        packed = np.concatenate(
            [
                terms.keys[low:high]
                | np.diff(terms.frequencies.indptr[low : high + 1]).astype("u8")
                for terms, (low, high) in zip(
                    found, (c[step : step + 2] for c in cuts), strict=True
                )
            ]
        )
        packed.sort()
        bounds = run_bounds(packed & KEY_MASK)
        histogram.add(df := sum_runs((packed & LOW_MASK).view(np.int64), bounds))
        ranges.append((packed.take(bounds[:-1]) & KEY_MASK, df))
    min_df = histogram.min_df(limit)
    return np.concatenate([keys[df >= min_df] for keys, df in ranges]), histogram


def _summed(
    keys: Hashes, sums: Sequence[ClassSums], class_sizes: NDArray[np.int64], min_df: int
) -> tuple[Vocabulary, list[_HeldOut]]:
    """The vocabulary that the batches add up to, and each one's part in it."""
    n_classes = len(class_sizes)
    is_used = np.zeros((len(keys), n_classes), np.bool_)
    for part in sums:
        is_used.ravel()[part.terms * n_classes + part.classes] = True
    terms, classes = np.divmod(np.flatnonzero(is_used).astype(np.int32), np.int32(n_classes))
    vocabulary = Vocabulary(
        keys,
        run_bounds(terms).astype(np.int32),
        keys.take(terms) | classes.astype(np.uint64),
        classes,
        {name: np.zeros(len(terms), SUM_TYPES[name]) for name in SUMS},
        class_sizes,
        min_df,
    )
    held_out = _placed(vocabulary, sums)
    for placed in held_out:
        for name, values in vocabulary.sums.items():
            np.add.at(values, placed.cells, placed.values[name].astype(values.dtype, copy=False))
    return vocabulary, held_out


def _placed(vocabulary: Vocabulary, sums: Sequence[ClassSums]) -> list[_HeldOut]:
    n_terms, n_classes = len(vocabulary.keys), len(vocabulary.class_sizes)
    rows = np.repeat(np.arange(n_terms) * n_classes, np.diff(vocabulary.bounds))
    place_of = np.zeros(n_terms * n_classes, np.int32)
    place_of[rows + vocabulary.classes] = np.arange(len(rows), dtype=np.int32)
    return [_HeldOut(place_of.take(p.terms * n_classes + p.classes), p.values) for p in sums]


@dataclass(frozen=True)
class _Spelled:
    """The terms that have been spelled, each from the first batch that holds it."""

    view: View
    is_done: NDArray[np.bool_]
    places: list[NDArray[np.int32]]
    terms: list[pl.Series]

    def add(self, finder: TermFinder, places: NDArray[np.int32], first: NDArray[np.int32]) -> None:
        is_new = ~self.is_done.take(places)
        self.is_done[places] = True
        self.places.append(places[is_new])
        self.terms.append(finder.spell(self.view, first[is_new]))

    def in_order(self) -> pl.Series:
        order = np.empty(len(self.is_done), np.int64)
        order[np.concatenate(self.places)] = np.arange(len(order))
        return pl.concat(self.terms, rechunk=True).gather(order)
