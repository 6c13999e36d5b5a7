import os
import shlex
import threading
import time
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import command_json, configure, write_jsonl
from workspace.desk import A, B, C, Desk, counts

from newsbayes import UserError
from newsbayes.formats import READER_VERSION
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.labels.withdrawal import ingested_files, set_withdrawn
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import parquet


def test_every_row_is_accounted_for(desk):
    first = desk.add("a.jsonl", (A, "体育"), (A, "体育"), (B, None), ("！！", "体育"), ("", "体育"))
    assert counts(first) == (5, 2, 0, 1, 2)
    assert counts(desk.add("b.jsonl", (A, "体 育"), (B, "财经"), (B, None))) == (3, 0, 1, 2, 0)
    rejected = pl.concat(
        parquet.read(path) for path in (desk.workspace.root / "rejected").iterdir()
    )
    assert rejected.select("file", "position", "reason").rows() == [
        (str(desk.folder / "a.jsonl"), 4, "nothing but punctuation"),
        (str(desk.folder / "a.jsonl"), 5, "empty: no title and no body"),
    ]


ROWS = st.lists(
    st.tuples(st.sampled_from([A, B, "新车上市", "！"]), st.sampled_from(["甲", "乙", None])),
    max_size=5,
)


@settings(derandomize=True, max_examples=6, deadline=None)
@given(files=st.lists(ROWS, min_size=2, max_size=3))
def test_the_counts_add_up(tmp_path_factory, files):
    desk = Desk.at(tmp_path_factory.mktemp("counts"))
    configure(desk.workspace.root, "[storage]\nshard_chars = 6")
    for number, rows in enumerate(files):
        result = desk.add(f"{number}.jsonl", ("开篇新闻", "甲"), *rows)
        assert result.rows_read == sum(counts(result)[1:])
        assert result.rows_read == (len(rows) + 1) * result.files_read


def test_the_latest_file_decides_and_a_review_overrules_it(desk):
    desk.add("a.jsonl", (A, "娱乐"), (A, "娱乐"), (A, "娱乐"))
    desk.add("b.jsonl", (A, "体育"))
    desk.add("c.jsonl", (A, "体育"), (B, "财经"))
    assert desk.labels() == {A: "体育", B: "财经"}
    rivals = effective_labels(desk.workspace, desk.workspace.manifest(), ClassList())["rivals"]
    assert sorted(rivals.to_list()) == [[], ["娱乐"]]
    assert counts(desk.review("r1.jsonl", (A, "军事"), (B, None), ("未存", "军事"))) == (
        3,
        0,
        1,
        1,
        1,
    )
    assert desk.labels() == {A: "军事", B: "财经"}
    desk.review("r2.jsonl", (A, "科技"))
    assert desk.labels({"财经": ""}) == {A: "科技"}


def test_a_changed_file_replaces_its_labels_for_the_articles_it_still_holds(desk):
    desk.add("a.jsonl", (A, "娱乐"), (B, "财经"), ("新车上市", "汽车"))
    desk.add("a.jsonl", (A, "体育"), ("新车上市", None))
    assert desk.labels() == {A: "体育", B: "财经"}
    desk.add("a.jsonl", (A, "娱乐"), (B, "财经"), ("新车上市", "汽车"))
    assert desk.labels() == {A: "娱乐", B: "财经", "新车上市": "汽车"}


def test_a_file_is_read_once_even_under_another_name(desk):
    desk.add("a.jsonl", (A, "体育"))
    before = desk.workspace.manifest()
    for name in ("a.jsonl", "copy.jsonl"):
        result = desk.add(name, (A, "体育"))
        assert (result.rows_read, result.files_known) == (0, 1)
    assert desk.workspace.manifest() == before


def test_the_night_does_not_undo_what_was_read_with_flags(desk):
    path = write_jsonl(desk.workspace.inbox / "a.jsonl", [{"text": A, "desk": "体育"}])
    desk.read(path, label_column="desk")
    write_jsonl(path, [{"text": A, "desk": "体育"}, {"text": B, "desk": "财经"}])
    desk.read()
    assert desk.labels() == {A: "体育", B: "财经"}


def test_withdrawing_and_restoring_deletes_nothing(desk):
    desk.add("good.jsonl", (A, "体育"))
    desk.add("bad.jsonl", (B, "体育"))
    desk.add("bad.jsonl", (B, "军事"))
    set_withdrawn(desk.workspace, ingested_files(desk.workspace)["file_id"][-1], withdrawn=True)
    assert desk.labels() == {A: "体育", B: "体育"}
    set_withdrawn(desk.workspace, "bad.jsonl", withdrawn=True)
    assert desk.labels() == {A: "体育"}
    set_withdrawn(desk.workspace, str(desk.folder), withdrawn=False)
    assert desk.labels() == {A: "体育", B: "军事"}
    with pytest.raises(UserError, match="No ingested file"):
        set_withdrawn(desk.workspace, "other.jsonl", withdrawn=True)


def test_a_bad_file_is_named_and_leaves_none_of_its_rows(desk):
    configure(desk.workspace.root, "[limits]\nclasses = 3\n[storage]\nshard_chars = 5")
    inbox = desk.workspace.inbox
    write_jsonl(inbox / "ids.jsonl", [{"text": f"新闻{n}", "label": n} for n in range(9)])
    (inbox / "torn.parquet").write_bytes(b"PAR1 torn")
    write_jsonl(inbox / "whole.jsonl", [{"text": "新闻1", "label": "体育"}])
    result = desk.read()
    assert [fault.file for fault in result.files_failed] == [
        str(inbox / "ids.jsonl"),
        str(inbox / "torn.parquet"),
    ]
    assert "over 3 different labels" in result.files_failed[0].message
    assert counts(result) == (1, 1, 0, 0, 0) and desk.labels() == {"新闻1": "体育"}


def test_a_file_that_is_still_being_written_is_picked_up_whole_later(desk, monkeypatch):
    monkeypatch.setenv("NEWSBAYES_STORAGE__SETTLE_SECONDS", "0.5")
    path = desk.workspace.inbox / "growing.csv"
    path.write_text("label,text\n体育,球队", "utf-8")
    stop = threading.Event()

    def crawl():
        while not stop.wait(0.02):
            with path.open("a", encoding="utf-8") as stream:
                stream.write("夺冠")

    crawler = threading.Thread(target=crawl)
    crawler.start()
    time.sleep(0.1)
    result = desk.read()
    stop.set()
    crawler.join()
    assert (result.rows_read, result.files_waiting) == (0, (str(path),))
    assert desk.read().added == 1
    assert list(desk.labels()) == [path.read_text("utf-8").rpartition(",")[2]]


def test_a_file_name_that_is_not_utf8_is_no_obstacle(desk):
    name = os.fsdecode("新闻".encode("gbk") + b".jsonl")
    assert desk.add(name, (A, "体育")).added == 1
    assert desk.add(name, (A, "体育")).files_known == 1


def test_a_folder_with_other_peoples_files_is_not_taken_over(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "mine.bin").touch()
    with pytest.raises(UserError, match="not a workspace"):
        Workspace.at(tmp_path).create()


def test_other_settings_do_not_bring_a_withdrawn_file_back(desk):
    path = write_jsonl(desk.workspace.inbox / "a.jsonl", [{"text": A, "label": "甲", "x": "乙"}])
    desk.read()
    set_withdrawn(desk.workspace, "a.jsonl", withdrawn=True)
    configure(desk.workspace.root, "[limits]\narticle_chars = 500")
    assert desk.read().files_read == 1 and desk.labels() == {}
    desk.read(path, label_column="x")
    assert desk.labels() == {A: "乙"}


def test_a_moved_workspace_knows_its_inbox(desk):
    write_jsonl(desk.workspace.inbox / "a.jsonl", [{"text": A, "label": "甲"}])
    desk.read()
    desk.workspace = Workspace.at(desk.workspace.root.rename(desk.folder / "restored"))
    path = write_jsonl(desk.workspace.inbox / "a.jsonl", [{"text": A}, {"text": B, "label": "乙"}])
    desk.read()
    assert desk.labels() == {B: "乙"}
    assert set_withdrawn(desk.workspace, str(path), withdrawn=True) == [str(path)]
    assert ingested_files(desk.workspace)["withdrawn"].all()


def test_a_folder_that_cannot_be_listed_is_named_and_the_others_go_on(desk, monkeypatch):
    closed = desk.workspace.inbox / "lost+found"
    closed.mkdir()
    write_jsonl(desk.workspace.inbox / "a.jsonl", [{"text": A}])

    def scandir(path, real=os.scandir):  # rights alone would not stop root
        if path == closed:
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    result = desk.read()
    assert (result.added, [fault.file for fault in result.files_failed]) == (1, [str(closed)])


def test_reading_a_file_with_the_right_columns_undoes_a_misreading(desk):
    path = write_jsonl(desk.folder / "a.jsonl", [{"x": A, "y": B, "label": "财经"}])
    desk.read(path, body_column="x")
    desk.read(path, body_column="y")
    assert desk.labels() == {B: "财经"}


def test_flags_without_paths_leave_known_files_and_withdrawals_alone(desk):
    inbox = desk.workspace.inbox
    write_jsonl(inbox / "bad.jsonl", [{"text": A, "label": "甲", "x": "丙"}])
    write_jsonl(inbox / "good.jsonl", [{"text": B, "label": "乙", "x": "丙"}])
    desk.read()
    set_withdrawn(desk.workspace, "bad.jsonl", withdrawn=True)
    write_jsonl(inbox / "new.jsonl", [{"text": C, "x": "丁"}])
    result = desk.read(label_column="x")
    assert (result.files_read, result.files_known) == (1, 2)
    assert [notice.kind for notice in result.notices] == ["options_not_applied"]
    assert desk.read().files_read == 0
    assert desk.labels() == {B: "乙", C: "丁"}


def test_a_file_from_the_year_2300_is_read(desk):
    path = write_jsonl(desk.workspace.inbox / "a.jsonl", [{"text": A, "label": "甲"}])
    os.utime(path, (0, datetime(2300, 1, 1, tzinfo=UTC).timestamp()))
    assert desk.read().added == 1
    assert desk.add("b.jsonl", (B, "乙")).added == 1
    assert desk.read().files_known == 1
    assert desk.labels() == {A: "甲", B: "乙"}


def test_the_file_that_brings_one_class_too_many_is_named(desk):
    desk.add("a.jsonl", *((f"新闻{n}", f"类{n}") for n in range(200)))
    inbox = desk.workspace.inbox
    write_jsonl(inbox / "extra.jsonl", [{"text": A, "label": "类0"}, {"text": B, "label": "新类"}])
    write_jsonl(inbox / "fine.jsonl", [{"text": C, "label": "类7"}])
    for _ in range(2):
        [fault] = desk.read().files_failed
        assert fault.message.startswith(f"{inbox / 'extra.jsonl'}: with its new label 新类")
        assert "201 classes" in fault.message
    assert desk.labels()[C] == "类7" and A not in desk.labels()
    # A file's own classes make room for those that replace them.
    assert desk.add("a.jsonl", *((f"新闻{n}", f"组{n}") for n in range(199))).updated == 199


def test_an_old_copy_is_named_and_wins_once_it_is_authoritative(desk):
    texts = [f"比赛消息{n}" for n in range(40)]
    desk.add("first.jsonl", *((text, "足球") for text in texts))
    assert not desk.add("second.jsonl", *((text, "体育") for text in texts)).notices
    desk.review("review.jsonl", (texts[0], "娱乐"))
    result = desk.add("split.jsonl", *((text, "足球") for text in reversed(texts)))
    assert (result.updated, set(desk.labels().values())) == (0, {"体育", "娱乐"})
    [notice] = result.notices
    assert "repeats 40 labels" in notice.message
    assert command_json(*shlex.split(notice.message.partition("newsbayes ")[2]))["authoritative"]
    desk.add("third.jsonl", *((text, "篮球") for text in texts))
    assert set(desk.labels().values()) == {"足球"}

    desk.review("later.jsonl", (texts[1], "娱乐"))
    desk.read(desk.folder / "split.jsonl", again=True)
    assert [text for text, label in desk.labels().items() if label != "足球"] == [texts[1]]
    command_json("authoritative", "--undo", "split.jsonl", "-w", desk.workspace.root)
    assert desk.labels()[texts[0]] == "娱乐"


def test_one_command_withdraws_several_files_or_none(desk):
    for name, text in (("a", A), ("b", B), ("c", C)):
        desk.add(f"{name}.jsonl", (text, "甲"))
    where = ("-w", desk.workspace.root)
    with pytest.raises(UserError, match=r"typo\.jsonl"):
        set_withdrawn(desk.workspace, "a.jsonl", "typo.jsonl", withdrawn=True)
    assert len(desk.labels()) == 3
    last = command_json("files", *where)["files"][-1]["file_id"]
    assert len(command_json("withdraw", "a.jsonl", last, *where)["withdrawn"]) == 2
    assert desk.labels() == {B: "甲"}


def test_files_are_read_again_on_request_and_stay_withdrawn(desk):
    desk.add("a.jsonl", (A, "甲"))
    desk.add("b.jsonl", (B, "乙"))
    set_withdrawn(desk.workspace, "b.jsonl", withdrawn=True)
    before = desk.rows("row_id")
    result = desk.read(desk.folder / "a.jsonl", desk.folder / "b.jsonl", again=True)
    assert (result.files_read, result.rows_read) == (2, 2)
    assert desk.labels() == {A: "甲"} and desk.rows("row_id") == before
    assert ingested_files(desk.workspace)["reader_version"].to_list() == [READER_VERSION] * 4
