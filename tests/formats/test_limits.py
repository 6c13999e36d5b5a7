import gzip
import zipfile

import openpyxl
import polars as pl
import pytest

from newsbayes.formats.records.options import Limits
from newsbayes.sources.reading import FileError

TABLE = ("text\n" + "主队获胜\n" * 1000).encode()


@pytest.mark.parametrize(
    ("name", "content", "setting", "limit"),
    [
        ("a.csv", TABLE, "file_bytes", 1000),
        ("a.csv.gz", gzip.compress(TABLE), "unpacked_bytes", 1000),
        ("a.csv.gz.gz", gzip.compress(gzip.compress(TABLE)), "nesting", 1),
        ("a.json", b'[{"text": "news"}]', "document_bytes", 10),
    ],
    ids=["file", "unpacked", "nesting", "document"],
)
def test_a_limit_is_named_and_can_be_raised(name, content, setting, limit, save, read):
    path = save(name, content)
    with pytest.raises(FileError, match=rf"raise {setting} under \[limits\]"):
        read(path, Limits(**{setting: limit}))
    assert read(path)[0].reason is None


def test_the_members_of_a_zip_count_together(tmp_path, read):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in "abc":
            archive.writestr(f"{name}.csv.gz", gzip.compress(TABLE))
    with pytest.raises(FileError, match="unpacked_bytes"):
        read(tmp_path, Limits(unpacked_bytes=2 * len(TABLE)))


def test_repeated_texts_in_parquet_count_each_time(tmp_path, read):
    pl.DataFrame({"text": ["获胜" * 500] * 1000}).write_parquet(tmp_path / "a.parquet")
    with pytest.raises(FileError, match="unpacked_bytes"):
        read(tmp_path, Limits(unpacked_bytes=1_000_000))


def test_a_stray_cell_in_the_far_corner_is_refused_before_loading(tmp_path, read):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(FileError, match="XFD1048576"):
        read(tmp_path)


def test_deep_json_costs_its_line_or_its_document(save, read):
    deep = '{"a":' * 5000 + "1" + "}" * 5000
    rows = read(save("a.jsonl", f'{deep}\n{{"text": "获胜"}}\n'))
    assert [row.reason is None for row in rows] == [False, True]
    with pytest.raises(FileError, match="nested too deeply"):
        read(save("a.json", deep))


def test_an_endless_line_of_chinese_is_not_blamed_on_its_encoding(save, read):
    with pytest.raises(FileError, match="a line of over 32,000,000 characters"):
        read(save("a.jsonl", "主队获胜".encode() * 11_000_000))
