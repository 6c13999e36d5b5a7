"""Where one record ends and the next begins, and which label is whose."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime

import openpyxl
import pytest

from newsbayes import i18n
from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.dates import date_of
from newsbayes.formats.records.labels import labels_of
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.reports.summaries.preview_summary import render_preview
from newsbayes.sources.preview import preview
from newsbayes.sources.reading import FileError

NEWS = [("主队获胜", "体育"), ("股市收涨", "财经")]
BLOCKS = [
    {"type": "text", "text": "主队获胜"},
    {"type": "img", "value": "http://example.com/a.jpg"},
    {"type": "text", "text": "球迷欢呼"},
]


def texts(rows):
    return [(row.title + row.body, row.label) for row in rows]


def xml(record, around="<news>{}</news>", news=NEWS):
    return around.format("".join(record.format(*each) for each in news))


@pytest.mark.parametrize("news", [NEWS, NEWS[:1]])
@pytest.mark.parametrize("around", ["<news>{}</news>", "<a><n>2</n><b>{}</b></a>"])
@pytest.mark.parametrize(
    "record",
    [
        '<article category="{1}">{0}</article>',
        '<article category="{1}"><p>{0}</p></article>',
        '<text label="{1}">{0}</text>',
        "<article><label>{1}</label><p>{0}</p></article>",
        "<article><label>{1}</label>{0}</article>",
        '<article title="{0}" label="{1}"/>',
        '<item><text label="{1}">{0}</text></item>',
        '<category name="{1}"><item><title>{0}</title></item></category>',
        '<item><title value="{0}"/><category term="{1}" scheme="x"/></item>',
    ],
)
def test_xml_records_keep_their_labels(record, around, news, save, read):
    assert texts(read(save("a.xml", xml(record, around, news)))) == news


@pytest.mark.parametrize("name", ["article", "text"])
def test_a_series_of_unlabelled_texts(name, save, read):
    rows = read(save("a.xml", xml(f"<{name}>{{0}}</{name}>")))
    assert texts(rows) == [(text, None) for text, _ in NEWS]


def test_a_records_repeated_texts_are_its_paragraphs(save, read):
    path = save("a.xml", xml('<text class="p">{0}</text>', "<a><title>快讯</title>{}</a>"))
    assert texts(read(path)) == [("快讯主队获胜\n股市收涨", None)]


def test_articles_with_unknown_fields_need_their_flags(save, read):
    path = save("a.xml", xml("<article><bt>快讯</bt><zw>{0}</zw><label>{1}</label></article>"))
    with pytest.raises(FileError, match=r"news\.items\.zw.*\n.*--body-column"):
        read(path)
    assert texts(read(path, body_column="zw")) == NEWS
    rows = read(path, body_column="news.items.zw", label_column="news.items.label")
    assert texts(rows) == NEWS


def test_an_empty_element_is_empty_whatever_describes_it(save, read):
    fields = '<content type="html"/><category xsi:nil="true"/><id type="int"/>'
    path = save("a.xml", f'<item xmlns:xsi="urn:x"><title>获胜</title>{fields}</item>')
    (row,) = read(path)
    assert (row.title, row.body, row.label, row.source_id) == ("获胜", "", None, None)


@pytest.mark.parametrize(
    "feed",
    [
        "<rss><channel><title>快讯</title><image><title>台标</title></image></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><title>快讯</title><link title="首页"/></feed>',
    ],
)
def test_a_feed_without_entries_has_no_rows(feed, save, read):
    assert read(save("a.xml", feed)) == []


def test_other_records_under_a_root_named_feed(save, read):
    path = save("a.xml", xml("<a><title>{0}</title><label>{1}</label></a>", "<feed>{}</feed>"))
    assert texts(read(path)) == NEWS


@pytest.mark.parametrize(
    "cell",
    [
        "{体育,财经}",
        '{"体育","财经"}',
        "[体育, 财经]",
        "[体育 财经]",
        "(体育, 财经)",
        "('体育', '财经')",
        "{'体育', '财经'}",
        "['体育' '财经']",
        "[np.str_('体育'), np.str_('财经')]",
    ],
)
def test_printed_lists_of_labels(cell):
    assert labels_of(cell) == ("体育", "财经")


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("{体育}", ("体育",)),
        ("('体育',)", ("体育",)),
        ("{}", ()),
        ("[3, 1]", ("3", "1")),
        ("[0]", ("0",)),
        ("(其他)", ("(其他)",)),
        ("[国内]时政", ("[国内]时政",)),
    ],
)
def test_other_labels_in_brackets(cell, labels):
    assert labels_of(cell) == labels


@pytest.mark.parametrize(
    "label", [[0, 1, 0], [0.1, 0.9], [False, True], "[0,0,1]", "[0. 1. 0.]", "0,1,0"]
)
def test_a_vector_names_no_class(label, save, read):
    (row,) = read(save("a.json", json.dumps([{"title": "获胜", "label": label}])))
    assert row.label is None and "--label-column" in row.reason


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_a_groups_label_goes_to_its_records(name, save, read, notices):
    own = {"title": "新机发布", "category": "科技"}
    groups = [{"category": label, "items": [{"title": text}, own]} for text, label in NEWS]
    path = save(
        name, json.dumps(groups) if name == "a.json" else "\n".join(map(json.dumps, groups))
    )
    assert texts(read(path)) == [NEWS[0], ("新机发布", "科技"), NEWS[1], ("新机发布", "科技")]
    assert [(notice.kind, notice.column) for notice in notices(path)] == [
        ("group_label", "category")
    ]
    assert notices(path, label_column="category") == []


WRAPPERS = [
    lambda groups: groups,
    lambda groups: {"ok": 1, "data": groups},
    lambda groups: {"title": "要", **groups},
    lambda groups: {"title": "要", "data": groups},
]


@pytest.mark.parametrize("wrap", WRAPPERS)
@pytest.mark.parametrize("key", ["5G", "IT/科技", "news_sports", "news", "101"])
def test_a_named_list_key_is_taken_whatever_it_looks_like(wrap, key, save, read):
    records = [{"title": text, "group": "A"} for text, _ in NEWS]
    path = save("a.json", json.dumps(wrap({key: records, "财经": []})))
    assert texts(read(path, label_column="list_key")) == [(text, key) for text, _ in NEWS]


def test_a_line_with_one_list_keeps_its_key(save, read):
    lines = [json.dumps({label: [{"title": text}]}) for text, label in NEWS]
    assert texts(read(save("a.jsonl", "\n".join(lines)), label_column="list_key")) == NEWS


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_keys_that_could_be_classes_get_a_notice_and_a_flag(wrap, save, read, notices):
    groups = {label: [{"title": text}] for text, label in NEWS}
    path = save("a.json", json.dumps(wrap(groups)))
    assert texts(read(path)) == [(text, None) for text, _ in NEWS]
    [notice] = notices(path)
    assert notice.kind == "unused_group" and "--label-column list_key" in notice.message
    assert texts(rows := read(path, label_column="list_key")) == NEWS
    assert [row.cells for row in rows] == [{"title": text} for text, _ in NEWS]
    assert notices(path, label_column="list_key") == []


def test_keys_that_are_dates_or_whose_rows_have_labels_get_no_notice(save, notices):
    dated = {f"2024-03-0{day}": [{"title": text}] for day, (text, _) in enumerate(NEWS, 1)}
    labelled = {label: [{"title": text, "label": label}] for text, label in NEWS}
    assert notices(save("a.json", json.dumps(dated))) == []
    assert notices(save("b.json", json.dumps(labelled))) == []


def test_any_field_of_a_group_can_be_named_as_the_label(save, read):
    groups = [{"lm": label, "items": [{"title": text}]} for text, label in NEWS]
    assert texts(read(save("a.json", json.dumps(groups)), label_column="lm")) == NEWS


@pytest.mark.parametrize(
    "document",
    [
        [{"title": "快讯", "content": BLOCKS}],
        [{"title": "快讯", "content": json.dumps(BLOCKS, ensure_ascii=False)}],
        {"data": [{"title": "快讯", "content": BLOCKS}] * 2},
        [{"label": "体育", "story": {"title": "快讯", "content": BLOCKS}}],
    ],
)
def test_a_body_of_typed_blocks_names_the_path_to_its_text(document, save, read, notices):
    path = save("a.json", json.dumps(document))
    (notice,) = notices(path)
    assert notice.kind == "joined_fields" and "--body-column content.text" in notice.message
    row = read(path, body_column="content.text")[0]
    assert (row.title, row.body) == ("快讯", "主队获胜\n球迷欢呼")
    assert notices(path, body_column="content.text") == []


def test_an_object_that_gives_its_text_alone_needs_no_notice(save, notices):
    record = {"content": {"rendered": "主队获胜", "protected": False}}
    assert notices(save("a.json", json.dumps([record]))) == []


@pytest.mark.parametrize(
    ("cell", "hour", "minute"),
    [
        ("2024/05/14 08:05:00Z", 16, 5),
        ("2024/05/14 08:05:00+00:00", 16, 5),
        ("2024/05/14 08:05:00-05:00", 21, 5),
        ("2024/05/14 08:05+0545", 10, 20),
        ("2024/05/14 08:05-09:00", 8, 5),
        ("2024年05月14日（周二）20:05", 20, 5),
        ("2024-05-14 3:05 下午", 15, 5),
        ("2024051420", 20, 0),
    ],
)
def test_clocks_and_zones(cell, hour, minute):
    assert date_of(cell) == datetime(2024, 5, 14, hour, minute)


def test_a_users_table_of_checked_predictions_is_no_review(save, read):
    table = "id,title,predicted,confirmed,label\n1,主队获胜,财经,0,体育\n"
    assert texts(read(save("a.csv", table))) == NEWS[:1]
    path = save("b.csv", f"article_{table}")
    with pytest.raises(FileError, match="--label-column"):
        read(path)
    assert texts(read(path, label_column="label")) == NEWS[:1]


def test_a_full_text_index_does_not_repeat_its_table(tmp_path, read, notices):
    with closing(sqlite3.connect(path := tmp_path / "a.db")) as database, database:
        for kind in ("TABLE news_all", "VIRTUAL TABLE news USING fts4"):
            database.execute(f"CREATE {kind}(title, label)")
        for name in ("news_all", "news"):
            database.executemany(f"INSERT INTO {name} VALUES (?, ?)", NEWS)
    assert (texts(read(path)), notices(path)) == (NEWS, [])


@pytest.mark.parametrize("around", ["{}", "<table><tr><td>汇总<tr><td>{}</table>"])
def test_a_table_inside_a_cell_is_its_text(around, save, read):
    score = "<table><tr><td>主队<td>三分</table>"
    table = f"<table><tr><th>正文<th>类别<tr><td>{score}<td>体育<tr><td>股市收涨<td>财经</table>"
    assert texts(read(save("a.xls", around.format(table)))) == [("主队 三分", "体育"), NEWS[1]]


def test_a_sheets_blank_row_is_no_row(tmp_path, read):
    book = openpyxl.Workbook()
    for row in (("title", "label"), NEWS[0], (), NEWS[1]):
        book.active.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert [(row.position, row.reason) for row in read(path)] == [(2, None), (4, None)]


def test_a_preview_in_chinese_keeps_its_values_in_english(save):
    path = save("a.xls", "<table><tr><th>正文<th>内容<tr><td>获胜<td>获胜</table>" * 2)
    i18n.set_language("zh")
    try:
        shown = preview(SourceFile(path), ReadOptions(), Limits())
        text = render_preview(shown).removeprefix(str(path))
        missing = preview(SourceFile(path.with_name("b.csv")), ReadOptions(), Limits())
    finally:
        i18n.set_language("en")
    assert (shown.format, shown.roles) == ("workbook", {"body": "正文 or 内容"})
    assert shown.rows[1].member == "table 2"
    assert not any(letter.isascii() and letter.isalpha() for letter in text)
    assert "No such file" not in missing.error
