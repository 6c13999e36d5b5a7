"""What an operator sees, in the Prefect UI, on the overview, in alerts and in the terminal."""

import json
import logging
import os
import random
import re
import shlex
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import lxml.html
import polars as pl
import pytest
from operating import (
    NEVER_SOON,
    alert_receiver,
    alerting,
    artifacts,
    deployment,
    log_of,
    runs_of,
    stand_in,
)
from support import (
    api,
    cli,
    command,
    command_json,
    configure,
    ending,
    eventually,
    invented,
    problems,
    sample,
    train,
    without_labels,
    write_jsonl,
)

from newsbayes import UserError, load_model
from newsbayes.cli.launch import launch
from newsbayes.deployments import schedules
from newsbayes.flows.train import train as train_flow
from newsbayes.operations.overview import overview_markdown
from newsbayes.operations.problems import open_problems
from newsbayes.reports import overview
from newsbayes.reports.summary import command as line_to_type
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace


def latest(server, workspace, name):
    """The text of one of the workspace's keyed artifacts."""
    return api(server, f"artifacts/{Workspace(workspace).slug}-{name}/latest")["data"]


def unescaped(markdown):
    return re.sub(r"\\(\W)", r"\1", markdown)


def page_text(file):
    return lxml.html.fromstring(Path(file).read_text("utf-8")).body.text_content()


def add_wrong_labels(workspace):
    rows = invented(300, seed=2)
    labels = random.Random(0).sample([row["label"] for row in rows], len(rows))
    wrong = [{**row, "label": label} for row, label in zip(rows, labels, strict=True)]
    return write_jsonl(workspace / "inbox" / "wrong.jsonl", wrong)


@pytest.fixture(scope="module")
def held_back_once(server, trained_once, tmp_path_factory):
    workspace = shutil.copytree(trained_once, tmp_path_factory.mktemp("held") / "workspace")
    file = add_wrong_labels(workspace)
    result = launch("train", workspace)
    assert result.state == "Held back"
    return workspace, file, result


def assert_all_agree(server, workspace, count):
    # Not through `status`, which would itself bring the overview up to date.
    found = open_problems(Workspace(workspace))
    ids = [problem.id for problem in found]
    assert len(found) == count, found
    for shown in (
        page_text(workspace / "reports/index.html"),
        latest(server, workspace, "overview"),
    ):
        assert ("Open problems" in shown and "Nothing needs a person" not in shown) == bool(ids)
        assert all(name in shown for name in ids)


def test_the_overview_agrees_with_status_after_any_command(server, trained):
    file = add_wrong_labels(trained)
    launch("train", trained)
    command("withdraw", file, "-w", trained)
    assert_all_agree(server, trained, 0)
    command("restore", file, "-w", trained)
    assert_all_agree(server, trained, 1)
    command("withdraw", file, "-w", trained)

    statuses = [200, 500]
    with stand_in(lambda *_: (statuses.pop(), "")) as address:
        configure(trained, alerting(f"json://{address}/token"))
        for count in (1, 0):
            command("test-alert", "-w", trained)
            assert_all_agree(server, trained, count)
    configure(trained, "")

    (trained / "models" / load_model(trained).version / "model.json").unlink()
    command("status", "-w", trained)
    assert_all_agree(server, trained, 1)
    command("check", "--repair", "-w", trained)
    assert_all_agree(server, trained, 2)  # no live model, and its files that were set aside
    assert "No model is live" in page_text(trained / "reports/index.html")


def test_the_keyed_artifacts_show_a_broken_setting_and_then_the_good_night(server, trained):
    cut = trained / "inbox" / "cut.parquet"
    cut.write_bytes(b"PAR1")
    launch("train", trained)
    configure(trained, "recipie = 'bayes'")
    assert train_flow(trained, return_state=True).is_failed()
    shown = unescaped(latest(server, trained, "overview"))
    assert "Unknown setting recipie" in shown and "cut.parquet" in shown
    assert f"\n{line_to_type(trained, 'train')}\n" in shown and "newsbayes dismiss" in shown
    assert latest(server, trained, "train-summary").startswith("## Failed")

    configure(trained, "")
    write_jsonl(trained / "inbox" / "more.jsonl", invented(30, seed=1))
    launch("train", trained)
    assert latest(server, trained, "train-summary").startswith("## Promoted")


def test_a_scoring_shows_its_own_counts_by_class(trained):
    write_jsonl(trained / "inbox" / "new.jsonl", without_labels(invented(90, seed=1)))
    summary = ending("score", trained)[1]
    made = pl.read_parquet(trained / "predictions" / "*" / "*.parquet")["predicted"]
    assert made.n_unique() == 5
    for label, count in made.value_counts().iter_rows():
        assert f"- {label} {count} " in summary.markdown()


def test_each_deployment_links_to_the_overview(server, tmp_path):
    configure(tmp_path, NEVER_SOON)
    workspace, page = Workspace(tmp_path), "http://127.0.0.1:4200/reports"
    ours = schedules.schedules(workspace, load_settings(tmp_path))
    for each in schedules.deployments(workspace, ours, page):
        each.apply()
    for name in ("train", "score"):
        assert f"]({page}/index.html)" in deployment(server, name, tmp_path)["description"]


def test_a_held_back_night_says_so_and_offers_withdraw_first(server, held_back_once):
    workspace, file, result = held_back_once
    [artifact] = artifacts(server, runs_of(server, workspace)[0])
    summary, _, digest = unescaped(artifact["data"]).partition("\n---\n")
    for text in (summary, ending("train", workspace)[1].text()):  # and the night after
        steps = text.partition("What to do next")[2]
        assert steps.index(f"newsbayes withdraw {file}") < steps.index("promote")
        assert "Label more" not in text
    for report in (page_text(result.report), digest):
        assert "This model did not go live" in report[:400]
        first_command = re.search(r"newsbayes \w+.*", report)[0]
        assert first_command == line_to_type(workspace, "withdraw", str(file))
        assert not re.search("label more|more labels", report, re.IGNORECASE)


def test_the_chart_stays_at_the_live_model_after_a_held_back_night(held_back_once, monkeypatch):
    workspace, _, held = held_back_once
    assert train(workspace).state == "Nothing new"
    drawn, draw = [], overview.run_chart
    monkeypatch.setattr(overview, "run_chart", lambda *a, **k: drawn.append(a[1]) or draw(*a, **k))
    overview_markdown(Workspace(workspace), load_settings(workspace))
    live = load_model(workspace).card.scores.macro_f1
    scores = [score for _, score in drawn[0]["Macro F1"]]
    assert len(scores) > 1 and set(scores) == {live} and held.macro_f1 != live


@pytest.mark.parametrize(
    ("form", "named"),
    [
        ({"workers": -1}, "workers"),
        ({"read": {"encoding": "klingon"}}, "read.encoding"),
        ({"recipe": "svm"}, "recipe"),
        ({"paths": ["/no/such/file.csv"]}, "/no/such/file.csv"),
    ],
)
def test_a_wrong_value_in_the_run_form_gets_one_plain_message(server, trained, form, named):
    state = train_flow(str(trained), **form, return_state=True)
    assert isinstance(state.result(raise_on_failure=False), UserError)
    assert named in state.message and len(state.message.splitlines()) <= 2
    assert "newsbayes.toml" not in state.message and problems(trained) == []


def test_an_expected_failure_has_no_traceback_and_a_bug_keeps_its_own(server, trained, monkeypatch):
    def logged():
        assert train_flow(trained, baseline=True, return_state=True).is_failed()
        for handler in logging.getLogger("prefect.flow_runs").handlers:
            handler.flush()
        run = runs_of(server, trained)[-1]
        eventually(lambda: any(line.startswith("Failed: ") for _, line in log_of(server, run)))
        return "\n".join(line for _, line in log_of(server, run))

    shutil.rmtree(trained / "reports")
    (trained / "reports").touch()
    assert "Traceback" not in logged()
    monkeypatch.setattr("newsbayes.training.estimate.fit", lambda *_, **__: 1 / 0)
    assert logged().count("Traceback (most") == 1


def test_a_chinese_alert_gives_its_reason_and_the_overview_s_time(trained):
    with alert_receiver() as (url, heard):
        configure(trained, f'language = "zh"\n{alerting(url)}')
        (trained / "inbox" / "cut.parquet").write_bytes(b"PAR1")
        assert train(trained).state == "Nothing new"
    [alert] = heard
    assert "文件无法读取" in alert["title"]
    assert "Nothing new" not in json.dumps(alert) and "UTC" not in alert["message"]
    [time] = re.findall(r"\d{4}-\d\d-\d\d \d\d:\d\d", alert["message"])
    page = lxml.html.fromstring((trained / "reports/index.html").read_text("utf-8"))
    assert time in page.find_class("problem")[0].text_content()
    assert time in command("status", "-w", trained)[1]


def test_nine_thousand_paths_are_ingested(server, tmp_path):
    folder = tmp_path / ("a-folder-with-a-long-name-" * 2)
    first = write_jsonl(folder / "0.jsonl", sample()[:3])
    paths = [first, *(folder / f"{number}.jsonl" for number in range(1, 9_000))]
    for path in paths[1:]:
        path.symlink_to(first)
    assert len(json.dumps(list(map(str, paths)))) > 512 * 1024
    assert launch("ingest", tmp_path / "news", paths=paths).added == 3


def test_a_run_starts_while_the_server_is_writing_another(server, tmp_path):
    configure(tmp_path, NEVER_SOON)
    ours = schedules.schedules(Workspace(tmp_path), load_settings(tmp_path))
    created = schedules.deployments(Workspace(tmp_path), ours, "")[0].apply()
    file = Path(os.environ["PREFECT_HOME"]) / "prefect.db"
    with closing(sqlite3.connect(file, timeout=60, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        (timer := threading.Timer(1, other.rollback)).start()
        try:
            run = api(server, f"deployments/{created}/create_flow_run", {})
        finally:
            timer.join()
    assert run["state_type"] == "SCHEDULED"


def test_a_problem_is_said_once_and_as_text(server, trained):
    (trained / "inbox" / "cut\x1b[2J.parquet").write_bytes(b"PAR1")
    for words in ("train", "status"):
        done = cli(words, "-w", trained)
        said = done.stdout + done.stderr
        cause = problems(trained)[0]["message"].splitlines()[1].replace("\x1b", "\ufffd")
        assert "[2J" in cause and said.count(cause) == said.count("newsbayes dismiss") == 1
        assert "\x1b" not in said


def test_a_printed_command_runs_for_a_class_that_looks_like_an_option(tmp_path):
    rows = [{**row, "label": row["label"].replace("体育", "-xyz")} for row in sample()]
    train(tmp_path, write_jsonl(tmp_path / "first.jsonl", rows))
    slip = [{**row, "label": "-xyzz"} for row in invented(2, seed=1, labels=["体育"], noise=0)]
    train(tmp_path, write_jsonl(tmp_path / "slip.jsonl", slip))
    [problem] = problems(tmp_path)
    assert "rename" in problem["command"]
    assert command(*shlex.split(problem["command"])[1:])[0] == 0
    assert command_json("status", "-w", tmp_path)["classes"]["-xyz"] == 42
