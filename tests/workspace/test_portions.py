"""However the reading is divided, the store gets the same rows in the same order."""

import csv
import pickle

import polars as pl
import pytest
from support import configure, invented, snapshot, train, write_jsonl
from workspace.desk import Desk

from newsbayes import UserError
from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake import portions
from newsbayes.intake.ingest import ingest
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import TABLES


@pytest.fixture(autouse=True)
def _small_portions(monkeypatch):
    monkeypatch.setattr(portions, "_LEAST_BYTES", 1)


def news(count, seed=0):
    """With cells of several lines, rejected rows, copies, and dates that give a notice."""
    rows = [
        {**row, "id": n, "body": row["body"].replace("，", '\n"', n % 3), "date": "2024-03-05"}
        for n, row in enumerate(invented(count, seed))
    ]
    for row in rows[7::31]:
        row.update(body="", date="某一天")
    return rows + rows[:5]


def write_csv(path, rows):
    with path.open("w", encoding="gb18030", newline="") as stream:
        (writer := csv.DictWriter(stream, rows[0])).writeheader()
        writer.writerows(rows)
    return path


def stored(folder, paths, read_all=None):
    desk = Desk.at(folder)
    configure(desk.workspace.root, "workers = 3\n[storage]\nshard_chars = 5000")
    result = ingest(desk.workspace, paths, desk.settings, ReadOptions(), read_all=read_all)
    manifest = desk.workspace.manifest()
    parts = (tables.stored(desk.workspace, manifest, table) for table in TABLES)
    rows = [
        part.select(pl.exclude("^(ingested|recorded|rejected)_at$")).collect() for part in parts
    ]
    return result, manifest.articles, [part.rows() for part in rows]


def elsewhere(names):
    """Reads the portions last to first, as another process would get them."""

    def read_all(given, bench):
        names.extend(portion.name for portion in given)
        done = [portions.read(*pickle.loads(pickle.dumps((p, bench)))) for p in given[::-1]]
        return pickle.loads(pickle.dumps(done[::-1]))

    return read_all


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.jsonl", write_jsonl),
        ("a.csv", write_csv),
        ("a.parquet", lambda path, rows: pl.DataFrame(rows).write_parquet(path)),
    ],
)
def test_a_large_file_is_shared_out(tmp_path, name, write):
    write(tmp_path / name, news(500))
    names, paths = [], [tmp_path / name]
    divided = stored(tmp_path / "divided", paths, elsewhere(names))
    assert names == [f"{name} ({share} of 3)" for share in (1, 2, 3)]
    assert divided == stored(tmp_path / "whole", paths)
    result, shards, _rows = divided
    assert (result.rejected, result.duplicates) == (16, 5) and len(shards) > 3
    assert "16 dates" in result.notices[0].message


def test_small_files_go_together_and_a_bad_one_is_named(tmp_path):
    paths = [write_jsonl(tmp_path / f"{n:02}.jsonl", news(10, n)) for n in range(30)]
    paths[11].write_text("{not json\n")
    names = []
    divided = stored(tmp_path / "divided", paths, elsewhere(names))
    assert 3 < len(names) < 30 and names[0].startswith("00.jsonl and ")
    assert divided == stored(tmp_path / "whole", paths)
    assert [fault.file for fault in divided[0].files_failed] == [str(paths[11])]


def test_a_file_that_a_worker_does_not_see_is_read_by_the_flow(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", news(300))

    def read_all(given, bench):
        first = portions.read(given[0], bench)
        hidden = path.rename(tmp_path / "hidden")
        rest = [portions.read(portion, bench) for portion in given[1:]]
        hidden.rename(path)
        return [first, *rest]

    assert stored(tmp_path / "divided", [path], read_all) == stored(tmp_path / "whole", [path])


def test_a_refused_training_leaves_no_tokens(tmp_path):
    one_class = write_jsonl(tmp_path / "a.jsonl", invented(20, 0, labels=["体育"]))
    with pytest.raises(UserError, match="one class"):
        train(tmp_path / "w", one_class, workers=1)
    assert not snapshot(tmp_path / "w" / "cache")
