"""A store whose files do not fit its database, and who waits for whom."""

import shutil

import pytest
from support import configure, invented, save_answer, snapshot, train, write_jsonl
from workspace.desk import A, B, C

from newsbayes import UserError
from newsbayes.fingerprint import article_id
from newsbayes.formats.records.options import ReadOptions
from newsbayes.i18n import set_language
from newsbayes.intake.ingest import ingest
from newsbayes.operations.retention import retain
from newsbayes.reports.problems import thin_class
from newsbayes.workspace.problems import note_problems, read_problem_log


def test_going_on_from_an_older_database_sets_the_newer_parts_aside(desk):
    workspace = desk.workspace
    desk.add("a.jsonl", (A, "甲"))
    older, listed = workspace.database_file.read_bytes(), workspace.parts(workspace.manifest())
    desk.add("b.jsonl", (B, "乙"))
    newer = {path.read_bytes() for path in set(workspace.parts(workspace.manifest())) - set(listed)}
    workspace.database_file.write_bytes(older)
    desk.add("c.jsonl", (C, "丙"))
    assert desk.labels() == {A: "甲", C: "丙"}
    assert set(snapshot(workspace.set_aside).values()) == newer


def test_a_lost_database_is_named_and_nothing_is_deleted(desk):
    desk.add("a.jsonl", (A, "甲"))
    desk.workspace.database_file.unlink()
    before = snapshot(desk.workspace.root)
    with pytest.raises(UserError, match=r"workspace\.db is missing"):
        train(desk.workspace.root)
    assert before.items() <= snapshot(desk.workspace.root).items()


def test_an_answer_is_saved_in_the_middle_of_an_ingest(desk):
    def answer(_manifest):
        save_answer(desk.workspace, article_id(A, ""), ["丙"], "编辑甲")
        assert desk.labels() == {A: "丙"}

    desk.add("a.jsonl", (A, "甲"))
    desk.append("b.jsonl", {"text": A, "label": "乙"}, {"text": B, "label": "乙"})
    ingest(desk.workspace, [], desk.settings, ReadOptions(), check=answer)
    assert desk.labels() == {A: "丙", B: "乙"}
    desk.review("later.jsonl", (A, "丁"))
    assert desk.labels()[A] == "丁"


def test_a_problem_is_stored_as_a_code_and_told_in_the_language_of_the_day(desk):
    note_problems(desk.workspace, "thin_class", [thin_class("体育", 1200)])
    [english] = read_problem_log(desk.workspace).noted
    set_language("zh")
    [chinese] = read_problem_log(desk.workspace).noted
    assert english.message != chinese.message == thin_class("体育", 1200).message


def test_retention_keeps_a_report_whose_word_list_the_settings_name(desk):
    runs = [desk.workspace.reports / "train" / f"2026010{day}-000000-x" for day in range(1, 4)]
    for run in runs:
        run.mkdir(parents=True)
    named = desk.workspace.relative(runs[0] / "dictionary.txt")
    configure(desk.workspace.root, f'[text]\ndictionary = "{named}"\n[retention]\nreports = 1')
    retain(desk.workspace, desk.settings)
    assert [run.exists() for run in runs] == [True, False, True]


def test_a_missing_part_is_named(desk):
    desk.add("a.jsonl", (A, "甲"))
    [part] = desk.workspace.parts(desk.workspace.manifest(), "labels")
    part.unlink()
    with pytest.raises(UserError, match=f"{part.name} is missing"):
        desk.read()


def test_no_model_is_deleted_that_the_database_does_not_know(desk):
    workspace = desk.workspace
    train(workspace.root, write_jsonl(desk.folder / "a.jsonl", invented(60, 1)), workers=1)
    [model] = workspace.model_folders()
    unknown = shutil.copytree(model, workspace.model_folder("bayes-0123456789"))
    train(workspace.root, workers=1)
    [moved] = workspace.set_aside.glob(f"*/models/{unknown.name}")
    assert snapshot(moved) == snapshot(model) and not unknown.exists()
