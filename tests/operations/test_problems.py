from datetime import date, timedelta

import polars as pl
import pytest
from support import (
    cli,
    command,
    command_json,
    configure,
    ending,
    follow_status,
    invented,
    problems,
    run,
    sample,
    train,
    write_jsonl,
)

from newsbayes import UserError, load_model
from newsbayes.operations import conclude
from newsbayes.workspace.folder import Workspace


@pytest.fixture
def alerts(monkeypatch):
    """The summaries that were handed over for sending. tests/flows covers the sending."""
    sent = []
    monkeypatch.setattr(conclude, "alert", lambda _, __, summary: not sent.append(summary))
    return sent


@pytest.fixture
def workspace(trained):
    configure(trained, "[storage]\nsettle_seconds = 0")
    return trained


def truncated(folder):
    pl.DataFrame(sample()).write_parquet(file := folder / "cut.parquet")
    file.write_bytes(file.read_bytes()[:2000])
    return file


def all_rejected(folder):
    return write_jsonl(folder / "noise.jsonl", [{"body": "！！", "label": "体育"}] * 3)


@pytest.mark.parametrize(
    ("make", "kind"), [(truncated, "unread_file"), (all_rejected, "rejected_file")]
)
def test_a_bad_file_is_a_problem_every_night_and_alerts_once(workspace, alerts, make, kind):
    assert command("status", "--check", "-w", workspace)[0] == 0
    file, seen = make(workspace / "inbox"), []
    for _ in range(2):
        result, summary = ending("train", workspace)
        [problem] = problems(workspace)
        seen.append(problem)
        assert (result.state, problem["kind"], problem["subject"]) == (
            "Nothing new",
            kind,
            str(file),
        )
        assert summary.text().splitlines()[2] == "1 problem needs a person"
    assert seen[0] == seen[1] and len(alerts) == 1 and file.name in alerts[0].text()
    assert command("status", "--check", "-w", workspace)[0] == 1

    follow_status(workspace)
    train(workspace)
    assert command("status", "--check", "-w", workspace)[0] == 0 and len(alerts) == 1


def test_a_problem_ends_with_its_cause_and_a_dismissal_covers_one_case(workspace, alerts):
    file = truncated(workspace / "inbox")
    train(workspace)
    command_json("dismiss", file, "-w", workspace)
    file.write_bytes(file.read_bytes()[:1000])
    train(workspace)
    assert len(problems(workspace)) == 1 and len(alerts) == 2
    pl.DataFrame(sample()).write_parquet(file)
    train(workspace)
    assert problems(workspace) == []

    truncated(workspace / "inbox")
    train(workspace)
    assert len(problems(workspace)) == 1
    file.unlink()
    assert problems(workspace) == []
    with pytest.raises(UserError, match="No open problem"):
        command("dismiss", "unread_file", "-w", workspace)


def test_an_alert_that_reached_nobody_is_tried_again(workspace, monkeypatch):
    answers = [False, True]
    monkeypatch.setattr(conclude, "alert", lambda *_: answers.pop(0))
    truncated(workspace / "inbox")
    for _ in range(3):
        train(workspace)
    assert answers == []


def test_a_mistyped_class_waits_and_the_rest_of_the_night_goes_on(workspace):
    slip = {**invented(1, seed=1, labels=("体育",))[0], "label": "体肓"}
    write_jsonl(workspace / "inbox" / "a.jsonl", [slip, *invented(20, seed=2)])
    result = train(workspace)
    assert (result.state, result.articles) == ("Promoted", 220)
    [problem] = problems(workspace)
    assert problem["subject"] == "体肓" and "did you mean 体育" in problem["message"]

    follow_status(workspace)
    assert (problems(workspace), train(workspace).articles, problems(workspace)) == ([], 221, [])
    assert "体肓" not in load_model(workspace).classes
    assert "settle_seconds = 0" in (workspace / "newsbayes.toml").read_text("utf-8")


def test_a_new_class_joins_once_it_has_enough_articles(workspace):
    rows = [{**row, "label": "足球"} for row in invented(5, seed=3, labels=("体育",), noise=0)]
    write_jsonl(workspace / "inbox" / "a.jsonl", rows[:4])
    train(workspace)
    assert "4 of the 5 articles" in (message := problems(workspace)[0]["message"])
    assert "read most like 体育" in message
    write_jsonl(workspace / "inbox" / "b.jsonl", rows[4:])
    assert train(workspace).gate.new_classes == ("足球",) and problems(workspace) == []


def test_a_rename_carries_earlier_renames_along(workspace):
    for old, new in [("娱乐", "文体"), ("体育", "文体"), ("文体", "休闲")]:
        command_json("rename", old, new, "-w", workspace)
    assert command_json("status", "-w", workspace)["classes"]["休闲"] == 80
    with pytest.raises(UserError, match="No article has the label 文体"):
        command("rename", "文体", "其他", "-w", workspace)


def test_a_silent_crawler_and_drift_last_until_a_usual_day(workspace, alerts):
    for _ in range(2):
        assert run("score", workspace).state == "Empty inbox"
    assert [p["kind"] for p in problems(workspace)] == ["silent_crawler"] and len(alerts) == 1
    odd = [{"body": row["body"]} for row in invented(100, seed=4, labels=("体育",), noise=0)]
    write_jsonl(workspace / "inbox" / "a.jsonl", odd)
    assert run("score", workspace).state == "Drift"
    train(workspace)
    assert [p["kind"] for p in problems(workspace)] == ["drift"] and len(alerts) == 2
    configure(workspace, "[storage]\nsettle_seconds = 0\n[drift]\nunseen_words = 9.0")
    usual = [{"body": row["body"][:-1], "title": row["title"]} for row in sample()]
    write_jsonl(workspace / "inbox" / "b.jsonl", usual)
    later = run("score", workspace, date=date.today() + timedelta(2))
    assert (later.state, problems(workspace)) == ("Scored", [])


def test_a_failed_night_stays_a_problem_until_one_ends_well(workspace, alerts):
    store = Workspace.at(workspace)
    conclude.conclude_failure("train", store, "Failed", "A slip.", given_paths=True)
    assert problems(workspace) == []
    conclude.conclude_failure("train", store, "Crashed", "The run was killed.")
    assert [(p["kind"], p["subject"]) for p in problems(workspace)] == [("failed_run", "train")]
    follow_status(workspace)
    assert problems(workspace) == [] and len(alerts) == 2


def test_a_monitor_with_a_mistyped_path_is_refused(tmp_path):
    with pytest.raises(UserError, match="is not a workspace"):
        command("status", "--check", "-w", tmp_path / "nowhere")


@pytest.mark.parametrize("name", ["*.weights.npy", "model.json", "out_of_fold.parquet"])
def test_a_damaged_live_model_is_a_problem_until_status_has_mended_it(workspace, name):
    version, path = load_model(workspace).version, min(workspace.glob(f"models/*/{name}"))
    path.write_bytes(path.read_bytes()[:200])
    [problem] = problems(workspace)
    assert problem["kind"] == "damaged_model" and str(path) in problem["message"]
    for _ in range(2):
        follow_status(workspace)
    assert (problems(workspace), load_model(workspace).version) == ([], version)


def test_a_dismissed_failure_does_not_hide_one_with_another_cause(workspace, alerts):
    store = Workspace.at(workspace)
    conclude.conclude_failure("train", store, "Failed", "A slip.")
    command_json("dismiss", "failed_run", "-w", workspace)
    conclude.conclude_failure("train", store, "Failed", "The disk is full.")
    [problem] = problems(workspace)
    assert "The disk is full." in problem["message"]


def test_an_unread_file_ends_when_its_earlier_bytes_are_back(workspace):
    pl.DataFrame(invented(10, seed=3)).write_parquet(file := workspace / "inbox" / "a.parquet")
    good, other = file.read_bytes(), write_jsonl(workspace.parent / "b.jsonl", invented(2, seed=4))
    steps = [(good, [], 0), (good[:100], [], 1), (good[:90], [other], 1), (good, [], 0)]
    for content, paths, count in steps:
        file.write_bytes(content)
        run("ingest", workspace, paths=paths)
        assert len(problems(workspace)) == count


def test_a_damaged_table_sends_the_operator_to_check(workspace):
    path = min(workspace.glob("labels/*.parquet"))
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(UserError, match=f"(?s){path.name}.*newsbayes check"):
        train(workspace)
    done = cli("status", "-w", workspace)
    assert done.returncode == 1 and "newsbayes check" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_rename_keeps_the_rights_of_the_settings_and_a_link_to_them(workspace):
    link = workspace / "newsbayes.toml"
    (real := link.rename(workspace.parent / "real.toml")).chmod(0o600)
    link.symlink_to(real)
    command_json("rename", "娱乐", "文体", "-w", workspace)
    assert link.is_symlink() and "文体" in real.read_text("utf-8")
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_renamed_name_comes_back_only_by_undoing_the_rename(workspace):
    before = command_json("status", "-w", workspace)["classes"]
    command_json("rename", "娱乐", "文体", "-w", workspace)
    with pytest.raises(UserError, match="itself renamed"):
        command("rename", "体育", "娱乐", "-w", workspace)
    command_json("rename", "文体", "娱乐", "-w", workspace)
    assert command_json("status", "-w", workspace)["classes"] == before


def test_what_came_through_a_linked_inbox_is_no_silence(workspace):
    (workspace / "inbox").rename(crawl := workspace.parent / "crawl")
    (workspace / "inbox").symlink_to(crawl)
    write_jsonl(crawl / "a.jsonl", invented(6, seed=8))
    run("ingest", workspace)
    assert run("score", workspace).state != "Empty inbox"
