"""Files that a crawler appends to are read on from a bookmark."""

import csv
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.growing import Bookmark, Tail
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.sources.reading import FileError, read_rows

texts = st.text('新闻体育,"\n a', max_size=10).map(lambda text: f"甲{text}乙")
tables = st.lists(st.tuples(texts, st.sampled_from(["体育", "财经"])), min_size=1, max_size=8)


class Follower:
    """Appends to a file, and reads what is new as a night would."""

    def __init__(self, path, **options):
        self.path, self.options, self.bookmark = path, ReadOptions(**options), None
        path.write_bytes(b"")

    def append(self, content, is_settled=False):
        with self.path.open("ab") as stream:
            stream.write(content if isinstance(content, bytes) else content.encode())
        tail = Tail(self.bookmark, is_settled)
        rows = list(read_rows(SourceFile(self.path), self.options, Limits(), tail=tail))
        self.bookmark = tail.reached and Bookmark.model_validate_json(
            tail.reached.model_dump_json()
        )
        return rows


def as_csv(table):
    csv.writer(text := io.StringIO()).writerows([("正文", "类别"), *table])
    return text.getvalue()


def as_lines(table):
    rows = ({"content": body, "label": label} for body, label in table)
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


@pytest.mark.parametrize(("name", "write"), [("a.csv", as_csv), ("a.jsonl", as_lines)])
@settings(derandomize=True, deadline=None, max_examples=120, database=None)
@given(tables, st.sampled_from(["utf-8", "utf-8-sig", "gbk"]), st.data())
def test_a_file_read_in_any_pieces_gives_the_rows_of_the_whole(
    tmp_path_factory, read, name, write, table, encoding, data
):
    content = write(table).encode(encoding)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(content)), max_size=6)))
    file = Follower(tmp_path_factory.getbasetemp() / name)
    rows = []
    for start, end in zip([0, *cuts], [*cuts, len(content)], strict=True):
        rows += file.append(content[start:end])
    assert rows == read(file.path)
    assert len(rows) == len(table)
    assert file.bookmark.offset == len(content)


def test_a_last_line_without_an_end_counts_once_the_file_is_settled(tmp_path):
    file = Follower(tmp_path / "a.csv")
    assert [row.title for row in file.append("title\n主队获胜\n股市收涨")] == ["主队获胜"]
    assert [(row.position, row.title) for row in file.append("", True)] == [(3, "股市收涨")]
    assert [(row.position, row.title) for row in file.append("\n联赛开幕\n")] == [(4, "联赛开幕")]


def test_a_last_cell_that_goes_on_is_read_again_whole(tmp_path):
    file = Follower(tmp_path / "a.csv")
    file.append("label,title\n体育,主队", True)
    assert [(row.position, row.title) for row in file.append("获胜\n")] == [(2, "主队获胜")]


@pytest.mark.parametrize(
    ("name", "start", "rest"),
    [
        ("a.jsonl", '{"text": "获胜"}\n{"text": "股市', '收涨"}\n'),
        ("a.csv", 'id,text\n1,获胜\n2,"股市', '收涨"\n'),
    ],
)
def test_a_cut_off_row_is_rejected_and_read_when_it_is_whole(name, start, rest, tmp_path):
    file = Follower(tmp_path / name)
    cut = file.append(start, True)[-1]
    assert "ends in the middle" in cut.reason
    assert [(row.position, row.body) for row in file.append(rest)] == [(cut.position, "股市收涨")]


def test_the_encoding_is_settled_by_the_first_chinese_and_then_kept(tmp_path):
    file = Follower(tmp_path / "a.csv")
    file.append("title\nnews\n")
    assert file.append("主队获胜\n".encode("gbk"))[0].title == "主队获胜"
    assert file.append("学习\n".encode("gbk"))[0].title == "学习"  # valid UTF-8 as well


def test_new_lines_keep_the_first_readings_columns(tmp_path):
    file = Follower(tmp_path / "a.jsonl", label_column="field")
    file.append('{"content": "主队获胜", "field": "体育"}\n')
    (row,) = file.append('{"text": "广告", "content": "股市收涨"}\n')
    assert (row.position, row.body, row.label) == (2, "股市收涨", None)


def test_scrapy_appends_one_array_to_another(tmp_path):
    file = Follower(tmp_path / "a.json")
    assert len(file.append('[\n{"text": "获胜"},\n{"text": "收涨"}\n]', True)) == 2
    assert [(r.position, r.body) for r in file.append('[\n{"text": "开幕"}\n]', True)] == [
        (5, "开幕")
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "title\n获胜\n".encode("utf-16")),
        ("a.csv", gzip.compress("title\n获胜\n".encode())),
        ("a.json", json.dumps([{"title": "获胜"}], indent=1).encode()),
        ("a.txt", "主队获胜。\n".encode()),
    ],
    ids=["utf-16", "gzip", "document", "article"],
)
def test_other_forms_wait_until_they_are_settled(name, content, tmp_path):
    file = Follower(tmp_path / name)
    assert file.append(content) == []
    assert len(file.append("", True)) == 1
    assert file.bookmark is None


def test_a_wrong_header_is_told_while_the_file_still_grows(tmp_path):
    with pytest.raises(FileError, match="--columns"):
        Follower(tmp_path / "a.csv").append("稿件,归口\n主队获胜,体育\n")
