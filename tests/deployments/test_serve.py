import json
import os
import signal
import socket
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager

import polars as pl
import psutil
import pytest
from operating import alert_receiver, artifacts, ended, running, start_run, task_runs
from support import api, cli, configure, eventually, free_port, sample, write_jsonl

from newsbayes import load_model
from newsbayes.store.workspace import Workspace

NEVER_SOON = '[schedule]\ntrain = "0 2 29 2 *"\nscore = "0 7 29 2 *"\n'
OWN_SERVER = {"PREFECT_API_URL": ""}


@contextmanager
def serving(workspace, *flags, **env):
    log = workspace.with_suffix(".log")
    command = [sys.executable, "-m", "newsbayes", "serve", "--workspace", workspace, *flags]
    with running(command, log, {"PREFECT_RUNNER_POLL_FREQUENCY": "1", **env}) as process:
        eventually(lambda: "The UI is at" in log.read_text() or process.poll() is not None, 240)
        assert process.poll() is None
        yield process


def deployment(url, name, workspace):
    return api(url, f"deployments/name/newsbayes-{name}/{name}-{Workspace(workspace).slug}")


def runs(url, deployment, state):
    return api(
        url,
        "flow_runs/filter",
        {
            "deployments": {"id": {"any_": [deployment["id"]]}},
            "flow_runs": {"state": {"name": {"any_": [state]}}},
        },
    )


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_stuck_run(url, deployment):
    """The test holds the store's lock, so the run stays in its first task."""
    run = start_run(url, deployment)
    eventually(lambda: any(task["state_type"] == "RUNNING" for task in task_runs(url, run)))
    return run


def test_both_schedules_fire_on_its_own_server_and_outlive_a_restart(tmp_path):
    workspace, port = tmp_path / "news", free_port()
    origin = f"http://127.0.0.1:{port}"
    url = f"{origin}/api"
    configure(workspace, '[schedule]\ntrain = "* * * * * */8"\nscore = "* * * * * 6-59/8"\n')
    write_jsonl(workspace / "inbox" / "labelled.jsonl", sample())
    write_jsonl(workspace / "inbox" / "new.jsonl", sample("unlabelled"))
    env = {
        **OWN_SERVER,
        "PREFECT_HOME": str(tmp_path / "prefect"),
        "PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS": "1",
        "PREFECT_SERVER_SERVICES_SCHEDULER_MAX_RUNS": "20",
    }
    with serving(workspace, "--port", port, **env) as process:
        train, score = (deployment(url, name, workspace) for name in ("train", "score"))
        [trained] = eventually(lambda: runs(url, train, "Promoted"))
        [scored] = eventually(lambda: runs(url, score, "Scored") or runs(url, score, "Drift"))
        assert trained["auto_scheduled"] and scored["auto_scheduled"]

        version = load_model(workspace).version
        assert version in trained["state"]["message"]
        summary, *others = artifacts(url, trained)
        assert summary["description"] == "Summary: Promoted"
        assert "200 had a label" in summary["data"] and others
        assert "ingest" in {task["name"] for task in task_runs(url, trained)}
        folder = artifacts(url, scored)[0]["data"].split("```")[-2].strip()
        predictions = pl.read_parquet(f"{folder}/*.parquet")
        assert predictions["model_version"].to_list() == [version] * 20

        with urllib.request.urlopen(f"{origin}/v2/") as page:
            assert b"<title>Prefect" in page.read()
        for asking, allowed in ((origin, origin), ("http://localhost:1", None)):
            request = urllib.request.Request(f"{url}/health", headers={"Origin": asking})
            with urllib.request.urlopen(request) as reply:
                assert reply.headers["Access-Control-Allow-Origin"] == allowed
        settings = api(url, "admin/settings")["server"]
        assert not settings["analytics_enabled"]
        assert settings["concurrency"]["lease_storage"].endswith("filesystem")

        family = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(120) == 0
        assert all(map(is_gone, family))

    configure(workspace, f"{NEVER_SOON}[server]\nport = {port}\n")
    with serving(workspace, **env, PREFECT_SERVER_API_AUTH_STRING="desk:word") as process:
        with pytest.raises(urllib.error.HTTPError, match="401"):
            deployment(url, "train", workspace)
        route, signed = f"{url}/deployments/{train['id']}", {"Authorization": "Basic ZGVzazp3b3Jk"}
        with urllib.request.urlopen(urllib.request.Request(route, headers=signed)) as reply:
            again = json.load(reply)
        [entry] = again["schedules"]
        assert entry["active"] and not again["paused"]
        assert entry["schedule"]["cron"] == "0 2 29 2 *"
        assert entry["schedule"]["timezone"] == "Asia/Shanghai"

        family = psutil.Process(process.pid).children()
        [server] = [child for child in family if "server" in child.cmdline()]
        process.kill()
        eventually(lambda: is_gone(server))


def test_killed_runs_alert_and_do_not_block_the_next(server, trained, tmp_path):
    other = tmp_path / "other" / trained.name
    configure(other, NEVER_SOON)
    with alert_receiver() as (alerts, heard), serving(other) as neighbour:
        # Were the form's defaults to win over label_from, this file would be read differently.
        configure(
            trained, f'{NEVER_SOON}[alerts]\nurls = ["{alerts}"]\n[read]\nlabel_from = "folder"'
        )
        write_jsonl(trained / "inbox" / "体育" / "new.jsonl", sample("unlabelled")[:2])
        with serving(trained) as process, Workspace(trained).lock("store"):
            train = deployment(server, "train", trained)
            assert deployment(server, "train", other)["parameters"] == {"workspace": str(other)}

            killed = start_stuck_run(server, train)
            [child] = psutil.Process(process.pid).children()
            child.kill()
            assert ended(server, killed)["name"] == "Crashed"
            [summary] = eventually(lambda: artifacts(server, killed))
            assert "too little memory" in summary["data"]
            assert "too little memory" in heard[0]["message"]

            abandoned = start_stuck_run(server, train)

        with serving(trained) as process:
            assert ended(server, abandoned)["name"] == "Crashed"
            assert [task["state_type"] for task in task_runs(server, abandoned)] == ["CRASHED"]

            fields = train["parameter_openapi_schema"]["definitions"]["ReadOptions"]["properties"]
            form = {name: field["default"] for name, field in fields.items() if "default" in field}
            run = start_run(server, train, read=form)
            assert ended(server, run)["name"] == "Promoted"
            assert sum(load_model(trained).card.class_sizes) == 202

            second = cli("serve", "--workspace", trained)
            assert (second.returncode, "being served already" in second.stderr) == (2, True)

            with Workspace(trained).lock("store"):
                stopped = start_stuck_run(server, train)
                family = psutil.Process(process.pid).children(recursive=True)
                process.terminate()
                neighbour.terminate()
                assert process.wait(120) == 0
            assert all(map(is_gone, family))
            assert ended(server, stopped)["name"] == "Cancelled"
        assert neighbour.wait(120) == 0
    assert [alert["title"] for alert in heard] == ["newsbayes train: Crashed (workspace)"] * 2
    assert deployment(server, "train", trained)["schedules"][0]["active"]


@pytest.mark.parametrize(
    ("flags", "env", "message"),
    [
        (["--host", "0.0.0.0"], {}, "PREFECT_SERVER_API_AUTH_STRING"),
        ([], {}, "is in use"),
        ([], {"NEWSBAYES_SCHEDULE__SCORE": "at seven"}, "schedule.score: 'at seven' is not a cron"),
    ],
)
def test_a_mistake_gets_a_plain_message(tmp_path, flags, env, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flags = [*flags, "--port", taken.getsockname()[1], "--workspace", tmp_path / "news"]
        done = cli("serve", *flags, env={**OWN_SERVER, **env})
    assert done.returncode == 2
    assert message in done.stderr and len(done.stderr.splitlines()) == 2
    assert not (tmp_path / "news").exists()
