"""Files from public crawler projects, where they are at hand."""

import json

import pytest

from newsbayes.sources.reading import FileError


@pytest.mark.parametrize(
    ("name", "options", "count", "classes"),
    [
        ("folder_per_class", {}, 132, 9),
        ("file_per_class", {}, 600, 0),
        ("file_per_class", {"label_from": "file"}, 600, 4),
        ("news_sohusite_xml.smarty.dat", {}, 200, 0),
        ("news_tensite_xml.smarty.dat", {}, 200, 0),
        ("头条新闻.json", {}, 863, 0),
    ],
)
def test_rows_and_classes(name, options, count, classes, real_data, read):
    rows = read(real_data / "inputs" / name, **options)
    assert len(rows) == count
    assert len({row.label for row in rows} - {None}) == classes
    assert all(row.reason is None or row.reason.startswith(("empty", "nothing")) for row in rows)


def test_a_named_label_column(real_data, read, notices):
    path = real_data / "inputs/头条新闻.json"
    assert [notice.column for notice in notices(path)] == ["field"]
    assert all(row.label for row in read(path, label_column="field"))


def test_scrapy_items(real_data, read):
    rows = read(real_data / "inputs/scrapy_items.txt")
    assert len(rows) == 100
    assert all(row.title and row.url and row.published_at for row in rows)


def test_half_broken_crawl(real_data, read):
    rows = read(real_data / "inputs/half_broken_crawl")
    kept = [row for row in rows if row.reason is None]
    assert (len(rows), len(kept), sum(bool(row.body) for row in kept)) == (17, 9, 4)
    assert not any("[" in row.title for row in kept)


@pytest.mark.parametrize(
    ("name", "columns", "count"),
    [("no_header_gbk.tsv", "id,url,title,label,listing", 286), ("no_header.xlsx", "title", 8)],
)
def test_no_header(name, columns, count, real_data, read):
    with pytest.raises(FileError, match="--columns"):
        read(real_data / "inputs" / name)
    rows = read(real_data / "inputs" / name, columns=columns.split(","))
    assert [row.reason for row in rows] == [None] * count


def test_pages(real_data, read):
    rows = read(real_data / "inputs/pages")
    assert len(rows) == 3
    assert all(row.title and "_" not in row.title and len(row.body) > 100 for row in rows)
    assert not any(word in row.body for row in rows for word in ("首页", "登录", "【 体育 】", "©"))


@pytest.mark.parametrize("corpus", ["sogou", "thucnews_titles"])
def test_real_news_is_not_garbage(corpus, real_data, read):
    assert not any(row.reason for row in read(real_data / "corpora" / corpus / "test.parquet"))


def test_clean_files_give_no_notice(real_data, notices):
    names = ["folder_per_class", "file_per_class", "scrapy_items.txt", "pages"]
    names += ["half_broken_crawl", "news_sohusite_xml.smarty.dat", "news_tensite_xml.smarty.dat"]
    assert [notice for name in names for notice in notices(real_data / "inputs" / name)] == []


@pytest.mark.parametrize(
    ("name", "options", "count", "classes"),
    [
        ("class-list", {}, 4, 2),
        ("site-folder", {"label_from": "none"}, 2, 0),
        ("segmented-lines.txt", {"columns": ["body"]}, 200, 0),
        ("label-space.txt", {}, 6, 3),
        ("body-under-other-name.xlsx", {"body_column": "essay"}, 6, 0),
        ("weighted-category.json", {}, 6, 3),
        ("label-studio.json", {}, 6, 3),
        ("feed.xml", {}, 6, 3),
        ("news.sqlite3", {}, 6, 3),
        ("corpus.tar.gz", {}, 6, 3),
    ],
)
def test_easily_misread_tables(name, options, count, classes, real_data, read, notices):
    path = real_data / "inputs/misread" / name
    rows = read(path, **options)
    assert [row.reason for row in rows] == [None] * count
    assert len({row.label for row in rows} - {None}) == classes
    for option in options:
        assert [notice.flag for notice in notices(path)] == [f"--{option.replace('_', '-')}"]


@pytest.mark.parametrize(
    "name",
    [
        "page-border-style.html",
        "page-site-name-as-title.html",
        "declared-big5.html",
        "doc-title-body.xml",
    ],
)
def test_easily_misread_articles(name, real_data, read):
    (row,) = read(real_data / "inputs/misread" / name)
    assert row.title.startswith("青川首") and row.body.startswith("青川市昨天")
    assert "本站" not in row.body


def test_dumps_and_exports_give_their_right_result(real_data, read):
    folder = real_data / "inputs/misread-2"
    for name, right in json.loads((folder / "expected.json").read_text("utf-8")).items():
        columns = ["id", "body", *"abcd"] if name == "header-one-short.csv" else None
        rows = read(folder / name, columns=columns)
        assert [row.reason for row in rows] == [None] * right["rows"], name
        assert (rows[0].title, rows[0].label) == (right["title"], right["label"]), name
        assert rows[0].body.startswith(right["body_starts"]), name
        assert not any("\\" in row.body for row in rows), name
        labels = [row.label for row in rows]
        assert labels == right.get("labels", labels), name
        if "the date may be empty" not in right.get("also_right", ""):
            assert str(rows[0].published_at) == str(right["date"]), name
    (page,) = read(folder / "page-overflow-hidden.html")
    assert page.body.startswith("青川市昨天") and "声明" not in page.body
    assert len(read(folder / "class-txt")) == 6
