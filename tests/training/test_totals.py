import random
import shutil

import numpy as np
import polars as pl
import pytest
from support import configure, invented, run, write_jsonl

from newsbayes.features.counts import by_class
from newsbayes.features.sample_counts import count_sample
from newsbayes.features.views import WORDS, View
from newsbayes.text.spec import TextSpec
from newsbayes.training.copies import with_copies
from newsbayes.training.counting import incremental as totalling
from newsbayes.training.counting import merge as merging
from newsbayes.training.counting.count import count
from newsbayes.training.counting.incremental import update_totals
from newsbayes.training.counting.merge import merge
from newsbayes.workspace.cache import cell_streams
from newsbayes.workspace.cache.segment import shard_sketches, shard_tokens, with_tokens
from newsbayes.workspace.cache.token_cache import TokenCache, drop_stale_tokens, forget_shards
from newsbayes.workspace.cache.totals_cache import TotalsCache
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables

VIEWS = (WORDS, View(unit="char", n=2))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    root = tmp_path_factory.mktemp("stored")
    configure(root / "w", "[storage]\nshard_chars = 2000\n")
    run("ingest", root / "w", paths=[write_jsonl(root / "news.jsonl", invented(200, seed=3))])
    return root / "w"


@pytest.fixture
def cache(stored, tmp_path, monkeypatch):
    """Sizes at which a few articles make several blocks, ranges, parts and rounds."""
    monkeypatch.setattr(cell_streams, "_BLOCK_CELLS", 500)
    monkeypatch.setattr(merging, "_BYTES_AT_ONCE", 40_000)
    monkeypatch.setattr(merging, "_BYTES_OF_EACH", 1)
    monkeypatch.setattr(totalling, "BATCH_CHARS", 2_500)
    monkeypatch.setattr(totalling, "_PARTS_A_ROUND", 3)
    workspace = Workspace.at(shutil.copytree(stored, tmp_path / "w"))
    return TotalsCache(TokenCache.of(workspace, TextSpec()), VIEWS, "的 了")


@pytest.fixture
def labels(cache):
    workspace = cache.tokens.workspace
    shards = tables.article_shards(workspace, workspace.manifest())
    rows = shards.join(shard_sketches(cache.tokens, shards["shard"].unique()), on="article_id")
    return rows.sort("article_id").with_columns(label=pl.Series(list("bcde" * 50)))


def night(cache, labels, limit=400):
    """Updates the totals, holds them against a count from nothing, and says how much it counted."""
    classes, counted = sorted(set(labels["label"])), []

    def count_all(parts):
        counted.extend(part.rows.height for part in parts)
        return [count(part, cache) for part in parts]

    found = update_totals(
        cache, labels, classes, limit, count_all, lambda items: [merge(i, cache) for i in items]
    )
    table = by_class(with_tokens(cache.tokens, labels), classes).with_columns(fold=0)
    sizes = {"folds": 1, "n_classes": len(classes), "limit": limit}
    for view, expected in count_sample(table, VIEWS, ("了", "的"), **sizes, spell=True).items():
        totals = found[view]
        assert np.array_equal(totals.vocabulary.cells, expected.vocabulary.cells)
        assert np.array_equal(totals.vocabulary.class_sizes, expected.vocabulary.class_sizes)
        assert totals.vocabulary.min_df == expected.vocabulary.min_df
        assert totals.unseen_share == expected.unseen_share
        assert totals.spellings.to_list() == expected.spellings.to_list()
    return sum(counted)


def runs(cache):
    return {path.name: path.read_bytes() for path in cache.folder.glob("word1/runs/*")}


def test_a_night_counts_what_is_new_and_leaves_the_old_run_as_it_is(cache, labels):
    assert night(cache, labels.head(100)) == 100
    before = runs(cache)
    assert night(cache, labels.head(105)) == 5
    assert before.items() < runs(cache).items()
    assert night(cache, labels.head(105)) == 0


def test_small_runs_are_joined_as_they_gather(cache, labels):
    for size in range(100, 124, 2):
        night(cache, labels.head(size))
    assert len(runs(cache)) <= 5


@pytest.mark.parametrize("limit", [400, 100_000])
def test_any_history_of_labels_gives_the_counts_of_its_end(cache, labels, limit):
    generator, given = random.Random(limit), {}
    for step in range(8):
        for row in generator.sample(range(200), 60 if step < 2 else 8):
            given[row] = generator.choice(["b", "c", "d", None, *["a"] * (step == 3)])
        if step == 5:
            given = {row: label for row, label in given.items() if label != "a"}
        column = pl.Series([given.get(row) for row in range(200)])
        night(cache, labels.with_columns(label=column).drop_nulls("label"), limit)


def test_a_relabelled_article_is_subtracted_and_added(cache, labels):
    night(cache, labels)
    changed = pl.when(pl.int_range(pl.len()) < 3).then(pl.lit("a")).otherwise("label")
    assert night(cache, labels.with_columns(label=changed)) == 6


def test_the_vocabulary_follows_its_limit_both_ways(cache, labels):
    assert [night(cache, labels, limit) for limit in (400, 50, 900)] == [200, 0, 200]


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 3] ^= 0x10
    path.write_bytes(data)


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("harm", [flip, truncate, lambda path: path.unlink()])
def test_damage_to_any_file_heals(cache, labels, harm):
    night(cache, labels.head(40))
    kinds = ("?" * 16 + ".parquet", "word1/runs/*", "word1/*/kept.*", "*/*/spell*", "*/*/state.*")
    for size, pattern in enumerate(kinds, start=41):
        harm(min(cache.folder.glob(pattern)))
        night(cache, labels.head(size))

    shard = labels["shard"][0]
    whole = cache.tokens.load(shard)
    harm(cache.tokens.file(shard))
    assert shard_tokens(cache.tokens, shard, whole.columns).equals(whole)
    assert cache.tokens.load(shard) is not None


def test_a_kept_sample_spares_the_next_night_the_shards(cache, labels, monkeypatch):
    first = with_tokens(cache.tokens, labels.head(50), keep=True)
    monkeypatch.delattr("newsbayes.workspace.cache.segment.shard_tokens")
    assert with_tokens(cache.tokens, labels.head(40), keep=True).equals(first.head(40))


def test_kept_sketches_spare_the_next_night_the_shards(cache, labels, monkeypatch):
    rows = labels.drop("chars", "sketch")
    with_copies(cache.tokens, rows.head(150))
    assert with_copies(cache.tokens, rows.tail(190))[0].equals(
        labels.tail(190).select(*rows.columns, "chars", "sketch")
    )
    flip(cache.tokens.workspace.cache / "copies.npz")
    whole, _firsts = with_copies(cache.tokens, rows)
    monkeypatch.delattr("newsbayes.workspace.cache.segment.shard_tokens")
    assert with_copies(cache.tokens, rows.head(40))[0].equals(whole.head(40))


def test_forgetting_a_shard_leaves_only_the_tokens_of_the_others(cache, labels):
    night(cache, labels)
    with_tokens(cache.tokens, labels.head(50), keep=True)
    gone, *others = labels["shard"].unique()
    forget_shards(cache.tokens.workspace, [gone])
    left = {path for path in cache.tokens.workspace.cache.rglob("*") if path.is_file()}
    assert left == {cache.tokens.file(shard) for shard in others}


def test_the_caches_of_an_older_release_are_dropped(cache, labels):
    night(cache, labels)
    workspace = cache.tokens.workspace
    ours = set(workspace.cache.rglob("*"))
    for kind in ("tokens", "counts"):
        (workspace.cache / kind / "0123456789abcdef").mkdir()
        (workspace.cache / kind / "0123456789abcdef" / "spec.json").touch()
    drop_stale_tokens(workspace, [cache.tokens])
    cache.drop_others()
    assert set(workspace.cache.rglob("*")) == ours
