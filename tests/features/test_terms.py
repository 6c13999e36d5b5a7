from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfTransformer
from support import invented
from tokens import labelled_tokens, token_words

from newsbayes.features.counts import WEIGHT_UNIT, add_cells, by_class, count_cells, recode
from newsbayes.features.pruning import Pruner
from newsbayes.features.terms import TermFinder
from newsbayes.features.views import WORDS, View
from newsbayes.features.vocabulary import Bags, Vocabulary
from newsbayes.features.weighting import inverse_frequencies, weigh
from newsbayes.text.spec import TextSpec
from newsbayes.text.tokens import segment

VIEWS = [
    *(View(unit=unit, n=n) for unit in ("word", "char") for n in (1, 2, 4)),
    View(unit="char", n=2, first=3),
    View(unit="char", n=2, last=3),
]
TABLE = labelled_tokens(invented(60, seed=0))
CLASSES = sorted(set(TABLE["label"]))


def bags(finder, view, parts_of_speech="all"):
    terms = finder.find(view, parts_of_speech)
    names = finder.spell(view, terms.first).to_list()
    rows = terms.frequencies.toarray()
    return [{name: n for name, n in zip(names, row, strict=True) if n} for row in rows]


def cells_of(table, view=WORDS):
    table = by_class(table, CLASSES)
    return count_cells(TermFinder(table, ()).find(view), table["class"].to_numpy())


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.text("球队比赛的了，。 ab1𠀀", max_size=14), min_size=1, max_size=5))
def test_sorting_finds_what_a_plain_loop_finds(texts):
    table = segment(texts, TextSpec())
    finder = TermFinder(table, ("的",))
    for view in VIEWS:
        expected = []
        for text, lengths, _ in table.iter_rows():
            words = [
                w for w in token_words(text, lengths) if any(map(str.isalnum, w)) and w != "的"
            ]
            units, glue = (words, " ") if view.unit == "word" else (text, "")
            runs = [glue.join(units[i : i + view.n]) for i in range(len(units) - view.n + 1)]
            expected.append(Counter(runs[-view.last :] if view.last else runs[: view.first]))
        assert bags(finder, view) == expected


def test_parts_of_speech_keep_runs_of_those_words_only():
    finder = TermFinder(segment(["球队赢得漂亮的比赛"], TextSpec()), ("的",))
    assert bags(finder, WORDS, "nouns") == [{"球队": 1}]
    assert bags(finder, WORDS, "verbs") == [{"赢得": 1, "比赛": 1}]
    assert bags(finder, View(unit="word", n=2), "nouns+verbs") == [{"球队 赢得": 1}]


def test_sums_and_weights_match_scikit_learn():
    table = by_class(TABLE, CLASSES)
    terms = TermFinder(table, ()).find(WORDS)
    counts, members = terms.frequencies.toarray(), np.eye(5)[table["class"].to_numpy()]
    vocabulary = Vocabulary.of(cells_of(TABLE), members.sum(axis=0).astype(int))
    assert (vocabulary.matrix("count").toarray() == counts.T @ members).all()
    assert (vocabulary.matrix("df").toarray() == (counts > 0).T @ members).all()
    no_idf = TfidfTransformer(sublinear_tf=True, use_idf=False).fit_transform(counts)
    weights = vocabulary.matrix("weight").toarray() / WEIGHT_UNIT
    assert weights == pytest.approx(no_idf.T @ members, rel=1e-3)

    idf = inverse_frequencies(vocabulary.df, 60, "sublinear-l2")
    vectors = weigh(Bags.of(terms, vocabulary.keys), idf, 60, "sublinear-l2")
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray()
    assert vectors.matrix.toarray() == pytest.approx(expected, abs=1e-6)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.integers(0, 3), min_size=60, max_size=60))
def test_counts_add_and_subtract_exactly_however_they_are_split(shard_of):
    shards = [TABLE.filter(np.array(shard_of) == number) for number in range(4)]
    parts = [cells_of(shard) for shard in shards]
    assert (add_cells(parts) == cells_of(TABLE)).all()
    recode(parts[0], np.arange(5), -1)
    assert np.array_equal(add_cells([cells_of(TABLE), parts[0]]), add_cells(parts[1:]))


def test_pruning_keeps_the_most_widespread_terms_that_fit():
    cells, sizes = cells_of(TABLE), np.full(5, 12)
    whole = Vocabulary.of(cells, sizes)
    pruner = Pruner(100)
    for start, stop in ((0, 50), (50, 300), (300, len(whole.keys))):
        pruner.add(cells[whole.bounds[start] : whole.bounds[stop]])
    kept = Vocabulary.of(pruner.cells(), sizes)
    assert np.array_equal(kept.keys, whole.keys[whole.df >= pruner.min_df])
    assert len(kept.keys) <= 100 < (whole.df >= pruner.min_df - 1).sum()
    rare = whole.df[whole.df <= pruner.min_df].sum()
    assert pruner.unseen_share() == pytest.approx(rare / whole.df.sum())
