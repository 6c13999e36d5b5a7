"""What a run leaves in Prefect."""

import logging
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from operating import TOKEN, alert_receiver, alerting, artifacts, log_of, runs_of, write
from support import api, cli, configure, eventually, free_port, snapshot

from newsbayes.cli.launch import launch
from newsbayes.errors import UserError
from newsbayes.operations.alert import alert_urls
from newsbayes.workspace.folder import Workspace


def scheduled_train(workspace):
    from newsbayes.flows.train import train

    return train(workspace, return_state=True)


def kept_by_prefect():
    """Logs, parameters, states, artifacts and events are all in its database."""
    for handler in logging.getLogger("prefect.flow_runs").handlers:
        handler.flush()
    return b"".join(p.read_bytes() for p in Path(os.environ["PREFECT_HOME"]).glob("prefect.db*"))


def assert_secret_is_kept(workspace, *outputs):
    stored = snapshot(workspace)
    del stored["newsbayes.toml"]
    assert not [name for name, content in stored.items() if TOKEN.encode() in content]
    assert TOKEN.encode() not in kept_by_prefect()
    assert TOKEN not in "".join(outputs)


def test_the_list_tells_a_run_that_needs_a_person(server, trained):
    version = launch("train", trained).live_version
    (trained / "inbox" / "cut.parquet").write_bytes(b"PAR1")
    launch("train", trained)

    good, bad = runs_of(server, trained)
    assert good["state_name"] == bad["state_name"] == "Nothing new"
    assert good["name"].startswith("train") and bad["name"].startswith("⚠️ train")
    assert runs_of(server, trained, tags={"all_": ["needs-attention"]}) == [bad]

    log = eventually(lambda: len(found := log_of(server, bad)) > 2 and found)
    assert any(level == logging.WARNING and "cut.parquet" in line for level, line in log)
    assert len([line for _, line in log if line.startswith("Finished in state")]) <= 1

    key = {"key": {"any_": [f"{Workspace(trained).slug}-overview"]}}
    [overview] = api(server, "artifacts/filter", {"artifacts": key})
    assert version in overview["data"].replace("\\", "") and "cut" in overview["data"]


def test_a_night_deletes_its_own_workspace_s_old_runs(server, trained):
    def past_run(workspace, days):
        flow = write(server, "flows/", {"name": "newsbayes-score"})
        due = {"scheduled_time": (datetime.now(UTC) - timedelta(days=days)).isoformat()}
        body = {"flow_id": flow["id"], "parameters": {"workspace": str(workspace)}}
        run = write(
            server, "flow_runs/", {**body, "state": {"type": "SCHEDULED", "state_details": due}}
        )
        write(
            server, f"flow_runs/{run['id']}/set_state", {"state": {"type": "FAILED"}, "force": True}
        )
        of_run = {"flow_run_id": run["id"]}
        write(server, "artifacts/", {"type": "markdown", "data": "Summary", **of_run})
        line = {"name": "x", "level": 20, "message": "x", "timestamp": due["scheduled_time"]}
        write(server, "logs/", [{**line, **of_run}])
        return run

    def remains(run):
        runs = api(server, "flow_runs/filter", {"flow_runs": {"id": {"any_": [run["id"]]}}})
        return len(runs), len(artifacts(server, run)), len(log_of(server, run))

    old, recent, foreign = past_run(trained, 31), past_run(trained, 29), past_run("/srv/other", 31)
    configure(trained, "[retention]\nrun_days = 0")
    launch("train", trained)
    assert remains(old) == (1, 1, 1)
    configure(trained, "[retention]\nrun_days = 30")
    launch("train", trained)
    eventually(lambda: remains(old) == (0, 0, 0))
    assert remains(recent) == remains(foreign) == (1, 1, 1)


def test_a_failure_gets_past_urls_that_do_not_work_and_none_is_shown(server, tmp_path):
    with alert_receiver() as (url, heard):
        refused, nobody = f"{url}-old", f"json://127.0.0.1:{free_port()}/{TOKEN}"
        configure(tmp_path, alerting(refused, nobody, f"no-such-service://{TOKEN}", TOKEN, url))
        talkative = {
            "PREFECT_LOGGING_LEVEL": "DEBUG",
            "PREFECT_LOGGING_ROOT_LEVEL": "DEBUG",
            "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "DEBUG",
        }
        done = cli("train", "--workspace", tmp_path, env=talkative)

    [alert] = heard
    assert alert["message"].startswith("Failed: No article has a label")
    for number in (1, 2, 3, 4):
        warning = f"did not get through to URL {number}"
        assert warning in done.stderr and warning.encode() in kept_by_prefect()
    assert_secret_is_kept(tmp_path, done.stdout, done.stderr)


def test_a_slip_in_another_setting_fails_the_night_and_alerts(server, tmp_path):
    with alert_receiver() as (url, heard):
        configure(tmp_path, "recipie = 'bayes'\n" + alerting(url))
        assert scheduled_train(tmp_path).is_failed()
    assert "Did you mean recipe?" in heard[0]["message"]
    assert runs_of(server, tmp_path)[0]["tags"] == ["needs-attention"]


@pytest.mark.parametrize(
    ("toml", "variable"),
    [
        (f'[alerts]\nurls = "json://127.0.0.1/{TOKEN}"', None),
        (f'[alerts]\nurl = ["json://127.0.0.1/{TOKEN}"]', None),
        (f"[alerts]\nurls = [json://127.0.0.1/{TOKEN}]", None),
        (f'alerts = "json://127.0.0.1/{TOKEN}"', None),
        ("", f"json://127.0.0.1/{TOKEN}"),
    ],
    ids=["no list", "wrong key", "no quotes", "no table", "no JSON"],
)
def test_a_malformed_setting_is_not_quoted(server, tmp_path, monkeypatch, capfd, toml, variable):
    configure(tmp_path, toml)
    if variable:
        monkeypatch.setenv("NEWSBAYES_ALERTS__URLS", variable)
    error = scheduled_train(tmp_path).result(raise_on_failure=False)
    assert isinstance(error, UserError)
    assert not alert_urls(Workspace(tmp_path))
    assert_secret_is_kept(tmp_path, str(error), *capfd.readouterr())
