"""Nested JSON, and records that come from no file."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import polars as pl
import pytest

from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.sources.reading import FileError, read_records, read_rows
from newsbayes.text.json_text import cells_json

NEWS = [("主队获胜", "体育"), ("股市收涨", "财经")]
HITS = [
    {"_id": str(n), "_source": {"bt": title, "meta": {"lm": label}}, "highlight": {"title": ["获"]}}
    for n, (title, label) in enumerate(NEWS)
]
PATHS = {"title_column": "_source.bt", "label_column": "_source.meta.lm"}


def news(rows):
    return [(row.title or row.body, row.label) for row in rows]


def task(text, imported, *annotated):
    annotations = [
        {"result": [{"value": {"choices": [label]}}], "was_cancelled": label == "跳过"}
        for label in annotated
    ]
    guess = [{"result": [{"value": {"choices": ["军事"], "text": "获胜"}}]}]
    data = {"text": text, "category": imported}
    return {"id": 1, "annotations": annotations, "predictions": guess, "data": data}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("array.json", json.dumps(HITS)),
        ("reply.json", json.dumps({"took": 3, "hits": {"total": {"value": 2}, "hits": HITS}})),
        ("dump.jsonl", "\n".join(map(json.dumps, HITS))),
    ],
)
def test_a_path_names_a_field_and_the_row_keeps_its_objects(name, text, save, read):
    rows = read(save(name, text), **PATHS)
    assert news(rows) == NEWS
    assert [(row.source_id, row.cells) for row in rows] == [("0", HITS[0]), ("1", HITS[1])]


def test_a_path_may_start_at_the_top_of_a_reply(save, read):
    path = save("a.json", json.dumps({"hits": {"hits": HITS}}))
    assert news(read(path, **{key: f"hits.hits.{name}" for key, name in PATHS.items()})) == NEWS


def test_a_path_reaches_into_parquet_and_into_json_in_a_cell(read, tmp_path):
    frame = pl.DataFrame(HITS).drop("highlight")
    frame.write_parquet(tmp_path / "a.parquet")
    frame.with_columns(pl.col("_source").struct.json_encode()).write_csv(tmp_path / "b.csv")
    assert news(read(tmp_path, **PATHS)) == NEWS * 2


def test_a_list_on_a_path_gives_all_its_items_or_one(save, read):
    record = {"title": "获胜", "parts": [{"p": "甲"}, {"p": "乙"}], "tags": ["足球", "体育"]}
    (row,) = read(save("a.json", json.dumps(record)), body_column="parts.p", label_column="tags.1")
    assert (row.body, row.label) == ("甲\n乙", "体育")


def test_a_wrong_path_is_refused_and_the_paths_are_shown(save, read):
    path = save("a.json", json.dumps(HITS))
    with pytest.raises(FileError, match=r"_source\.bt = “主队获胜”"):
        read(path)
    with pytest.raises(FileError, match=r"no column '_source\.lm'.*_source\.meta\.lm = “体育”"):
        read(path, **PATHS | {"label_column": "_source.lm"})


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_an_annotation_beats_an_imported_field(name, save, read, notices):
    tasks = [task("主队获胜", "财经", "跳过", "体育", "体育"), task("股市收涨", "财经")]
    text = json.dumps(tasks) if name == "a.json" else "\n".join(map(json.dumps, tasks))
    rows = read(path := save(name, text))
    assert news(rows) == NEWS and [row.cells for row in rows] == tasks
    assert notices(path) == []
    assert read(path, label_column="data.category")[0].label == "财经"


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        ({"体育": 1}, "体育"),
        ("{'体育': 1}", "体育"),
        ({"体育": "1"}, "体育"),
        ("R&amp;D", "R&D"),
        ({"体育": True, "财经": False}, "体育"),
        ({"label": "体育", "score": 0.9}, "体育"),
        ({"cid": 3, "cname": "体育"}, "体育"),
        ({"id": 3}, "3"),
        ({"$numberInt": "3"}, "3"),
        ([[0, 2, "ORG"]], None),
    ],
)
def test_labels_in_objects(cell, label, save, read):
    assert news(read(save("a.json", json.dumps([{"text": "获胜", "label": cell}])))) == [
        ("获胜", label)
    ]


def test_records_are_read_as_a_file_is():
    when = datetime(2024, 3, 5, tzinfo=UTC)
    records = [{"id": Decimal(7), "标题": "主队获胜", "time": when, "score": float("nan")}]
    (row,) = read_records(iter(records), ReadOptions(), Limits(), name="db")
    assert (row.source_id, row.title, row.published_at) == (
        "7",
        "主队获胜",
        datetime(2024, 3, 5, 8),
    )
    assert json.loads(cells_json(row.cells)) == records[0] | {
        "id": "7",
        "time": str(when),
        "score": None,
    }
    with pytest.raises(FileError, match=r"^db: There is no column 'kind'"):
        list(read_records(records, ReadOptions(label_column="kind"), Limits(), name="db"))


def test_the_records_own_error_passes_through():
    def records():
        yield {"title": "主队获胜"}
        raise ConnectionError

    with pytest.raises(ConnectionError):
        list(read_records(records(), ReadOptions(), Limits(), name="db"))


def test_a_fetched_file_goes_by_its_address(save):
    file = SourceFile(save("tmp1", "title\n主队获胜\n"), name="s3://news/体育.csv")
    assert news(read_rows(file, ReadOptions(label_from="file"), Limits())) == NEWS[:1]
    with pytest.raises(FileError, match=r"^s3://news/体育\.csv: "):
        list(read_rows(file, ReadOptions(label_column="kind"), Limits()))
