import io
import json
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsbayes.errors import UserError
from newsbayes.formats.records.values import text_of
from newsbayes.formats.spooling import OwnColumns, Spool
from newsbayes.formats.writing import check_output_path, flat, write_table

SUFFIXES = [".csv", ".jsonl", ".parquet", ".xlsx"]
PIECES = [*"新闻=+-@'\",\t\r\n \0😀<&", "_x000D_", "<r>", "</r>", "{=", "}", "http://a.cn", "007"]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=12))
def test_exports_read_back(tmp_path_factory, read, suffix, articles):
    cells = [{"标题": title, "正文": body, "predicted": "体育"} for title, body in articles]
    path = tmp_path_factory.getbasetemp() / f"export{suffix}"
    write_table(cells_frame(cells).with_columns(title=None, url=None), path)
    assert [(row.title, row.body, row.label) for row in read(path)] == [
        (text_of(title), text_of(body), None) for title, body in articles
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_columns_of_any_type_are_written(suffix, tmp_path, read):
    cells = [
        {"text": "获胜", "id": 10**24, "n": 1, "x": 1, "mixed": 1, "tags": ["甲"], "raw": b"a"},
        {"text": "收涨", "n": None, "x": 0.5, "mixed": "a", "tags": [], "about": {"a": 1}},
    ]
    cells[0] |= {"date": date(2024, 3, 5), "seen": datetime(2024, 3, 5, tzinfo=UTC)}
    cells[1] |= {"date": datetime(2024, 3, 5, 8, 30)}
    frame = cells_frame(cells)
    assert flat(frame).select("n", "x", "mixed").dtypes == [pl.Int64, pl.Float64, pl.String]
    write_table(frame, tmp_path / f"a{suffix}")
    first, second = read(tmp_path)
    assert (first.source_id, first.published_at) == (str(10**24), datetime(2024, 3, 5))
    assert second.published_at == datetime(2024, 3, 5, 8, 30)


def test_objects_come_back_as_they_came_in_json_lines_and_as_text_elsewhere(tmp_path):
    cells = [
        {"id": 1, "by": {"name": '甲\n"', "tags": [1, None]}, "parts": [{"p": 1}], "t": "a\nb"},
        {"id": "b", "by": None, "parts": '[{"p": 1}]', "t": None},
    ]
    frame = cells_frame(cells).with_columns(confidence=0.5)
    write_table(frame, tmp_path / "a.jsonl")
    written = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert list(written) == [row | {"confidence": 0.5} for row in cells]
    write_table(frame, tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.parquet")["parts"].to_list() == ['[{"p": 1}]'] * 2


def test_a_disk_without_room_is_named_and_leaves_nothing(tmp_path):
    script = """
import resource, sys, pathlib, polars as pl
from newsbayes.errors import UserError
from newsbayes.formats.writing import write_table
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
for name in sys.argv[1:]:
    try:
        write_table(pl.DataFrame({"n": range(1000)}), pathlib.Path(name))
    except UserError as error:
        print(error)
"""
    paths = [str(tmp_path / f"a{suffix}") for suffix in SUFFIXES]
    done = subprocess.run(
        [sys.executable, "-B", "-c", script, *paths], capture_output=True, check=True
    )
    lines = done.stdout.decode().splitlines()
    assert [line.partition(" cannot be written (File too large)")[0] for line in lines] == paths
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_takes_no_files_is_named():
    with pytest.raises(UserError, match="/proc"):
        write_table(pl.DataFrame({"n": [1]}), Path("/proc/a.csv"))


@pytest.mark.parametrize(
    ("number", "cell"),
    [
        ("7234567890123456789", "7234567890123456789"),
        ("0.1234567890123456789", "0.1234567890123456789"),
        ("1" * 45, "1" * 45),
        ("12.5000000000000000", 12.5),
    ],
)
def test_a_decimal_that_excel_would_round_is_written_as_text(number, cell, tmp_path):
    write_table(cells_frame([{"id": Decimal(number)}]), tmp_path / "a.xlsx")
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"].value == cell


def test_formulas_stay_text(tmp_path):
    frame = pl.DataFrame({"=name": ["=1+1", "{=A1}"], "score": [-1, 2]})
    write_table(frame, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == "\ufeff'=name,score\n'=1+1,-1\n{=A1},2\n".encode()
    write_table(frame, tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [cell.data_type for cell in sheet["A"]] == ["s", "s", "s"]


def test_text_longer_than_a_cell_goes_on_in_further_columns(tmp_path, read, caplog):
    bodies = ["主队获胜，😀 " * 10_000 + "完", "收涨"]
    write_table(pl.DataFrame({"text": bodies}), tmp_path / "a.xlsx")
    assert "text (continued 2)" in caplog.text
    assert [row.cells for row in read(tmp_path)] == [{"text": body} for body in bodies]


def test_a_drop_down_holds_any_number_of_classes(tmp_path, read):
    classes = [f"类别,{number}" for number in range(200)]
    frame = pl.DataFrame({"article_id": ["0012"], "title": ["获胜"], "corrected_label": [None]})
    write_table(frame, tmp_path / "a.xlsx", choices={"corrected_label": classes})
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.active.data_validations.dataValidation[0].formula1 == "choices!$A$1:$A$200"
    assert [cell.value for cell in book["choices"]["A"]] == classes
    assert book.active.freeze_panes == "A2"
    book.active["C2"] = classes[7]
    book.save(tmp_path / "a.xlsx")
    assert [(row.reviewed_id, row.label) for row in read(tmp_path)] == [("0012", classes[7])]


def test_too_many_rows_for_a_sheet_leave_the_old_file(save, tmp_path):
    path = save("a.xlsx", "old")
    with pytest.raises(UserError, match=r"\.csv or \.parquet"):
        write_table(pl.DataFrame({"n": pl.int_range(1_048_576, eager=True)}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("name", "cause"), [("a.doc", "unknown format"), ("x/a.csv", "not exist")])
def test_a_bad_output_path_is_refused(name, cause, tmp_path):
    with pytest.raises(UserError, match=cause):
        check_output_path(tmp_path / name)


def cells_frame(cells, ours=()):
    """Each row is a lot of its own, and the lots must agree on their columns and types."""
    own = OwnColumns(Spool(io.BytesIO()))
    for row in cells:
        own.append([row])
    return pl.concat(own.tables(ours))


def test_rare_columns_past_the_limit_share_one_and_lose_no_value(tmp_path):
    usual = [
        {"id": n, "other_columns": "theirs", **({"by": "王"} if n < 3 else {})} for n in range(9)
    ]
    cells = [*usual, *({"id": n, f"key {n}": [n]} for n in range(51))]
    write_table(cells_frame(cells), tmp_path / "a.jsonl")
    written = list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines()))
    assert list(written[0]) == ["id", "input_other_columns", "by", "other_columns"]
    assert [row["other_columns"] for row in written[8:11]] == [None, {"key 0": [0]}, {"key 1": [1]}]
    assert cells_frame(cells[:-1]).width == 3 + 50


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_table_in_lots_gives_the_same_file(suffix, tmp_path, read):
    frame = cells_frame([{"title": "甲", "n": 1}, {"title": "=乙", "n": "b"}, {"title": "丙"}])
    write_table(frame, whole := tmp_path / f"whole{suffix}")
    write_table(frame.iter_slices(1), lots := tmp_path / f"lots{suffix}")
    assert [row.cells for row in read(lots)] == [row.cells for row in read(whole)] != []


def test_rows_without_cells_keep_their_count():
    assert cells_frame([{}, {}]).height == 2
