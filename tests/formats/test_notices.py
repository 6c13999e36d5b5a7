"""What a reader guesses or leaves out is told, with a flag that then decides it."""

import json

import openpyxl
import pytest

from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.reports.summaries.preview_summary import render_preview
from newsbayes.sources.preview import preview
from newsbayes.sources.reading import FileError

STORY = "主队在加时赛最后一分钟投中三分，以两分优势拿下比赛。"
HEADLINES = [("体育", "主队加时赛险胜对手"), ("财经", "沪指午后回升收涨")] * 3


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def told(found):
    assert all(notice.flag is None or notice.flag in notice.message for notice in found)
    return [(notice.kind, notice.column) for notice in found]


@pytest.mark.parametrize(
    ("record", "column"),
    [
        ({"title": "获胜", "essay": STORY}, "essay"),
        ({"title": "获胜", "summary": "主队获胜。", "detail": {"html": STORY}}, "detail.html"),
        ({"title": "获胜", "blocks": [{"p": STORY}]}, "blocks.p"),
    ],
)
def test_long_text_that_is_not_used(record, column, save, read, notices):
    path = save("a.jsonl", lines([record] * 2))
    assert told(notices(path)) == [("unused_text", column)]
    assert read(path, body_column=column)[0].body == STORY
    assert notices(path, body_column=column) == []


@pytest.mark.parametrize(
    "more",
    [{"content_html": f"<p>{STORY}</p>"}, {"comments": [{"said": STORY}] * 9}, {"author": "张三"}],
)
def test_other_columns_are_not_worth_a_notice(more, save, notices):
    assert notices(save("a.jsonl", lines([{"content": STORY} | more] * 2))) == []


@pytest.mark.parametrize(
    ("form", "columns", "has_labels"),
    [
        ("{1}", ("body",), False),
        ("{0} {1}。", ("label", "body"), True),
        ("{0}\u3000{1}", ("label", "title"), True),
        ("{1} 的 消息 {0}", ("body", "label"), True),
    ],
)
def test_like_lines_taken_as_one_article(form, columns, has_labels, save, read, notices):
    pairs = [(f"{label}组", title) for label, title in HEADLINES]
    path = save("a.txt", "\n".join(form.format(*pair) for pair in pairs))
    assert told(notices(path)) == [("like_lines", None)]
    rows = read(path, columns=columns)
    assert [row.label for row in rows] == [label if has_labels else None for label, _ in pairs]
    assert all((row.title or row.body).startswith(("主队", "沪指")) for row in rows)


def test_paragraphs_are_not_like_lines(save, notices):
    assert notices(save("a.txt", "主队获胜\n" + f"{STORY}\n" * 30)) == []
    assert told(notices(save("b.txt", f"{STORY}\n" * 300))) == [("like_lines", None)]


@pytest.mark.parametrize(
    ("folders", "known", "named"),
    [
        (["青川爬取内容"], [], "青川爬取内容"),
        (["青川爬取内容", "江北爬取内容"], [], "江北爬取内容, 青川爬取内容"),
        (["体育", "军事"], ["体育", "财经"], "军事"),
        (["体育", "财经"], [], None),
        (["体育"], ["体育", "财经"], None),
    ],
)
def test_a_folder_that_becomes_a_class(folders, known, named, save, notices, tmp_path):
    for folder in folders:
        save(f"{folder}/1.txt", STORY)
        save(f"{folder}/2.txt", STORY)
    found = notices(tmp_path, known)
    assert told(found) == [("folder_class", None)] * bool(named)
    assert all(f" {named} w" in notice.message for notice in found)
    assert notices(tmp_path, label_from="column") == notices(tmp_path, label_from="folder") == []


@pytest.mark.parametrize("listed", ["C01\t体育\nC02\t财经\n", "C01 体育\nC02 财经", "C01\nC02\n"])
def test_a_list_of_the_folders_is_no_article(listed, save, read, notices, tmp_path):
    save("corpus/ClassList.txt", listed)
    for folder in ("C01", "C02"):
        save(f"corpus/Sample/{folder}/1.txt", STORY)
        save(f"corpus/Sample/{folder}/2.txt", STORY)
    assert [row.label for row in read(tmp_path)] == ["C01", "C01", "C02", "C02"]
    assert told(notices(tmp_path)) == [("class_list", None)]


def test_labelled_lines_beside_the_folders_are_articles(save, read, tmp_path):
    save("more.txt", "".join(f"{label}\t{title}\n" for label, title in HEADLINES[:2]))
    for folder in ("体育", "财经"):
        save(f"{folder}/1.txt", STORY)
    assert len(read(tmp_path)) == 4


def test_dates_that_cannot_be_read(save, notices):
    (notice,) = notices(save("a.csv", "title,date\n甲,7分钟前\n乙,\n丙,昨天\n丁,2024-03-05\n"))
    assert told([notice]) == [("unread_dates", "date")]
    assert "2 dates such as “7分钟前”" in notice.message


@pytest.mark.parametrize(
    "cell",
    [
        "体育,财经",
        "体育、 财经",
        "体育|财经",
        '["体育", "财经"]',
        "['体育', '财经']",
        ["体育", "财经"],
        [{"id": 1, "name": "体育"}, {"id": 2, "name": "财经"}],
        {"财经": 0.3, "体育": 0.7, "科技": 0},
    ],
)
def test_several_labels_give_the_first(cell, save, read, notices):
    path = save("a.jsonl", lines([{"text": STORY, "label": cell}]))
    assert read(path)[0].label == "体育"
    assert told(notices(path)) == [("several_labels", "label")]
    assert read(path, several_labels="none")[0].label is None
    assert notices(path, several_labels="first") == []


def test_a_class_with_a_comma_can_be_kept_whole(save, read):
    path = save("a.csv", f"text,label\n{STORY},农、林、牧\n")
    assert read(path, several_labels="whole")[0].label == "农、林、牧"


def test_several_fasttext_labels_are_no_new_class(save, read):
    assert read(save("a.txt", f"__label__体育 __label__财经 {STORY}\n"))[0].label == "体育"


@pytest.mark.parametrize("stray", [0, 1, 150])
def test_one_row_with_a_second_text_key(stray, save, read, notices):
    records = [{"content": STORY} for _ in range(151)]
    records[stray]["text"] = "阅读全文"
    path = save("a.jsonl", lines(records))
    assert [row.body for row in read(path)] == [STORY] * 151
    assert told(notices(path)) == [("rival_column", "text")]


def test_a_second_label_costs_its_row_or_else_the_file(save, read):
    records = [{"text": STORY, "category": "体育"}] * 3
    rival = {"text": STORY, "category": "体育", "label": "财经"}
    assert "--label-column" in read(save("a.jsonl", lines([*records, rival])))[3].reason
    with pytest.raises(FileError, match="--label-column"):
        read(save("b.jsonl", lines([rival] * 3)))


def test_a_flat_export_of_annotations(save, read, notices):
    record = {"text": STORY, "category": "财经", "pick": "体育", "annotator": 1, "annotation_id": 1}
    path = save("a.json", json.dumps([record]))
    assert told(notices(path)) == [("label_choice", "category")]
    assert read(path, label_column="pick")[0].label == "体育"


def test_a_hidden_sheet(notices, tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("旧稿")):
        sheet.append(["title"])
        sheet.append(["主队获胜"])
    book["旧稿"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    (notice,) = notices(tmp_path)
    assert "旧稿" in notice.message


def test_like_notices_of_many_files_are_one(save, notices, tmp_path):
    for name in "abc":
        save(f"{name}.csv", "title,date\n甲,昨天\n")
    (notice,) = notices(tmp_path)
    assert notice.file.endswith("a.csv") and "2 more files" in notice.message


def test_the_preview_of_a_long_file_has_its_notices(save):
    path = save("a.csv", "title,essay\n" + f"获胜,{STORY}\n" * 2_500)
    shown = preview(SourceFile(path), ReadOptions(), Limits())
    assert shown.rows_checked == 2_500
    assert "--body-column essay" in render_preview(shown)
