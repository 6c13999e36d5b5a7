"""The same articles give the same rows in every form. The sample texts are model-written."""

import bz2
import csv
import gzip
import io
import json
import lzma
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from datetime import datetime
from xml.sax.saxutils import escape, quoteattr

import openpyxl
import polars as pl
import pytest

from newsbayes.sources.reading import FileError

ARTICLES = [
    ("主队加时险胜", "比赛进入加时, 主队以两分取胜；教练说：打得不容易。", "体育"),
    ("联赛下周开幕", "十六支球队参赛，A&B 两组同时开打。", "体育"),
    ('"宽松"政策延续', '央行表示"保持流动性"，市场反应平稳。', "财经"),
    ("股市小幅收涨", "成交额放大，《晚报》称 a<b 的局面已经改变。", "财经"),
]
RECORDS = [dict(zip(("title", "content", "label"), row, strict=True)) for row in ARTICLES]


def delimited(separator=",", header=("title", "content", "label"), **style):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **style).writerows([header, *ARTICLES])
    return text.getvalue()


def lines(records=RECORDS, **style):
    return "".join(json.dumps(record, **style) + "\n" for record in records)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def parquet():
    pl.DataFrame(RECORDS).write_parquet(stream := io.BytesIO())
    return stream.getvalue()


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(members, mode="w", encoding="utf-8"):
    stream = io.BytesIO()
    style = {"encoding": encoding, "format": tarfile.GNU_FORMAT}
    with tarfile.open(fileobj=stream, mode=mode, **style) as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return stream.getvalue()


def database(*statements):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute('CREATE TABLE "今日 ""新闻""" (title, content, label)')
        connection.executemany('INSERT INTO "今日 ""新闻""" VALUES (?, ?, ?)', ARTICLES)
        connection.executescript(";".join(statements))
        return connection.serialize()


def with_backslashes(book):
    with zipfile.ZipFile(io.BytesIO(book)) as archive:
        return zipped({name.replace("/", "\\"): archive.read(name) for name in archive.namelist()})


def markup(item, around="{}", rows=ARTICLES, quote=escape):
    return around.format("\n".join(item.format(*map(quote, row)) for row in rows))


SHEET = [tuple(RECORDS[0]), *ARTICLES]
FORMS = {
    "rss.xml": markup(
        "<item><title>{}</title><description>{}</description><category>{}</category></item>",
        '<?xml version="1.0"?><rss version="2.0"><channel><title>快讯</title>{}</channel></rss>',
    ),
    "news.atom": markup(
        "<entry><title>{}</title><summary>提要</summary>"
        '<content>{}</content><category term="{}"/></entry>',
        '<feed xmlns="http://www.w3.org/2005/Atom"><title>快讯</title>{}</feed>',
    ),
    "scrapy.xml": markup(
        "<item><title>{}</title><content><value>{}</value></content><label>{}</label></item>",
        "<items>{}</items>",
    ),
    "docs.xml": markup("<doc><标题>{}</标题><正文><p>{}</p></正文><类别>{}</类别></doc>"),
    "docs.txt": markup("<doc><title>{}</title><body>{}</body><label>{}</label></doc>", quote=str),
    "channel.xml": markup(
        '<n:story label="{2}"><n:title>{0}</n:title><n:text><![CDATA[{1}]]></n:text></n:story>',
        '<n:site xmlns:n="urn:n"><n:title>快讯</n:title><n:stories>{}</n:stories></n:site>',
        quote=str,
    ),
    "attributes.xml": markup(
        "<row title={} body={} label={}/>", "<rows>{}</rows>", quote=quoteattr
    ),
    "mysqldump.xml": markup(
        '<row><field name="title">{}</field><field name="body">{}</field>'
        '<field name="label">{}</field></row>',
        '<resultset statement="select">{}</resultset>',
    ),
    "news.db": database('CREATE VIEW recent AS SELECT * FROM "今日 ""新闻"""'),
    "database.zip": zipped({"news.sqlite3": database()}),
    "table.tgz": tarred({"./a.csv": delimited(), "./._a.csv": "x"}, "w:gz"),
    "table.tar": tarred({"a.jsonl": lines()}),
    "table.tar.xz": tarred({"a.csv": delimited()}, "w:xz"),
    "table.csv.bz2": bz2.compress(delimited().encode()),
    "table.jsonl.xz": lzma.compress(lines().encode()),
    "backslashes.xlsx": with_backslashes(workbook(SHEET)),
    "html.xls": markup(
        "<tr><td>{}</td><td><span>{}</span></td><td>{}</td></tr>",
        '<meta charset="gb2312"><table><tr><th colspan=3>新闻汇总</th></tr>{}</table>',
        SHEET,
    ).encode("gbk"),
    "xml.xls": markup(
        "<Row>" + "<Cell><Data>{}</Data></Cell>" * 3 + "</Row>",
        '<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">'
        "<Worksheet><Table>{}</Table></Worksheet></Workbook>",
        SHEET,
    ),
    "tabs.xls": delimited("\t").encode("gbk"),
    "plain.csv": delimited(),
    "UPPER.CSV": delimited(quoting=csv.QUOTE_ALL, lineterminator="\r"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "gbk.csv": delimited(header=(" 新闻标题", "正文 ", "分类")).encode("gbk"),
    "semicolons.csv": "sep=;\n" + delimited(";", ("Ｔitle", "BODY", "Category")),
    "bars.csv": delimited("|"),
    "titled.csv": "三月新闻汇总,,\n导出时间,2024-03-05\n\n" + delimited(),
    "unicode.txt": delimited("\t").encode("utf-16"),
    "unquoted.tsv": "title\ttext\tlabel\n" + "\n".join(map("\t".join, ARTICLES)),
    "array.json": json.dumps(RECORDS, indent=2),
    "reply.json": json.dumps({"code": 0, "title": "要闻", "data": {"total": 4, "list": RECORDS}}),
    "status.json": json.dumps({"code": 200, "desc": "success", "newslist": RECORDS}),
    "ok.json": json.dumps({"text": "ok", "summary": {"total": 4}, "body": RECORDS}),
    "board.json": json.dumps({"data": {"title": "热榜", "stories": RECORDS}}),
    "channels.json": json.dumps([{"title": "频道", "posts": RECORDS[n : n + 2]} for n in (0, 2)]),
    "callback.txt": f"data_callback({json.dumps(RECORDS)});\n",
    "printed_list.txt": str(RECORDS),
    "escaped.csv": delimited(lineterminator="\n").encode("ascii", "backslashreplace"),
    "hits.json": json.dumps({"hits": {"hits": [{"_source": record} for record in RECORDS]}}),
    "by_id.json": json.dumps(dict(enumerate(RECORDS))),
    "columns.json": json.dumps({k: dict(enumerate(r[k] for r in RECORDS)) for k in RECORDS[0]}),
    "split.json": json.dumps({"columns": [*RECORDS[0]], "data": ARTICLES}),
    "page.json": json.dumps({"content": RECORDS, "size": 4}),
    "scrapy.json": "[\n{},\n{}\n][\n{},\n{}\n]".format(*map(json.dumps, RECORDS)),
    "lines.jsonl": lines(),
    "lines.jl": lines(ensure_ascii=False).encode("gb18030"),
    "lines.txt": lines(),
    "printed.txt": "".join(f"{record}\n" for record in RECORDS),
    "replies.jsonl": lines([{"data": RECORDS[:2]}, {"data": RECORDS[2:]}]),
    "lists.jsonl": lines([{key: [value] for key, value in row.items()} for row in RECORDS]),
    "marked_up.jsonl": lines(
        [
            row | {"content": f"<p>&nbsp;{row['content'].replace('&', '&amp;')}</p>"}
            for row in RECORDS
        ]
    ),
    "book.xlsx": workbook(
        [["新闻汇总"], [], [None, "标题", "内容", "类别"], *([None, *row] for row in ARTICLES)]
    ),
    "sheets.xlsx": workbook([[*RECORDS[0]], *ARTICLES[:2]], [[*RECORDS[0]], *ARTICLES[2:]]),
    "table.parquet": parquet(),
    "table.csv.gz": gzip.compress(delimited().encode("gbk")),
    "table.zip": zipped({"a.parquet": parquet(), "__MACOSX/._a.parquet": "x"}),
    "nested.zip": zipped({"a.zip": zipped({"a.jsonl.gz": gzip.compress(lines().encode())})}),
}
BODY_FORMS = {
    "cnews.txt": "{label}\t{content}\n",
    "thucnews.txt": "{content}\t{label}\r\n",
    "fasttext.train": "__label__{label} {content}\n",
    "fasttext.txt": "{content}\t__label__{label}\n",
}
BODIES = [("", body, label) for _, body, label in ARTICLES]


def articles(rows):
    assert [row.reason for row in rows] == [None] * len(rows)
    return [(row.title, row.body, row.label) for row in rows]


@pytest.mark.parametrize("name", FORMS)
def test_tables(name, save, read):
    assert articles(read(save(name, FORMS[name]))) == ARTICLES


@pytest.mark.parametrize("name", BODY_FORMS)
def test_labelled_lines(name, save, read):
    text = "".join(BODY_FORMS[name].format(**record) for record in RECORDS)
    assert articles(read(save(name, text))) == BODIES


def test_a_folder_a_class(save, read, tmp_path):
    for number, (_, body, label) in enumerate(ARTICLES):
        save(f"{label}/{number}.TXT", f"\r\n\u3000\u3000{body}\0\r\n", "gbk")
    assert articles(read(tmp_path)) == BODIES


def test_a_zipped_folder_a_class_with_gbk_names(save, read):
    stand_ins = {"体育": "AAAA", "财经": "BBBB"}
    data = zipped({f"{stand_ins[a[2]]}/{n}.txt": a[1] for n, a in enumerate(ARTICLES)})
    for label, stand_in in stand_ins.items():
        data = data.replace(stand_in.encode() + b"/", label.encode("gbk") + b"/")
    rows = read(save("corpus.zip", data))
    assert articles(rows) == BODIES
    assert rows[0].member == "体育/0.txt"


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_tarred_folder_a_class(encoding, save, read):
    members = {f"语料库/{a[2]}/{number}.txt": a[1] for number, a in enumerate(ARTICLES)}
    assert articles(read(save("a.tar.gz", tarred(members, "w:gz", encoding)))) == BODIES


def test_a_databases_other_tables_are_told(save, read, notices):
    path = save("a.db", database("CREATE TABLE seen (hash)", "INSERT INTO seen VALUES (1)"))
    assert articles(read(path)) == ARTICLES
    assert ["left out: seen" in notice.message for notice in notices(path)] == [True]


def test_a_database_in_use_gives_what_was_committed(read, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None)) as crawler:
        crawler.executescript("PRAGMA journal_mode = wal; CREATE TABLE news (title)")
        crawler.executescript(
            "INSERT INTO news VALUES ('获胜'); BEGIN; INSERT INTO news VALUES ('收涨')"
        )
        assert [row.title for row in read(tmp_path)] == ["获胜"]


def test_a_feed_gives_ids_links_and_times(save, read):
    item = (
        "<guid isPermaLink='false'>7</guid><title>A&B 获胜</title><link>http://a.cn/1</link>"
        "<pubDate>Tue, 05 Mar 2024 08:30:00 CST</pubDate>"
    )
    (row,) = read(save("a.rss", f"<rss><channel><item>{item}</item></channel></rss>"))
    assert (row.source_id, row.title, row.url) == ("7", "A&B 获胜", "http://a.cn/1")
    assert row.published_at == datetime(2024, 3, 5, 8, 30)


@pytest.mark.parametrize("name", ["rss.xml", "scrapy.xml"])
def test_cut_off_xml_is_refused(name, save, read):
    with pytest.raises(FileError, match="not valid at line 4"):
        read(save(name, FORMS[name][:-40]))


def test_xml_cannot_bring_in_another_file(save, read):
    other = save("other.txt", "机密").as_uri()
    text = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{other}">]><a><title>获胜&e;</title></a>'
    with pytest.raises(FileError, match="not valid"):
        read(save("a.xml", text))


def test_spanning_cells_of_an_html_table(save, read):
    rows = "<tr><td rowspan=2>体育<td>主队<br>获胜<tr><td>联赛开幕<tr><td><td>股市收涨"
    found = read(save("a.xls", f"<table><tr><th>类别<th>标题{rows}</table>"))
    assert [(row.position, row.title, row.label) for row in found] == [
        (2, "主队\n获胜", "体育"),
        (3, "联赛开幕", "体育"),
        (4, "股市收涨", None),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", '\n汇总\ntitle,label\n"主队\n\n获胜",体育\n\n股市收涨,财经\n'),
        ("a.csv", 'sep=;\n\n"新闻\n汇总"\ntitle;label\n"主队\n获胜";体育\n\n股市收涨;财经\n'),
        ("a.xlsx", workbook([[], ["汇总"], ["title", "id"], ["主队\n获胜"], [], ["股市收涨"]])),
    ],
    ids=["csv", "sep", "xlsx"],
)
def test_a_position_is_the_row_that_a_spreadsheet_shows(name, content, save, read):
    assert [row.position for row in read(save(name, content)) if not row.reason] == [4, 6]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize(
    "text", ["体育", "你好", "学习", "联通", "小说", "股市收涨", "鑫", "5G 时代"]
)
def test_a_few_words_are_never_taken_for_the_other_encoding(text, encoding, save, read):
    (row,) = read(path := save("a.txt", text, encoding))
    assert row.body == text if row.reason is None else "--encoding" in row.reason
    assert encoding == "gbk" or row.reason is None
    assert read(path, encoding=encoding)[0].body == text


def test_the_folder_that_was_zipped_is_no_label(save, read):
    assert read(save("a.zip", zipped({"周报/1.txt": "主队获胜。"})))[0].label is None


@pytest.mark.parametrize("suffix", [".txt", ".tsv"])
def test_a_file_a_class(suffix, save, read, tmp_path):
    for label in ("体育", "财经"):
        bodies = [body for _, body, its_label in ARTICLES if its_label == label]
        save(label + suffix, "\n".join(["text"] * (suffix == ".tsv") + bodies))
    assert articles(read(tmp_path, label_from="file")) == BODIES


def test_a_headline_a_line_when_asked(save, read):
    path = save("new.txt", "主队获胜, 球迷欢呼\n\n股市收涨\n")
    assert len(read(path)) == 1
    rows = read(path, columns=("title",))
    assert [(row.position, row.title) for row in rows] == [
        (1, "主队获胜, 球迷欢呼"),
        (3, "股市收涨"),
    ]


@pytest.mark.parametrize(("before", "after"), [("", ""), ("<doclist>\n", "</doclist>")])
def test_sogou_dump(before, after, save, read):
    docs = "".join(
        f"<doc>\n<url>http://example.com/?a=1&b=2</url>\n<docno>00{number}</docno>\n"
        f"<contenttitle>{title}</contenttitle>\n<content>{body}</content>\n</doc>\n"
        for number, (title, body, _) in enumerate(ARTICLES)
    )
    rows = read(save("news.dat", before + docs + after, "gb18030"))
    assert articles(rows) == [(title, body, None) for title, body, _ in ARTICLES]
    assert (rows[1].source_id, rows[1].url) == ("001", "http://example.com/?a=1&b=2")


@pytest.mark.parametrize("suffix", ["html", "shtml", "XHTML"])
def test_a_saved_page_loses_its_navigation(suffix, save, read, tmp_path):
    paragraphs = [body.replace("<", "&lt;") * 4 for _, body, _ in ARTICLES]
    save(
        f"体育/story.{suffix}",
        '<html><head><meta charset="gb2312"><title>主队加时险胜_某某网</title></head><body>'
        '<nav><h1><a href="/">新闻中心</a></h1></nav><article><h1>主队加时险胜</h1>'
        f"<p>{'</p><p>'.join(paragraphs)}</p></article><footer>版权所有</footer></body></html>",
    )
    save("体育/story_files/frame.html", "<html><body>广告</body></html>")
    body = "\n".join(body * 4 for _, body, _ in ARTICLES)
    assert articles(read(tmp_path)) == [("主队加时险胜", body, "体育")]


@pytest.mark.parametrize("separator", [",", ";", "_!_"])
def test_a_headerless_table_in_a_txt_is_not_taken_for_one_article(separator, save, read):
    path = save("a.txt", "".join(f"{n}{separator}主队获胜{separator}体育\n" for n in range(3)))
    with pytest.raises(FileError, match="--columns"):
        read(path)
    assert articles(read(path, columns=("id", "title", "label"))) == [("主队获胜", "", "体育")] * 3


def test_ids_before_a_tab_are_not_labels(save, read):
    with pytest.raises(FileError, match="--columns"):
        read(save("a.txt", "1\t主队加时险胜对手\n2\t股市今日小幅收涨\n3\t联赛下周正式开幕\n"))


def test_a_sheet_or_member_that_is_no_table_is_accounted_for(save, read):
    book = workbook([["填表说明"], ["每行一篇"]], [[*RECORDS[0]], *ARTICLES])
    rows = read(save("a.zip", zipped({"a.xlsx": book, "logo.png": b"\x89PNG"})))
    assert articles(rows[1:-1]) == ARTICLES
    assert [row.member for row in rows if row.reason] == ["a.xlsx/Sheet1", "logo.png"]


def test_a_label_merged_down_belongs_to_each_row(read, tmp_path):
    book = openpyxl.Workbook()
    for row in [("类别", "标题"), ("体育", "主队获胜"), (None, "联赛开幕"), (None, "股市收涨")]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    assert [row.label for row in read(tmp_path)] == ["体育", "体育", None]


def test_big5_is_refused_until_it_is_named(save, read):
    path = save("a.csv", "title\n主隊在延長賽中以兩分之差獲勝，球迷十分高興。\n", "big5")
    with pytest.raises(FileError, match="--encoding"):
        read(path)
    assert read(path, encoding="big5")[0].title.startswith("主隊在延長賽")


def test_gbk_that_starts_after_a_long_stretch_of_ascii(save, read):
    rows = read(save("a.csv", "title\n" + ("x" * 999 + "\n") * 400 + "主队获胜\n", "gbk"))
    assert rows[-1].title == "主队获胜"


@pytest.mark.parametrize("name", [n for n in FORMS if not n.startswith(("lines", "UPPER"))])
def test_damage_gives_rows_or_a_message_that_names_the_file(name, save, read):
    data = FORMS[name] if isinstance(FORMS[name], bytes) else FORMS[name].encode()
    for at in range(1, len(data), len(data) // 12):
        for damaged in (data[:at], data[:at] + b'\xff"\0' + data[at + 3 :]):
            try:
                rows = read(save(name, damaged))
            except FileError as error:
                assert name in str(error)
            else:
                assert all(row.reason or row.title or row.body for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        "&nbsp;&nbsp;主队获胜。\n&nbsp;&nbsp;球迷欢呼。\n&nbsp;&nbsp;明日再战。\n",
        "今日成交量达到1,553,975手。\n昨日成交量只有1,203,110手。\n前日成交量则为1,003,500手。\n",
        "标题\n主队获胜\n正文\n球迷欢呼。\n",
        "\t主队获胜。\n\t球迷欢呼。\n",
        "[本报讯] 主队获胜。\n",
    ],
)
def test_prose_is_not_taken_for_a_table(text, save, read):
    assert [row.reason for row in read(save("a.txt", text))] == [None]


def test_a_very_long_line_without_spaces(save, read):
    assert read(save("a.csv", "text\n" + "长" * 200_001))[0].body == "长" * 200_001


def test_json_values_without_line_ends(save, read):
    assert articles(read(save("a.jsonl", lines().replace("\n", "")))) == ARTICLES


def test_an_array_a_line_is_a_row_without_a_header(save, read):
    path = save("a.jsonl", lines(ARTICLES))
    with pytest.raises(FileError, match="No column is named"):
        read(path)
    assert articles(read(path, columns=("title", "body", "label"))) == ARTICLES


@pytest.mark.parametrize(
    ("key", "part"), [("related", "title"), ("comments", "content"), ("blocks", "text")]
)
def test_a_short_title_does_not_make_its_parts_articles(key, part, save, read):
    record = {"title": "获胜", key: [{part: body} for _, body, _ in ARTICLES]}
    assert articles(read(save("a.json", json.dumps([record])))) == [("获胜", "", None)]


def test_two_stray_quotes_do_not_join_the_rows_between_them(save, read):
    rows = [
        ("获胜", "体育"),
        ('"宽松', "财经"),
        ("开幕", "体育"),
        ('27"', "财经"),
        ("收涨", "财经"),
    ]
    text = "title,label\n" + "".join(f"{title},{label}\n" for title, label in rows)
    found = read(save("a.csv", text + '"一,二\n三",体育\n'))
    assert [(row.title, row.label) for row in found] == [*rows, ("一,二\n三", "体育")]


def test_a_second_header_is_no_article(save, read):
    rows = read(save("a.csv", delimited() + delimited(header=("标题", "正文", "类别"))))
    assert rows.pop(4).reason == "repeats the header" and articles(rows) == ARTICLES * 2
    with pytest.raises(FileError, match="Row 6 is another header"):
        read(save("b.csv", delimited() + delimited(header=("label", "title", "body"))))


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"2024-03-05\t{body}\n" for _, body, _ in ARTICLES),
        "".join(f"{body}\t2024/3/5\n" for _, body, _ in ARTICLES),
        "东港队\t30\n西山队\t28\n南湖队\t25\n",
    ],
)
def test_a_tab_does_not_invent_classes(text, save, read, tmp_path):
    save("体育/a.txt", text)
    with pytest.raises(FileError, match="--columns"):
        read(tmp_path)


def test_an_unknown_header_is_no_labelled_line(save, read):
    text = "类型\t新闻\n" + "".join(f"{label}\t{body}\n" for _, body, label in ARTICLES)
    assert articles(read(save("a.txt", text))) == [("", body, None) for _, body, _ in ARTICLES]


def test_an_article_with_a_field_a_line(save, read, tmp_path):
    text = "标题\t主队加时险胜\n来源\t晚报\n正文\t比赛进入加时。"
    save("体育/a.txt", text)
    assert articles(read(tmp_path)) == [("", text, "体育")]


def test_a_label_that_is_a_columns_name_does_not_overrule_the_given_columns(save, read):
    rows = read(save("a.csv", "1,文本,获胜\n2,体育,开幕\n"), columns=("id", "label", "title"))
    assert articles(rows) == [("获胜", "", "文本"), ("开幕", "", "体育")]


def test_a_zip_is_read_as_its_folder_would_be(save, read):
    members = {"a.csv": delimited(), "b.json": json.dumps(RECORDS)[:-30], "c.html": "<p></p>"}
    rows = read(save("a.zip", zipped({**members, "c_files/ad.txt": "广告"})))
    assert articles(rows[:4]) == ARTICLES
    assert [row.member for row in rows[4:]] == ["b.json", "c.html"]


def test_what_an_article_links_to_is_not_an_article(save, read):
    record = {"title": "获胜", "content": {"html": "<p>正文</p>"}, "data": [{"title": "配图"}]}
    assert articles(read(save("a.json", json.dumps(record)))) == [("获胜", "正文", None)]
