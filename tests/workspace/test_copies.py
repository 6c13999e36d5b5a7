"""Copying, renaming and compressing a file changes nothing, and a correction wins whole."""

import gzip
import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from support import write_jsonl

from newsbayes.labels.withdrawal import set_authoritative, set_withdrawn


def lines(label, start=0, end=20):
    return [{"id": n, "text": f"第{n}条新闻", "label": label} for n in range(start, end)]


def state(desk):
    desk.read()
    return len(desk.rows("row_id")), sorted(desk.labels().values())


def compress(path, to):
    to.with_suffix(".jsonl.gz").write_bytes(gzip.compress(path.read_bytes()))


def pack(to, *paths):
    with zipfile.ZipFile(to.with_suffix(".zip"), "w") as archive:
        for path in paths:
            archive.write(path, path.name)


@pytest.fixture
def first(desk):
    path = desk.append("a.jsonl", *lines("甲"))
    desk.read()
    return path


@pytest.mark.parametrize("duplicate", [shutil.copy, compress])
def test_a_copy_brings_back_no_withdrawn_label(desk, duplicate):
    for start in (0, 10):
        path = desk.append("a.jsonl", *lines("甲", start, start + 10))
        desk.read()
    set_withdrawn(desk.workspace, "a.jsonl", withdrawn=True)
    duplicate(path, path.with_stem("b"))
    assert state(desk) == (20, [])


def test_withdrawing_a_new_name_covers_the_versions_under_the_old_one(desk, first):
    write_jsonl(first, lines("乙"))
    desk.read()
    first.rename(first.with_stem("b"))
    desk.read()
    set_withdrawn(desk.workspace, "b.jsonl", withdrawn=True)
    assert state(desk) == (20, [])


def test_a_renamed_file_is_corrected_in_place(desk, first):
    renamed = first.rename(first.with_stem("b"))
    desk.read()
    write_jsonl(renamed, lines("乙"))
    assert state(desk) == (20, ["乙"] * 20)


def test_a_second_file_corrects_all_and_an_old_copy_does_not_undo_that(desk, first):
    desk.append("b.jsonl", *lines("乙"))
    assert state(desk) == (20, ["乙"] * 20)
    compress(first, first.with_stem("c"))
    assert state(desk) == (20, ["乙"] * 20)
    set_withdrawn(desk.workspace, "c.jsonl.gz", withdrawn=True)
    assert state(desk) == (20, ["乙"] * 20)


def test_a_correction_makes_the_unchanged_labels_of_a_withdrawn_file_count_too(desk, first):
    set_withdrawn(desk.workspace, "a.jsonl", withdrawn=True)
    desk.append("b.jsonl", *lines("乙", 0, 1), *lines("甲", 1))
    assert state(desk) == (20, ["乙", *["甲"] * 19])


def test_of_two_new_files_the_one_changed_last_wins(desk):
    desk.append("a.jsonl", *lines("乙"))
    os.utime(desk.append("b.jsonl", *lines("甲")), (0, 0))
    assert state(desk) == (20, ["乙"] * 20)


def test_a_new_file_under_a_renamed_one_s_name_doubles_nothing(desk):
    path = desk.workspace.inbox / "a.json"
    path.write_text(json.dumps(lines("甲")))
    desk.read()
    path.rename(path.with_stem("b"))
    desk.read()
    path.write_text(json.dumps(lines("乙", 20, 25)))
    assert desk.read().rows_read == 5 and desk.read().rows_read == 0
    assert len(desk.rows("row_id")) == 25


def test_a_new_file_is_not_held_against_every_known_one(desk, monkeypatch):
    def deliver(start):
        for line in lines("甲", start, start + 40):
            desk.append(f"{line['id']}.jsonl", line)
        opened.clear()
        desk.read()
        return len(opened)

    opened, real = [], Path.open
    monkeypatch.setattr(Path, "open", lambda p, *a, **k: opened.append(p) or real(p, *a, **k))
    assert deliver(0) * 1.2 > deliver(40)


def test_an_archive_of_files_that_overlap_changes_nothing(desk, first):
    second = desk.append("b.jsonl", *lines("甲", 10, 30))
    desk.read()
    set_withdrawn(desk.workspace, "a.jsonl", "b.jsonl", withdrawn=True)
    pack(first, first, second)
    assert state(desk) == (30, [])


def test_an_archive_whose_members_disagree_is_read_again_in_the_same_way(desk):
    members = {"a.jsonl": lines("甲"), "b.jsonl": lines("乙", 10)}
    pack(desk.workspace.inbox / "c", *(write_jsonl(desk.folder / n, r) for n, r in members.items()))
    before = state(desk)
    desk.read(again=True)
    assert state(desk) == before


@pytest.mark.parametrize("duplicate", [compress, lambda path, to: pack(to, path)])
def test_a_file_keeps_its_flags_when_it_is_packed_under_another_name(desk, duplicate):
    path = desk.append("a.jsonl", *(line | {"right": "乙"} for line in lines("甲")))
    desk.read(path, label_column="right")
    desk.append("a.jsonl", *(line | {"right": "乙"} for line in lines("甲", 20, 21)))
    duplicate(path, path.with_stem("b"))
    path.unlink()
    assert state(desk) == (21, ["乙"] * 21)


def test_a_renamed_file_stops_being_authoritative_in_all_its_versions(desk, first):
    set_authoritative(desk.workspace, "a.jsonl", authoritative=True)
    write_jsonl(first, lines("乙"))
    desk.read()
    first.rename(first.with_stem("b"))
    set_authoritative(desk.workspace, "b.jsonl", authoritative=False)
    assert state(desk) == (20, ["乙"] * 20)


def test_two_corrections_of_one_text_without_ids_each_keep_their_row(desk):
    for label in "甲乙":
        for site in "东西":
            desk.append(f"{label}{site}.jsonl", {"text": "球队夺冠", "site": site, "label": label})
        desk.append(f"{label}西.jsonl", {"text": "股市上涨", "label": label})
        desk.read()
    assert sorted(desk.rows("label")) == [("乙",)] * 3


def test_a_person_may_go_back_to_an_answer_and_a_mere_copy_is_named(desk, first):
    one, two = "第1条新闻", "第2条新闻"
    desk.review("r1.jsonl", (one, "乙"))
    desk.review("r2.jsonl", (one, "丙"))
    [notice] = desk.review("copy.jsonl", (one, "乙"), (two, None)).notices
    assert "old copy" in notice.message and desk.labels()[one] == "丙"
    set_authoritative(desk.workspace, "copy.jsonl", authoritative=True)
    assert desk.labels()[one] == "乙"
    set_authoritative(desk.workspace, "copy.jsonl", authoritative=False)
    assert desk.labels()[one] == "丙"
    desk.review("r3.jsonl", (one, "乙"), (two, "丙"))
    assert desk.labels()[one] == "乙"
