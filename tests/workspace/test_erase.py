"""Erasing articles: what is selected, what is left of them, and what keeps them out."""

import json
import shutil
import zipfile

import openpyxl
import polars as pl
import pytest
from python_calamine import CalamineWorkbook
from support import command_json, invented, run, snapshot, train, without_labels, write_jsonl
from workspace.desk import A, B, C, Desk, counts
from workspace.searching import PRIVATE, holding, private_articles

from newsbayes import UserError, load_model
from newsbayes.fingerprint import article_id
from newsbayes.formats.review_sheet import remove_rows, write_review
from newsbayes.labels.withdrawal import set_withdrawn
from newsbayes.operations.erasing.erase import erase, preview_erasure
from newsbayes.operations.erasing.erasure import Selection
from newsbayes.operations.erasing.quotations import Quotations
from newsbayes.operations.erasing.traces import is_editable
from newsbayes.reports.summaries.erase_summary import narrate_erasure
from newsbayes.scoring.feed import write_feed


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    """A workspace that has trained on, scored, reviewed and delivered the private articles."""
    desk = Desk.at(tmp_path_factory.mktemp("used"))
    root, (labelled, unlabelled) = desk.workspace.root, private_articles()
    broken = json.dumps(unlabelled, ensure_ascii=False)[:-3] + "\n"
    desk.append("a.jsonl", *invented(100, 1), labelled, broken, *invented(5, 2))
    desk.append("b.jsonl", unlabelled, *without_labels(invented(20, 3)))
    train(root, workers=1)
    run("score", root)
    command_json("review", "--audit", "21", "-w", root)
    command_json("feed", "--output", desk.folder / "feed.csv", "-w", root)
    return desk


@pytest.fixture
def copy(used, tmp_path):
    shutil.copytree(used.workspace.root, tmp_path / "copy")
    return Desk(tmp_path, "copy")


def test_without_confirmation_it_only_shows(copy):
    before = snapshot(copy.workspace.root)
    shown = preview_erasure(copy.workspace, Selection(sites=["private.example"]))
    assert (shown.articles, shown.rows, shown.labels, shown.rejected_rows) == (2, 2, 1, 1)
    assert PRIVATE[0] in narrate_erasure(shown) and "--yes" in narrate_erasure(shown)
    assert snapshot(copy.workspace.root) == before


def test_the_text_is_nowhere_and_the_next_night_unlearns_it(copy, used):
    workspace, texts = copy.workspace, [row["body"] for row in invented(10, 9)]
    places = {path.relative_to(workspace.root).parts[0] for path in holding(workspace.root)}
    assert places >= {"articles", "rejected", "cache", "predictions", "reports", "review", "models"}
    model = load_model(workspace.root)
    predicted = model.predict(texts)

    result = erase(workspace, Selection(sites=["private.example"]))
    inbox = [workspace.inbox / name for name in ("a.jsonl", "b.jsonl")]
    assert holding(workspace.root) == inbox
    assert result.still_in_files == tuple(map(str, inbox))
    assert result.still_in_feeds == (str(used.folder / "feed.csv"),)
    assert load_model(workspace.root).predict(texts) == predicted

    [workbook] = workspace.review.iterdir()
    sheet = CalamineWorkbook.from_path(workbook).get_sheet_by_index(0).to_python()
    assert sum(any(row) for row in sheet) == 1 + 20
    assert copy.read(workbook).rejected == 0

    assert copy.read(again=True).added == 0
    night = train(workspace.root, workers=1)
    assert (night.state, night.articles) == ("Promoted", 105)
    assert holding(workspace.root) == inbox


@pytest.mark.parametrize(
    ("chosen", "left"),
    [
        (Selection(urls=["http://news.example/1/"]), [B, C]),
        (Selection(urls=["https://mirror.example/1"]), [B, C]),
        (Selection(ids=["b", article_id(C, "")]), [A]),
        (Selection(sites=["News.example"]), [C]),
        (Selection(files=["second.jsonl"]), [B]),
    ],
)
def test_articles_are_selected_by_any_of_their_rows(desk, chosen, left):
    desk.append(
        "first.jsonl",
        {"id": "a", "text": A, "label": "甲", "url": "https://news.example/1"},
        {"id": "b", "text": B, "label": "甲", "url": "https://m.news.example:8080/12"},
    )
    desk.append(
        "second.jsonl",
        {"id": "c", "text": A, "label": "甲", "url": "https://mirror.example/1"},
        {"id": "d", "text": C, "label": "甲", "url": "https://othernews.example/1"},
    )
    desk.read()
    erase(desk.workspace, chosen)
    assert sorted(desk.labels()) == sorted(left)
    assert {cells["text"] for cells in desk.cells()} == set(left)
    with pytest.raises(UserError, match="Nothing in this workspace matches"):
        erase(desk.workspace, chosen)


def test_the_same_text_or_url_does_not_come_back(desk):
    desk.append("a.jsonl", {"text": A, "url": "https://news.example/1"}, {"text": C})
    desk.read()
    erase(desk.workspace, Selection(urls=["https://news.example/1"]))
    again = [{"title": A}, {"title": A + "了", "url": "http://news.example/1"}, {"title": B}]
    assert counts(desk.read(write_jsonl(desk.folder / "b.jsonl", again))) == (3, 1, 0, 0, 2)
    assert holding(desk.workspace.root, [A]) == [desk.workspace.inbox / "a.jsonl"]


def test_other_articles_with_the_same_title_are_named(desk):
    title = "市民在公园捡到一只受伤的白鹭"
    desk.append("a.jsonl", *({"id": n, "title": title, "body": t} for n, t in enumerate([A, B], 1)))
    desk.read()
    result = preview_erasure(desk.workspace, Selection(ids=["1"]))
    assert result.similar_articles == (article_id(title, B),)


def test_a_url_that_holds_another_is_of_its_own_site(desk):
    nested = "https://a.example/2?from=https://b.example/"
    desk.append("a.jsonl", {"text": A, "url": nested}, {"text": B, "url": "https://b.example/"})
    desk.read()
    for chosen in (Selection(sites=["a.example"]), Selection(urls=[nested])):
        (found,) = preview_erasure(desk.workspace, chosen).examples
        assert found.url == nested
    erase(desk.workspace, Selection(urls=[nested]))
    desk.append("a.jsonl", {"text": C, "url": "https://b.example/"})
    assert desk.read().added == 1


@pytest.mark.parametrize("short", ["title", "body"])
def test_a_very_short_title_or_body_is_no_quotation(desk, short):
    text = "市民在公园捡到一只受伤的白鹭"
    desk.append("a.jsonl", {"id": "a", "title": text, "body": text, short: "体育"})
    desk.read()
    for name, page in (("other", "体育 0.93"), ("quoting", text)):
        (folder := desk.workspace.reports / "train" / name).mkdir(parents=True)
        (folder / "index.html").write_text(page, "utf-8")
    shown = preview_erasure(desk.workspace, Selection(ids=["a"]))
    assert shown.reports == (str(folder),)


def test_a_damaged_table_that_was_set_aside_is_named_and_the_rest_is_erased(desk):
    desk.add("a.jsonl", (A, "甲"))
    desk.workspace.set_aside.mkdir()
    (damaged := desk.workspace.set_aside / "cut.parquet").write_bytes(b"PAR1" + b"\0" * 99)
    result = erase(desk.workspace, Selection(files=["a.jsonl"]))
    assert str(damaged) in result.still_in_files and desk.labels() == {}


def test_a_renamed_or_copied_file_is_known_by_its_content(desk):
    first, moved, copied = (desk.workspace.inbox / f"{name}.parquet" for name in "pqr")
    pl.DataFrame({"id": ["a"], "text": [A], "label": ["甲"]}).write_parquet(first)
    desk.read()
    shutil.copy(first.rename(moved), copied)
    desk.read()
    shown = preview_erasure(desk.workspace, Selection(ids=["a"]))
    assert shown.still_in_files == (str(moved), str(copied))
    set_withdrawn(desk.workspace, "q.parquet", withdrawn=True)
    assert desk.labels() == {}
    set_withdrawn(desk.workspace, str(moved), withdrawn=False)
    assert desk.labels() == {A: "甲"}


def test_a_workbook_in_a_linked_inbox_is_not_edited(desk):
    desk.workspace.inbox.symlink_to(crawl := desk.workspace.inbox.rename(desk.folder / "crawl"))
    zipfile.ZipFile(workbook := crawl / "review.xlsx", "w").close()
    assert not is_editable(desk.workspace, workbook)


def test_an_id_that_several_files_use_needs_its_source(desk):
    for name, text in (("a", A), ("b", B), ("c", C)):
        desk.append(f"{name}.jsonl", {"id": 1, "text": text, "label": "甲"})
    desk.read()
    with pytest.raises(UserError, match=r"(?s)a\.jsonl.*c\.jsonl.*--source"):
        erase(desk.workspace, Selection(ids=["1"]))
    erase(desk.workspace, Selection(ids=["1"], source="b.jsonl"))
    assert set(desk.labels()) == {A, C}


def test_a_file_is_erased_with_the_rows_that_another_brought_first(desk):
    desk.add("a.jsonl", (A, None), (B, None))
    desk.add("b.jsonl", (B, None), (C, None))
    result = erase(desk.workspace, Selection(files=["b.jsonl"]))
    assert [cells["text"] for cells in desk.cells()] == [A] and len(result.still_in_files) == 2


def test_only_a_whole_address_is_a_quotation():
    found = Quotations.of([], ["https://a.example/news/1"], ["b.example"]).found_in
    whole = [
        '<a href="http://a.example/news/1">',
        "见 https://a.example/news/1/。",
        r"a\.example\/news\/1,0.93",
        "https://m.b.example/2",
    ]
    longer = ["https://a.example/news/1234", "a.example/news/1/2", "a.example/news/1.html"]
    others = [*longer, "https://aa.example/news/1", "https://ab.example/", "b.example.org/"]
    assert found([*whole, *others]) == [True] * 4 + [False] * 6


def test_files_that_are_replaced_keep_their_rights(copy, tmp_path):
    root, feed = copy.workspace.root, tmp_path / "feed.csv"
    feed.touch()
    kinds = ("articles/*", "rows/*", "labels/*", "review/*", "predictions/*/*")
    for path in (feed, *(path for kind in kinds for path in root.glob(kind))):
        path.chmod(0o600)
    erase(copy.workspace, Selection(sites=["private.example"]))
    write_feed(copy.workspace, copy.settings, feed)
    files = (feed, *(path for kind in kinds for path in root.glob(kind)))
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}


def test_a_quotation_is_found_however_it_is_written():
    text = "記者從“ＡＢＣ公司”獲悉，該公司的新產品將在下個月正式發售，價格尚未公佈。"
    written = [
        text[:16] + "…",
        json.dumps(text),
        "<td>記者<mark>從</mark>&ldquo;ＡＢＣ公司&rdquo;獲悉，該公司</td>",
        "该公司 的 新产品 将 在 下个月 正式 发售 ， 价格 尚未",
    ]
    assert Quotations.of([text]).found_in([*written, "該公司的新產品", None]) == [
        *[True] * 4,
        *[False] * 2,
    ]


def test_the_other_rows_of_a_workbook_keep_their_text_and_corrections(tmp_path):
    table = {"article_id": ["a", "b", "c"], "predicted": ["甲"] * 3, "title": [A, "=1+1", C]}
    write_review(pl.DataFrame(table), ["甲", "乙"], path := tmp_path / "review.xlsx")
    (book := openpyxl.load_workbook(path)).worksheets[0]["A3"] = "乙"
    book.save(path)
    remove_rows(path, {"a", "c"})
    assert CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()[1:] == [
        ["乙", "", "b", "甲", "=1+1"]
    ]
    assert holding(tmp_path, [A, C]) == []
