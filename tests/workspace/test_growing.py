"""Files that are appended to, rewritten or rotated."""

import os
import random
import threading
import time
from itertools import pairwise

import pytest
from support import configure, write_jsonl
from workspace.desk import A, B, C, Desk, counts

from newsbayes.formats.records.options import ReadOptions
from newsbayes.intake.preview import preview_ingest
from newsbayes.labels.withdrawal import ingested_files, set_withdrawn
from newsbayes.workspace.store import tables


def row(text, label="甲", **others):
    return {"text": text, "label": label, **others}


def test_each_night_reads_and_stores_only_its_own_rows(desk):
    for night in range(10):
        desk.append("crawl.jsonl", *(row(f"第{night}天新闻{n}") for n in range(3)))
        assert counts(desk.read()) == (3, 3, 0, 0, 0)
    manifest = desk.workspace.manifest()
    assert tables.labels(desk.workspace, manifest).collect().height == 30
    assert desk.rows("position") == [(line,) for line in range(1, 31)]
    assert len(manifest.labels) < 8
    assert (desk.read().files_known, desk.workspace.manifest()) == (1, manifest)


def test_a_withdrawal_covers_the_rows_so_far_and_outlasts_appends(desk):
    desk.append("crawl.jsonl", row(A))
    desk.read()
    set_withdrawn(desk.workspace, "crawl.jsonl", withdrawn=True)
    desk.append("crawl.jsonl", row(B))
    desk.read()
    assert desk.labels() == {B: "甲"}
    set_withdrawn(desk.workspace, "crawl.jsonl", withdrawn=False)
    assert desk.labels() == {A: "甲", B: "甲"}


@pytest.mark.parametrize("cause", ["again", "settings"])
def test_one_append_is_withdrawn_by_its_id_and_stays_so_when_read_again(desk, cause):
    for text in (A, B, C):
        desk.append("crawl.jsonl", row(text))
        desk.read()
    set_withdrawn(desk.workspace, ingested_files(desk.workspace)["file_id"][1], withdrawn=True)
    before = desk.rows("row_id", "position")
    if cause == "settings":
        configure(desk.workspace.root, "[limits]\narticle_chars = 500")
    assert desk.read(again=cause == "again").rows_read == 3
    assert desk.labels() == {A: "甲", C: "甲"}
    assert desk.rows("row_id", "position") == before
    desk.append("crawl.jsonl", row("新片首映"))
    assert desk.read().rows_read == 1


@pytest.mark.parametrize(
    ("name", "first", "half", "rest"),
    [
        ("a.jsonl", row(A), '{"label": "乙", "text": "股市', '上涨"}\n'),
        ("a.csv", f"label,text\n甲,{A}\n", "乙,股市", "上涨\n"),
    ],
)
def test_half_a_line_waits_for_its_end(desk, name, first, half, rest):
    path = desk.append(name, first)
    desk.read()
    desk.append(name, half)
    result = desk.read()
    assert (result.rows_read, result.files_waiting) == (0, (str(path),))
    desk.append(name, rest)
    assert counts(desk.read()) == (1, 1, 0, 0, 0)
    assert desk.labels() == {A: "甲", B: "乙"}


def test_a_last_line_without_an_end_counts_once_it_has_been_left_alone(desk):
    desk.append("a.csv", f"label,text\n甲,{A}\n")
    desk.read()
    os.utime(desk.append("a.csv", f"乙,{B}"), (0, time.time() - 7200))
    assert desk.read().added == 1
    desk.append("a.csv", f"\n丙,{C}")
    assert counts(desk.read()) == (1, 1, 0, 0, 0)


def test_a_last_line_that_turns_out_to_be_half_of_one_is_replaced(desk):
    desk.append("a.csv", f"label,text\n甲,{A}\n乙,股市")
    desk.read()
    desk.append("a.csv", f"上涨\n丙,{C}\n")
    desk.read()
    assert desk.labels() == {A: "甲", B: "乙", C: "丙"}
    assert [cells["text"] for cells in desk.cells()] == [A, B, C]


def test_a_file_that_never_rests_gives_each_line_once(desk, monkeypatch):
    monkeypatch.setenv("NEWSBAYES_STORAGE__SETTLE_SECONDS", "0.2")
    stop, written = threading.Event(), []

    def crawl():
        while not stop.is_set():
            desk.append("crawl.csv", f"{len(written)},新闻")
            time.sleep(0.005)
            desk.append("crawl.csv", f"第{len(written)}号\n")
            written.append({"id": str(len(written)), "text": f"新闻第{len(written)}号"})

    desk.append("crawl.csv", "id,text\n")
    crawler = threading.Thread(target=crawl)
    crawler.start()
    try:
        read = [desk.read().rows_read for _ in range(3)]
    finally:
        stop.set()
        crawler.join()
    assert all(read) and sum(read) + desk.read().rows_read == len(written)
    assert desk.cells() == written


def test_an_edit_of_the_same_length_is_noticed_among_appends(desk):
    path = desk.append("a.jsonl", *(row(f"新闻{n}", id=n) for n in range(5000)))
    desk.read()
    path.write_text(
        path.read_text("utf-8").replace('2500", "label": "甲', '2500", "label": "乙'), "utf-8"
    )
    desk.append("a.jsonl", row(A, id=5000))
    assert counts(desk.read()) == (5001, 1, 1, 4999, 0)
    assert desk.labels()["新闻2500"] == "乙"
    assert desk.rows("source_id", "sequence")[-3:] == [("4999", 1), ("2500", 2), ("5000", 2)]


def test_a_rotated_file_is_read_on_under_its_new_name(desk):
    path = desk.append("crawl.jsonl", row(A, id=1))
    desk.read()
    set_withdrawn(desk.workspace, "crawl.jsonl", withdrawn=True)
    desk.append("crawl.jsonl", row(B, id=2))
    path.rename(path.with_name("crawl.jsonl.1"))
    desk.append("crawl.jsonl", row(C, id=1))
    assert counts(desk.read()) == (2, 2, 0, 0, 0)
    assert desk.read().files_known == 2
    assert desk.labels() == {B: "甲", C: "甲"}
    assert sorted(cells["text"] for cells in desk.cells()) == sorted([A, B, C])


@pytest.mark.parametrize("again", [False, True])
def test_a_rotated_file_keeps_its_labels_and_a_rewritten_one_does_not(desk, again):
    path = desk.append("c.jsonl", row(A, "旧"), row(B, "旧"))
    desk.read()
    write_jsonl(path, [row(A), row(B, None)])
    desk.read()
    rotated = path.rename(path.with_name("c.1.jsonl"))
    desk.append("c.jsonl", row(C), row(A, None))
    assert desk.read().files_known == 1
    rotated.rename(path.with_name("c.2.jsonl"))
    desk.read(again=again)
    assert desk.labels() == {A: "甲", C: "甲"}
    before = desk.workspace.manifest()
    assert desk.read().files_known == 2 and desk.workspace.manifest() == before
    write_jsonl(path, [row(C, None)])
    desk.read()
    assert desk.labels() == {A: "甲"}
    desk.append("c.2.jsonl", row(B, "乙"))
    assert desk.read().rows_read == 1


def test_a_dry_run_reads_a_file_with_its_remembered_flags(desk):
    path = desk.append("a.jsonl", row(A, other="乙"))
    desk.read(path, label_column="other")
    (shown,), _count = preview_ingest(desk.workspace, [], desk.settings, ReadOptions())
    assert shown.roles["label"] == "other"


@pytest.mark.parametrize("seed", range(4))
def test_reading_in_pieces_equals_reading_whole(tmp_path, seed):
    generator = random.Random(seed)
    records = [
        row(
            generator.choice([A, B, C]),
            generator.choice(["甲", "乙", None]),
            id=generator.choice([1, 2, None]),
        )
        for _ in range(14)
    ]
    whole, pieces = Desk.at(tmp_path / "whole"), Desk.at(tmp_path / "pieces")
    write_jsonl(whole.workspace.inbox / "a.jsonl", records)
    whole.read()
    cuts = [0, *sorted(generator.sample(range(1, 14), 3)), 14]
    for start, end in pairwise(cuts):
        pieces.append("a.jsonl", *records[start:end])
        pieces.read()
    assert pieces.labels() == whole.labels()
    assert pieces.rows("row_id", "position") == whole.rows("row_id", "position")
    assert pieces.cells() == records
