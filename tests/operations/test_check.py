import errno
import json
import random
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from newsroom import feed_table
from support import command, invented, run, snapshot, train, without_labels, write_jsonl

from newsbayes import UserError, load_model
from newsbayes.features.counts import CELL
from newsbayes.operations.check import check
from newsbayes.operations.integrity import foundations, stored_files
from newsbayes.workspace.cache.cell_streams import writing_cells
from newsbayes.workspace.folder import Workspace


@pytest.fixture(scope="module")
def used_once(trained_once, tmp_path_factory):
    root = shutil.copytree(trained_once, tmp_path_factory.mktemp("used") / "workspace")
    rows = [*without_labels(invented(30, seed=5)), {"body": ""}]
    write_jsonl(root / "inbox" / "day.jsonl", rows)
    run("score", root)
    command("review", "-w", root)
    command("feed", "--output", root.parent / "feed.csv", "-w", root)
    return root


@pytest.fixture
def root(used_once, tmp_path):
    return shutil.copytree(used_once, tmp_path / "workspace")


def truncate(root, pattern):
    path = min(root.glob(pattern))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    return path


def damaged(root, **options):
    return [damage.file for damage in check(Workspace.at(root), **options).damaged]


def test_a_sound_workspace_passes_and_stays_as_it_is(root):
    before = snapshot(root)
    status, output = command("check", "--repair", "-w", root)
    assert status == 0 and "no damage" in output
    assert snapshot(root) == before


@pytest.mark.parametrize(
    ("pattern", "is_derivable"),
    [
        ("articles/*", False),
        ("rows/*", False),
        ("labels/*", False),
        ("rejected/*", False),
        ("workspace.db", False),
        ("feed/*.parquet", False),
        ("manifest.json", True),
        ("models/*/*.weights.npy", True),
        ("models/*/model.json", True),
        ("models/*/training.parquet", True),
        ("predictions/*/*", True),
        ("cache/tokens/*/*", True),
    ],
)
def test_a_truncated_file_is_named_and_repaired_if_it_is_derivable(root, pattern, is_derivable):
    path = truncate(root, pattern)
    before = snapshot(root)
    status, output = command("check", "-w", root)
    assert status == 1 and str(path) in output and "1 damaged" in output
    assert ("check --repair" in output) == is_derivable
    assert snapshot(root) == before

    status, output = command("check", "--repair", "--json", "-w", root)
    assert (status == 0) == json.loads(output)["ok"] == is_derivable
    assert damaged(root) == ([] if is_derivable else [str(path)])
    assert is_derivable or snapshot(root) == before


def test_after_a_repair_the_nights_make_up_for_a_model_and_predictions(root):
    def predictions():
        return pl.read_parquet(root / "predictions/*/*.parquet").sort("article_id")

    version, before = load_model(root).version, predictions()
    files = [truncate(root, p) for p in ("models/*/*.idf.npy", "predictions/*/*")]
    truncate(root, "models/*/*.keys.npy")
    assert len(damaged(root)) == 3
    assert check(Workspace.at(root), repair=True).ok
    assert all(list(root.glob(f"set-aside/*/{file.relative_to(root)}")) for file in files)
    assert train(root).state == "Promoted"
    run("score", root)
    assert load_model(root).version == version
    assert predictions()["predicted"].equals(before["predicted"])


def flipped(path, bit):
    data = bytearray(path.read_bytes())
    data[bit // 8] ^= 1 << bit % 8
    path.write_bytes(data)


def test_any_changed_bit_of_a_stored_file_is_named(root):
    generator = random.Random(0)
    folders = ("articles", "rows", "labels", "rejected", "models", "predictions", "feed")
    files = [p for folder in folders for p in (root / folder).rglob("*") if p.is_file()]
    assert len(files) > 20
    for path in files:
        bits = path.stat().st_size * 8
        for bit in (generator.randrange(bits), bits - 1 - generator.randrange(min(bits, 4000))):
            flipped(path, bit)
            found = [f.path for f in stored_files(Workspace.at(root)) if not f.is_sound()]
            flipped(path, bit)
            assert found == [path]


def test_a_changed_bit_of_the_database_is_named_unless_it_changes_nothing(root):
    def contents():
        with closing(sqlite3.connect(path)) as connection:
            return list(connection.iterdump())

    path, generator = root / "workspace.db", random.Random(0)
    data, before, seen = path.read_bytes(), contents(), 0
    for place in generator.sample([n for n, byte in enumerate(data) if byte], 150):
        flipped(path, place * 8 + generator.randrange(8))
        is_named = not all(file.is_sound() for file in foundations(Workspace.at(root)))
        assert is_named or contents() == before
        seen += is_named
        path.write_bytes(data)
    assert seen > 100


@pytest.mark.parametrize(
    ("pattern", "use"),
    [
        ("labels/*", lambda root: feed_table(Workspace.at(root))),
        ("rows/*", lambda root: feed_table(Workspace.at(root))),
        ("articles/*", lambda root: feed_table(Workspace.at(root))),
        ("predictions/*/*", lambda root: feed_table(Workspace.at(root))),
        ("models/*/*.weights.npy", load_model),
    ],
)
def test_damaged_data_is_not_handed_on(root, pattern, use):
    flipped(path := min(root.glob(pattern)), path.stat().st_size * 4)
    with pytest.raises(UserError, match=f"{path.name} is missing or damaged"):
        use(root)


def test_missing_files_and_mistyped_settings_are_each_named_once(root):
    missing = [min(root.glob(pattern)) for pattern in ("labels/*", "models/*/*.npy")]
    for path in missing:
        path.unlink()
    (root / "newsbayes.toml").write_text("wrokers = 2")
    assert damaged(root) == [*map(str, missing), str(root / "newsbayes.toml")]


def test_a_folder_that_is_no_workspace_is_refused_and_not_written_to(tmp_path):
    with pytest.raises(UserError, match="not a workspace"):
        check(Workspace.at(tmp_path))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.EIO, "Input/output error")])
def test_trouble_of_the_machine_is_no_damage(root, monkeypatch, error):
    def fail(*_, **__):
        raise error

    before = snapshot(root)
    monkeypatch.setattr("newsbayes.workspace.store.digests._blocks", fail)
    with pytest.raises(type(error)):
        check(Workspace.at(root), repair=True)
    assert snapshot(root) == before


def test_a_later_format_is_no_damage(root):
    path = root / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format_version": 99}))
    before = snapshot(root)
    with pytest.raises(UserError, match="Upgrade newsbayes"):
        check(Workspace.at(root), repair=True)
    assert snapshot(root) == before


def test_cached_counts_are_read_to_their_end(root):
    cells = np.ones(40_000, CELL)
    cells["cell"] = np.arange(len(cells))
    with writing_cells(path := root / "cache" / "run.cells", ["体育"]) as file:
        file.write(cells)
    assert damaged(root) == []
    path.write_bytes(path.read_bytes()[:-1])
    assert damaged(root, repair=True) == [str(path)] and not path.exists()
