"""Files from public crawler projects, where they are at hand."""

import pytest

from newsbayes.ingest.reading import FileError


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


def test_a_named_label_column(real_data, read):
    assert all(row.label for row in read(real_data / "inputs/头条新闻.json", label_column="field"))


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
