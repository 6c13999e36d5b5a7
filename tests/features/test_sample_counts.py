from itertools import product

import numpy as np
import polars as pl
import pytest
from support import invented
from tokens import labelled_tokens

from newsbayes.features import sample_counts
from newsbayes.features.counts import SUMS, add_cells, by_class, count_cells
from newsbayes.features.sample_counts import count_sample, count_totals
from newsbayes.features.terms import TermFinder, batches
from newsbayes.features.views import WORDS, View
from newsbayes.features.vocabulary import Bags
from newsbayes.workspace.cache import sample_terms

TABLE = labelled_tokens(invented(90, seed=1))
CLASSES = sorted(set(TABLE["label"]))
TABLE = by_class(TABLE, CLASSES)
VIEWS = [WORDS, View(unit="word", n=2), View(unit="char", n=2), View(unit="char", n=2, first=5)]


def counted(table, views=VIEWS, **options):
    options = {"folds": 5, "n_classes": 5, "limit": 300, **options}
    return count_sample(table.sort("fold", "class"), views, (), **options)


def plainly(table, view):
    return count_cells(TermFinder(table, ()).find(view), table["class"].to_numpy())


@pytest.mark.parametrize("is_whole", [True, False])
def test_finding_terms_once_gives_what_counting_each_fold_anew_gives(is_whole, monkeypatch):
    monkeypatch.setattr(sample_counts, "batches", lambda rows: batches(rows, 300))
    totals = count_totals(TABLE, VIEWS, (), n_classes=5, limit=300)
    sample = TABLE if is_whole else TABLE.filter(pl.col("fold") != 2).gather_every(2)
    found = counted(sample, totals=None if is_whole else totals, workers=2)
    assert list(found) == VIEWS
    for view, counts in found.items():
        whole = totals[view].vocabulary
        assert np.array_equal(counts.vocabulary.cells, whole.cells)
        assert counts.vocabulary.min_df == whole.min_df
        assert counts.unseen_share == totals[view].unseen_share
        for fold in range(5):
            rows = sample.filter(fold=fold)
            rest = whole.without([plainly(rows, view)], np.bincount(rows["class"], minlength=5))
            ours = counts.without(fold)
            assert all(np.array_equal(ours.sums[name], rest.sums[name]) for name in SUMS)
            assert np.array_equal(ours.class_sizes, rest.class_sizes)
            bags = Bags.of(TermFinder(rows, ()).find(view), whole.keys)
            assert (counts.bags[fold].frequencies != bags.frequencies).nnz == 0
            assert np.array_equal(counts.bags[fold].outside, bags.outside)


def test_kept_terms_give_what_finding_them_anew_gives(tmp_path, monkeypatch):
    monkeypatch.setattr(sample_terms, "batches", lambda rows: batches(rows, 400))
    monkeypatch.setattr(sample_terms, "_LEAST_CHARS", 200)
    searched, find = [], TermFinder.find

    def night(rows, table=TABLE):
        """How many articles were searched for terms."""
        totals = count_totals(table, VIEWS, (), n_classes=5, limit=300)
        sample = table.filter(pl.col("article_id").is_in(rows["article_id"].implode()))
        sample = sample.sort("fold", "class", "article_id")
        sizes = {"folds": 5, "n_classes": 5, "limit": 300, "totals": totals}
        expected = count_sample(sample, VIEWS, (), **sizes)
        searched.clear()
        with monkeypatch.context() as patch:
            patch.setattr(TermFinder, "find", lambda f, v: searched.append(f) or find(f, v))
            kept = sample_terms.kept_batches(tmp_path, sample, ())
            found = count_sample(sample, VIEWS, (), **sizes, divided=kept)
        for view, fold in product(VIEWS, range(5)):
            ours, theirs = found[view].bags[fold], expected[view].bags[fold]
            assert np.array_equal(ours.frequencies.indices, theirs.frequencies.indices)
            assert (ours.frequencies != theirs.frequencies).nnz == 0
            assert np.array_equal(ours.outside, theirs.outside)
            assert np.array_equal(*(c[view].without(fold).cells for c in (found, expected)))
        return sum(finder._table.height for finder in set(searched))

    rows = TABLE.sort("article_id")
    assert night(rows.head(80)) == 80
    assert 10 <= night(rows.tail(85)) < 45
    moved = pl.int_range(pl.len()) % 11 == 0
    changed = TABLE.with_columns(label=pl.when(moved).then(pl.lit(CLASSES[0])).otherwise("label"))
    assert night(rows.tail(85), by_class(changed, CLASSES)) < 45
    min(tmp_path.glob("*.npz")).write_bytes(b"damaged")
    night(rows.tail(84))
    night(rows.head(3))
    assert not list(tmp_path.glob("*.npz"))


@pytest.mark.parametrize("view", [*VIEWS, View(unit="char")])
def test_counting_in_pieces_changes_nothing(view, monkeypatch):
    whole = plainly(TABLE, view)
    for module in ("terms", "counts"):
        monkeypatch.setattr(f"newsbayes.features.{module}.CACHED_ITEMS", 7)
    monkeypatch.setattr("newsbayes.features.terms._LETTERS", None)
    assert np.array_equal(plainly(TABLE, view), whole)


def test_many_runs_of_cells_add_up_to_the_whole():
    view, middle = VIEWS[2], 1 << 63
    rows = TABLE.iter_slices(5)
    parts = [count_cells(TermFinder(r, ()).find(view), r["class"].to_numpy()) for r in rows]
    for low, high in ((0, 2 * middle - 1), (middle, middle + middle // 8)):
        cells = [c[(low <= c["cell"]) & (c["cell"] < high)] for c in (*parts, plainly(TABLE, view))]
        assert np.array_equal(add_cells(cells[:-1]), cells[-1])


def test_every_kept_term_is_spelled():
    finder = TermFinder(TABLE, ())
    for view, counts in counted(TABLE, spell=True).items():
        terms = finder.find(view)
        names = dict(zip(terms.keys, finder.spell(view, terms.first), strict=True))
        assert counts.spellings.to_list() == [names[key] for key in counts.vocabulary.keys]


def test_an_end_that_is_nearly_the_whole_text_is_left_out():
    whole, short, most, everything = (View(unit="char", n=2, first=n) for n in (None, 5, 45, 60))
    assert list(counted(TABLE, [whole, short, most, everything], limit=9999)) == [whole, short]
