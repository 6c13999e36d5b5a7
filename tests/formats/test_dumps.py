"""Tables as crawlers and databases dump them. The texts are model-written."""

import json
import re
from datetime import datetime
from urllib.parse import quote

import openpyxl
import pytest

from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.growing import Tail
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.sources.reading import FileError, read_rows

TITLES = ["江北队加时赛险胜南湖队", "沪深两市午后回升收涨"]
BODIES = [
    "主队在加时赛最后一分钟投中三分，以两分优势拿下比赛。主教练赛后称赞了替补球员。",
    "沪深两市今天低开高走，券商板块午后领涨。全天成交额比上一个交易日放大两成。",
]
WHEN = datetime(2024, 3, 5, 8, 30)


def csv(header, row):
    return header + "\n" + "".join(row.format(*n) + "\n" for n in zip(TITLES, BODIES, strict=True))


def news(rows):
    assert [row.reason for row in rows] == [None] * len(rows)
    return [row.title for row in rows], [row.body for row in rows]


@pytest.mark.parametrize(
    "header", ["head,article,date_publish,date_download", "稿件标题,微博正文,首次发布于,抓取时间"]
)
def test_a_name_and_values_that_agree_give_a_role(header, save, read, notices):
    rows = read(path := save("a.csv", csv(header, f"{{}},{{}},{WHEN},2025-01-01")))
    assert (news(rows), rows[0].published_at, notices(path)) == ((TITLES, BODIES), WHEN, [])


@pytest.mark.parametrize(
    ("row", "flag"),
    [
        ("{1},{0}", "--title-column"),
        ("{1},2024-03-05", "--date-column"),
        ("{1},体育", "--label-column"),
    ],
)
def test_an_unused_column_that_looks_like_a_missing_role(row, flag, save, notices):
    (notice,) = notices(path := save("a.csv", csv("content,x", row)))
    assert (notice.column, notice.flag) == ("x", flag) and f"{flag} x" in notice.message
    assert notices(path, **{flag[2:].replace("-", "_"): "x"}) == []


def test_the_time_of_the_crawl_is_not_missed(save, notices):
    assert notices(save("a.csv", csv("content,crawl_time,uid", f"{{1}},{WHEN},1709598600"))) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", csv("微博id,微博正文,点赞数", "Ab,{1},3")),
        ("a.csv", csv("稿件,记者", "{1},小林")),
        ("a.jsonl", csv("", '{{"id": 1, "data": "{1}", "label": ["体育"]}}')),
    ],
)
def test_the_only_column_of_prose_needs_no_flag(name, text, save, read):
    assert news(read(save(name, text)))[1] == BODIES


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", csv("甲,乙", "{0},{1}")),
        ("a.csv", csv("主队获胜,体育", "{0},体育")),
        ("a.json", '{"code": 403, "msg": "您的访问过于频繁，请稍后再试。"}'),
    ],
)
def test_other_tables_without_names_are_refused(name, text, save, read):
    with pytest.raises(FileError, match="--body-column"):
        read(save(name, text))


def test_a_crawlers_fresh_file_has_no_rows(save, read):
    assert read(save("a.csv", "微博id,微博正文\n")) == []


def test_an_unknown_header_is_no_article_when_columns_go_by_number(save, read):
    rows = read(save("a.csv", csv("甲,乙", "{0},{1}")), title_column="1", body_column="2")
    assert news(rows) == (TITLES, BODIES)


def test_lines_that_start_with_a_section_need_no_flag(save, read):
    rows = read(save("a.txt", f"体育 {TITLES[0]}\n财经\u3000{TITLES[1]}\n" * 2))
    assert [(row.label, row.body) for row in rows[:2]] == [("体育", TITLES[0]), ("财经", TITLES[1])]


def test_a_trailing_comma_in_json(save, read):
    assert read(save("a.json", '[{"title": "获胜,]",},]'))[0].title == "获胜,]"


def test_a_sheet_of_remarks_beside_the_news_is_no_news(read, tmp_path):
    book = openpyxl.Workbook()
    for sheet, header in ((book.active, "正文"), (book.create_sheet(), "须知")):
        for cell in (header, *BODIES):
            sheet.append([cell])
    book.save(tmp_path / "a.xlsx")
    assert [row.body for row in read(tmp_path) if not row.reason] == BODIES


RECORDS = [{"id": 1, "title": t, "abstract": b} for t, b in zip(TITLES, BODIES, strict=True)]
QUERIES = [{"text": "今日比赛结果", "url": "/s"}, {"text": "存款利率查询", "url": "/s"}]
ACCOUNT = {"name": "江北晚报", "description": "江北晚报官方账号", "fans": 9}


@pytest.mark.parametrize(
    ("name", "values", "left_out"),
    [
        ("a.json", [[RECORDS[0], {"kind": 20, "queries": QUERIES}, RECORDS[1]]], "今日比赛结果"),
        ("a.jsonl", [RECORDS[0], {"kind": 20, "queries": QUERIES}, RECORDS[1]], "今日比赛结果"),
        ("a.json", [{"words": QUERIES, "data": RECORDS}], "今日比赛结果"),
        ("a.json", [{"data": RECORDS, "suggestions": [{"title": "比赛结果"}]}], "比赛结果"),
        ("a.json", [{"data": RECORDS, "tabs": [{"id": 1, "title": "综合"}]}], "综合"),
        ("a.json", [{"data": [ACCOUNT, *RECORDS]}], "官方账号"),
    ],
)
def test_only_a_replys_records_are_articles(name, values, left_out, save, read, notices):
    path = save(name, "\n".join(map(json.dumps, values)))
    assert news(read(path)) == (TITLES, BODIES)
    assert [left_out in notice.message for notice in notices(path)] == [True]


def test_records_with_fewer_fields_are_kept(save, read):
    reply = {"top": [{"title": TITLES[0]}], "data": [*RECORDS, {"id": 2, "abstract": "短讯"}]}
    assert len(read(save("a.json", json.dumps(reply)))) == 4


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("class.txt", "sports\nfinance\n"),
        ("labels.txt", "0\t政企\n1\t园区\n"),
        ("label.txt", "体育\n体育##国内\n"),
        ("names.txt", "体育\n财经\n科技\n"),
        ("labels.json", '["体育", "财经"]'),
        ("stopwords.txt", "的\n了\n"),
        ("README.txt", BODIES[0]),
    ],
)
def test_a_file_about_the_corpus_is_no_article(name, text, save, read, notices, tmp_path):
    save(name, text)
    save("dev.txt", csv("", "{0}\t0"))
    assert news(read(tmp_path))[1] == TITLES
    assert [name in notice.message for notice in notices(tmp_path)] == [True]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("form", ["{}", "[{}]"])
def test_printed_bytes_give_their_text(form, encoding, save, read):
    cells = (form.format(text.encode(encoding)) for text in (BODIES[0], "体育"))
    (row,) = read(save("a.tsv", "content\tlabel\n" + "\t".join(cells) + "\n"))
    assert (row.body, row.label) == (BODIES[0], "体育")


@pytest.mark.parametrize("cell", [str(BODIES[0].encode())[:90], quote(BODIES[0])])
def test_other_spelt_out_bytes_are_rejected(cell, save, read):
    (row,) = read(save("a.csv", f"content\n{cell}\n"))
    assert "b'" in row.reason


@pytest.mark.parametrize("story", [BODIES[0], ""])
def test_a_disclaimer_is_not_the_story(story, save, read):
    small_print = "【声明】以上内容只是作者的看法，本站没有核实，也不对读者的任何决定负责。" * 2
    page = (
        f'<html><body><h1>{TITLES[0]}</h1><div style="height:400px;overflow:hidden"><p>{story}'
        f'</p></div><div class="statement"><p>{small_print}</p></div></body></html>'
    )
    assert read(save("a.html", page))[0].body == story


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('"id","body","label"\n\\N,"甲\\\n乙说\\"好\\",丙\\\\丁","体育"\n', {}),
        ('\\N\t甲\\\n乙说"好",丙\\\\丁\t体育\n', {"columns": ("id", "body", "label")}),
        ('id\tbody\tlabel\nNULL\t甲\\n乙说"好",丙\\\\丁\t体育\n', {}),
    ],
    ids=["enclosed", "default", "batch"],
)
def test_mysqls_backslashes(text, options, save, read):
    (row,) = read(save("a.csv", text), **options)
    assert (row.source_id, row.body, row.label) == (None, '甲\n乙说"好",丙\\丁', "体育")


@pytest.mark.parametrize("body", ["目录是C:\\new", "结尾是\\", '他写下\\"好\\"字'])
def test_other_backslashes_are_text(body, save, read):
    quoted = body.replace('"', '""')
    assert read(save("a.csv", f'body,label\n"{quoted}",体育\n'))[0].body == body


def test_an_outfile_without_a_header_is_not_one_article(save, read):
    with pytest.raises(FileError, match="No header"):
        read(save("a.txt", csv("", "1\t{}\t甲\\\n乙\\\n{}\t体育")))


def test_backslashes_far_down_are_named(save, read):
    path = save("a.csv", "body,label\n" + '"获胜",体育\n' * 500 + '"说\\"好\\",走了",体育\n')
    assert "--escapes backslash" in read(path)[-1].reason
    assert read(path, escapes="backslash")[-1].body == '说"好",走了'


@pytest.mark.parametrize("row", ["{0},{1},网页", "7,{0},{1}"])
def test_a_header_one_name_short(row, save, read):
    with pytest.raises(FileError, match="header has 2 names, and the rows have 3") as refusal:
        read(path := save("a.csv", csv("title,body", row)))
    columns = re.search(r"--columns (\S+,\S+)", str(refusal.value))[1].split(",")
    assert news(read(path, columns=columns)) == (TITLES, BODIES)


@pytest.mark.parametrize(
    "record",
    [
        '/* 1 */\n{{\n "_id" : ObjectId("6a"),\n "title" : "{}",\n "body" : "{}",\n'
        ' "date" : ISODate("2024-03-05T00:30:00.000Z")\n}}\n',
        '{{ "_id" : ObjectId("6a"), "title" : "{}", "body" : "{}", '
        '"date" : NumberLong(1709598600) }}',
        "{{\n _id: ObjectId('6a'),\n title: '{}',\n body: '{}',\n"
        " date: ISODate('2024-03-05T00:30:00Z')\n}}",
        "{{'_id': ObjectId('6a'), 'title': '{}', 'body': '{}', 'top': None, "
        "'date': datetime.datetime(2024, 3, 5, 8, 30)}}",
        '// 1\n{{\n "_id": ObjectId("6a"),\n "title": "{}",\n "body": "{}",\n'
        ' "key": BinData(0,"AA=="), "date": ISODate("2024-03-05T08:30:00+0800")\n}},',
    ],
    ids=["robo3t", "mongo", "mongosh", "pymongo", "navicat"],
)
@pytest.mark.parametrize("name", ["a.json", "a.txt"])
def test_what_mongos_shells_print(record, name, save, read):
    rows = read(save(name, csv("", record)))
    assert (news(rows), rows[1].source_id, rows[1].published_at) == ((TITLES, BODIES), "6a", WHEN)


@pytest.mark.parametrize("before", [1, 300])
@pytest.mark.parametrize(("unclear", "clear"), [("5/3", "15/3"), ("3/5", "3/15")])
def test_a_columns_dates_share_one_order(unclear, clear, before, save, read, notices):
    path = save(
        "a.csv", "title,date\n" + f"甲,{unclear}/2024 8:30\n" * before + f"乙,{clear}/2024\n"
    )
    assert [row.published_at for row in read(path)] == [WHEN] * before + [datetime(2024, 3, 15)]
    assert notices(path) == []


def test_an_order_that_no_date_shows_can_be_stated(save, read, notices):
    (notice,) = notices(path := save("a.csv", "title,date\n甲,5/3/2024 8:30\n"))
    assert notice.flag == "--date-order" and read(path)[0].published_at is None
    assert read(path, date_order="day-first")[0].published_at == WHEN


def test_escapes_and_the_order_hold_for_what_is_appended(save):
    start = 'id,body,date\n\\N,"甲\\\n乙",15/3/2024\n'
    file, tail = SourceFile(save("a.csv", start)), Tail()
    list(read_rows(file, ReadOptions(), Limits(), tail=tail))
    save("a.csv", start + '2,"丙\\"丁",5/3/2024 8:30\n')
    (row,) = read_rows(file, ReadOptions(), Limits(), tail=Tail(tail.reached))
    assert (row.body, row.published_at) == ('丙"丁', WHEN)
