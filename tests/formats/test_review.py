"""A review goes out in either language, and comes back however a person has treated it."""

import csv

import openpyxl
import polars as pl
import pytest

from newsbayes import i18n
from newsbayes.formats.review_sheet import write_review
from newsbayes.sources.reading import FileError

TABLE = pl.DataFrame(
    {
        "predicted": ["体育", "体育", "财经", "财经"],
        "confidence": [0.5, 0.6, 0.7, 0.8],
        "title": ["主队获胜", "股市收涨", "央行降息", "联赛开幕"],
        "article_id": ["a1", "a2", "a3", "a4"],
        "model_version": ["v1"] * 4,
    }
)
VERDICTS = [("a1", "体育"), ("a2", "财经"), ("a3", None), ("a4", "体育")]


@pytest.fixture
def review(tmp_path):
    """Writes a review, fills it in with any other changes to its cells, and gives its path."""

    def review(language, **cells):
        i18n.set_language(language)
        try:
            write_review(TABLE, ["体育", "财经"], path := tmp_path / "review.xlsx")
        finally:
            i18n.set_language("en")
        book = openpyxl.load_workbook(path)
        for cell, value in {"B2": "✓", "A3": "财经", "A5": "体育", "B5": "✓", **cells}.items():
            book.active[cell] = value
        book.save(path)
        return path

    return review


def verdicts(rows):
    assert [row.reason for row in rows] == [None] * len(rows)
    return [(row.reviewed_id, row.label) for row in rows]


@pytest.mark.parametrize(
    ("language", "headers", "sheet"),
    [
        ("en", ["corrected_label", "confirmed", "predicted"], "instructions"),
        ("zh", ["更正类别", "确认无误", "预测类别"], "填写说明"),
    ],
)
def test_either_language_reads_back_under_the_english_names(
    language, headers, sheet, review, read, notices
):
    book = openpyxl.load_workbook(path := review(language))
    assert [cell.value for cell in book.active[1]][:3] == headers
    assert headers[0] in book[sheet]["A2"].value
    rows = read(path)
    assert verdicts(rows) == VERDICTS
    assert list(rows[0].cells) == ["corrected_label", "confirmed", *TABLE.columns]
    assert notices(path) == []


def test_a_chinese_review_saved_as_csv_reads_back(review, read, tmp_path):
    with (tmp_path / "a.csv").open("w", encoding="gbk", errors="replace", newline="") as file:
        csv.writer(file).writerows(openpyxl.load_workbook(review("zh", B2="√")).active.values)
    assert verdicts(read(tmp_path / "a.csv")) == VERDICTS


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_an_untouched_review_gives_no_labels(suffix, read, tmp_path):
    write_review(TABLE, ["体育"], path := tmp_path / f"review{suffix}")
    assert verdicts(read(path)) == [(name, None) for name in TABLE["article_id"]]


@pytest.mark.parametrize("mark", ["√", "是", "对", "Y", "ok", 1, 2, True])
def test_the_usual_marks_confirm(mark, review, read):
    assert read(review("en", B2=mark))[0].label == "体育"


@pytest.mark.parametrize("mark", ["×", "x", "否", "?"])
def test_another_mark_without_a_class_is_rejected(mark, review, read):
    row = read(review("en", B2=mark))[0]
    assert row.label is None and "not marked as right" in row.reason


def test_headers_renamed_to_the_usual_chinese_words_give_the_corrections(review, read):
    assert verdicts(read(review("en", A1="修正后的分类", C1="模型预测", F1="文章ID"))) == VERDICTS


@pytest.mark.parametrize(
    ("cells", "missing"),
    [
        ({"A1": "类别"}, "corrected_label"),
        ({"F1": "编号"}, "article_id"),
        ({"C1": "机器"}, "predicted"),
        (dict(zip(["A1", "B1", "C1", "E1", "F1"], "甲乙丙丁戊", strict=True)), "corrected_label"),
    ],
)
def test_other_headers_are_refused_with_the_missing_column(cells, missing, review, read):
    with pytest.raises(FileError, match=f"the column {missing} .* is missing"):
        read(review("en", **cells))


@pytest.mark.parametrize(
    ("header", "missing"),
    [
        ("corrected_label,title,编号", "article_id"),
        ("更正类别,标题,编号", "article_id"),
        ("类别,confirmed,predicted,title,article_id", "corrected_label"),
    ],
)
def test_a_review_in_csv_is_refused_likewise(header, missing, save, read):
    with pytest.raises(FileError, match=f"the column {missing} .* is missing"):
        read(save("a.csv", f"{header}\n{','.join(['体育'] * len(header.split(',')))}\n"))


def test_a_crawlers_table_with_like_names_is_no_review(save, read):
    (row,) = read(
        save("a.csv", "文章编号,标题,正确类别\n7,主队获胜,体育\n"), label_column="正确类别"
    )
    assert (row.reviewed_id, row.label) == (None, "体育")


@pytest.mark.parametrize("header", ["editor", "Editor", "审核人"])
def test_a_column_may_say_who_answered(header, review, read):
    rows = read(review("zh", H1=header, H2="小林", H3=" 老周 "))
    assert [row.editor for row in rows] == ["小林", "老周", None, None]


def test_a_crawled_editor_answered_nothing(save, read):
    assert read(save("a.csv", "title,label,editor\n主队获胜,体育,小林\n"))[0].editor is None
