"""Columns, broken rows and review exports."""

import csv
import io
import json
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.reports.summaries.preview_summary import render_preview
from newsbayes.sources.preview import preview
from newsbayes.sources.reading import FileError

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
awkward = st.text("新闻体育,;|\t\"'， a1", max_size=12).map(lambda text: f"甲{text}乙")
paragraphs = st.lists(awkward, min_size=1, max_size=3).map("\n".join)
tables = st.lists(st.tuples(awkward, paragraphs, st.sampled_from(["体育", "财经"])), min_size=1)


def kinds(rows):
    return [row.reason and row.reason.partition(":")[0] for row in rows]


def test_every_role_is_found(save, read):
    text = "ID,Title,正文,类别,Link,发布时间,作者\n007,甲,乙,1.0,http://a.cn,2024年3月5日,丙\n"
    (row,) = read(save("a.csv", text))
    assert (row.position, row.source_id, row.label, row.url) == (2, "007", "1", "http://a.cn")
    assert row.published_at == datetime(2024, 3, 5)
    assert list(row.cells) == ["ID", "Title", "正文", "类别", "Link", "发布时间", "作者"]


def test_no_header_shows_the_columns_and_how_to_name_them(save, read):
    path = save("a.tsv", "1\t主队获胜\t体育\n2\t股市收涨\t财经\n")
    with pytest.raises(FileError, match=r"(?s)a\.tsv.*2 = “主队获胜”.*--columns"):
        read(path)
    for options in ({"columns": ("id", "title", "label")}, {"title_column": 2, "label_column": 3}):
        rows = read(path, **options)
        assert [(row.title, row.label) for row in rows] == [
            ("主队获胜", "体育"),
            ("股市收涨", "财经"),
        ]


def test_unusual_names_are_given_by_the_user(save, read):
    path = save("a.csv", "稿件,归口\n主队获胜,体育\n")
    (row,) = read(path, body_column="稿件", label_column="归口")
    assert (row.body, row.label) == ("主队获胜", "体育")
    with pytest.raises(FileError, match=r"(?s)no column '部门'.*归口.*--label-column"):
        read(path, body_column="稿件", label_column="部门")


@pytest.mark.parametrize("other", ["text", "content"])
def test_two_candidates_are_not_guessed_between(other, save, read):
    path = save("a.csv", f"content,{other}\n主队获胜,股市收涨\n")
    with pytest.raises(FileError, match=r"(?s)could be.*--body-column"):
        read(path)
    assert read(path, body_column="2")[0].body == "股市收涨"


def test_an_empty_candidate_and_a_summary_do_not_compete(save, read):
    (row,) = read(save("a.csv", "headline,summary,content,title\n甲,乙,丙,\n"))
    assert (row.title, row.body) == ("甲", "丙")


def test_values_that_look_like_names_are_not_a_header(save, read):
    rows = read(save("a.csv", "text,备注\n主队获胜,无\n股市收涨,无\n正文,分类\n"))
    assert [row.body for row in rows] == ["主队获胜", "股市收涨", "正文"]


def test_a_key_may_first_appear_late(save, read):
    records = [{"title": "主队获胜"}] * 3000 + [{"title": "股市收涨", "field": "财经"}]
    rows = read(save("a.jsonl", "\n".join(map(json.dumps, records))), label_column="field")
    assert [row.label for row in rows] == [None] * 3000 + ["财经"]


def test_half_an_emoji_is_dropped(save, read):
    (row,) = read(save("a.jsonl", '{"title": "获胜\\ud83d", "note": "\\ud83d\\ude00\\ud83d"}\n'))
    assert row.cells == {"title": "获胜", "note": "😀"}


def test_rejected_rows_keep_their_line_and_the_rest_go_on(save, read):
    garbage = "主队在加时赛中险胜对手".encode().decode("latin-1")
    text = (
        f"text,label\n,体育\n！？…,体育\n{garbage},体育\n{'长' * 51},体育\n"
        "多,出,一格\ntext,label\n\n少一格\n主队获胜,体育\n被截"
    )
    rows = read(save("a.csv", text), Limits(article_chars=50))
    assert list(zip([row.position for row in rows], kinds(rows), strict=True)) == [
        (2, "empty"),
        (3, "nothing but punctuation"),
        (4, "garbage"),
        (5, "too long"),
        (6, "broken"),
        (7, "repeats the header"),
        (9, "broken"),
        (10, None),
        (11, "broken"),
    ]


@pytest.mark.parametrize(
    ("cell", "title"),
    [
        ('"未闭合的引号', '"未闭合的引号'),
        ('"宽松"政策', '"宽松"政策'),
        ('"他说"好"啊,就走了"', '他说"好"啊,就走了'),
    ],
)
@pytest.mark.parametrize("next_cell", ["股市收涨", '"股市收涨"'])
def test_a_stray_quote_swallows_no_row(cell, title, next_cell, save, read):
    rows = read(save("a.csv", f"title,label\n{cell},体育\n{next_cell},财经\n联赛开幕,体育\n"))
    assert [row.title for row in rows[1:]] == ["股市收涨", "联赛开幕"]
    assert rows[0].title == title


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'label,text\n体育,主队获胜\n财经,"第一段\n第二段'.encode()),
        ("a.csv", "label,text\n体育,主队获胜\n财经,股市收涨".encode()[:-1]),
        ("a.csv", "label,text\n体育,主队获胜\n财经,股市收涨".encode("utf-16")[:-1]),
        ("a.txt", "体育\t主队获胜\n财经\t股市今日收涨".encode("gbk")[:-1]),
        ("a.jsonl", '{"text": "主队获胜"}\n{"text": "股市'.encode()),
        ("a.json", '[\n{"text": "主队获胜"},\n{"text": "股市'.encode()),
        ("a.dat", "<doc>\n<content>主队获胜</content>\n</doc>\n<doc>\n<content>股市".encode()),
    ],
)
def test_a_cut_off_last_row_is_rejected(name, content, save, read):
    first, last = read(save(name, content))
    assert first.body == "主队获胜"
    assert "ends in the middle" in last.reason


def test_a_review_export_gives_corrections_only(save, read):
    text = (
        "article_id,title,label,predicted,corrected_label\n"
        "a1,！！,旧,体育,财经\na2,主队获胜,旧,体育,\n"
    )
    rows = read(save("review.csv", text), label_column="field", label_from="file")
    assert [(row.reviewed_id, row.label, row.reason) for row in rows] == [
        ("a1", "财经", None),
        ("a2", None, None),
    ]


def test_predictions_never_become_labels(save, read):
    path = save(
        "a.csv", "text,article_id,predicted,runner_up,model_version\n获胜,a1,体育,财经,v1\n"
    )
    assert [(row.label, row.source_id) for row in read(path)] == [(None, None)]
    with pytest.raises(FileError, match="a column named label"):
        read(path, label_column="predicted")
    checked = save("b.csv", "text,article_id,predicted,model_version,label\n获胜,a1,财经,v1,体育\n")
    assert [(row.label, row.reviewed_id) for row in read(checked)] == [("体育", None)]


def test_preview_shows_the_roles_or_the_error(save):
    path = save("a.csv", "标题,作者,类别\n主队\x1b[2J获胜,丙,体育\n", "gbk")
    shown = preview(SourceFile(path), ReadOptions(), Limits())
    assert (shown.format, shown.encoding) == ("CSV", "gb18030")
    assert (shown.roles, shown.unused_columns) == ({"title": "标题", "label": "类别"}, ["作者"])
    assert "label: 体育" in render_preview(shown)
    assert "\x1b" not in render_preview(shown)
    assert ".pdf" in preview(SourceFile(save("a.pdf", "%PDF")), ReadOptions(), Limits()).error


def as_csv(table, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("title", "body", "label"), *table])
    return text.getvalue()


@seeded
@given(tables, st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gbk"]))
def test_awkward_tables_read_back(tmp_path_factory, read, table, separator, encoding):
    path = tmp_path_factory.getbasetemp() / "awkward.csv"
    path.write_bytes(as_csv(table, separator).encode(encoding))
    assert [(row.title, row.body, row.label) for row in read(path)] == table


@seeded
@given(tables, st.data())
def test_cutting_a_table_keeps_the_rows_before_the_cut(tmp_path_factory, read, table, data):
    whole = data.draw(st.integers(0, len(table) - 1))
    start, end = (len(as_csv(table[:count], ",")) for count in (whole, whole + 1))
    path = tmp_path_factory.getbasetemp() / "cut.csv"
    path.write_bytes(as_csv(table, ",")[: data.draw(st.integers(start + 1, end - 5))].encode())
    rows = read(path)
    assert [(row.title, row.body, row.label) for row in rows[:whole]] == table[:whole]
    assert len(rows) > whole
    assert all(row.label is None for row in rows[whole:])


@seeded
@given(tables, st.data())
def test_a_damaged_line_costs_only_its_own_row(tmp_path_factory, read, table, data):
    lines = [json.dumps({"title": title, "body": body}) for title, body, _ in [*table, table[0]]]
    index = data.draw(st.integers(0, len(lines) - 1))
    lines[index] = lines[index][: data.draw(st.integers(2, len(lines[index]) - 1))]
    path = tmp_path_factory.getbasetemp() / "damaged.jsonl"
    path.write_text("\n".join(lines) + "\n")
    assert kinds(read(path)) == ["broken" if n == index else None for n in range(len(lines))]
