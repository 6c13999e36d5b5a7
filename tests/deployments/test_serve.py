"""`serve` as an operator meets it. Each start costs seconds, so each test is a long story."""

import os
import signal
import socket
from datetime import datetime
from zoneinfo import ZoneInfo

import httpx
import polars as pl
import psutil
import pytest
from operating import (
    NEVER_SOON,
    Relay,
    alert_receiver,
    alerting,
    artifacts,
    deployment,
    ended,
    own_password,
    runs_of,
    serving,
    start_run,
    starting_to_serve,
    task_runs,
    write,
)
from support import (
    PASSWORDS,
    api,
    cli,
    configure,
    eventually,
    free_port,
    sample,
    write_jsonl,
)

from newsbayes import UserError, load_model
from newsbayes.deployments import schedules
from newsbayes.deployments.hosting import hosting
from newsbayes.operations.problems import open_problems
from newsbayes.settings import load_settings
from newsbayes.settings.service import ServerOptions
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.service import read_service, report_url


def problems(workspace):
    return [problem.kind for problem in open_problems(Workspace(workspace))]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def own_server(service):
    children = psutil.Process(service.pid).children()
    [server] = [child for child in children if "server_process" in " ".join(child.cmdline())]
    return server


def start_stuck_run(url, deployment):
    """The test holds the store's lock, so the run stays in its first task."""
    run = start_run(url, deployment)
    eventually(lambda: any(task["state_type"] == "RUNNING" for task in task_runs(url, run)), 300)
    return run


def test_both_schedules_fire_on_its_own_server_and_outlive_a_restart(no_server, tmp_path):
    workspace, port = tmp_path / "news", free_port()
    origin = f"http://127.0.0.1:{port}"
    url = f"{origin}/api"
    hour = (datetime.now(ZoneInfo("Asia/Shanghai")).hour + 12) % 24
    configure(workspace, f'[schedule]\ntrain = "0 {hour} * * *"\nscore = "30 {hour} * * *"\n')
    write_jsonl(workspace / "inbox" / "labelled.jsonl", sample())
    new = write_jsonl(workspace / "inbox" / "new.jsonl", sample("unlabelled"))
    env = {**no_server, "PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS": "1"}

    def bring_forward(name):
        """Makes the scheduler's next run due now, and returns it once it has ended."""
        ours = {"deployments": {"id": {"any_": [deployment(url, name, workspace)["id"]]}}}
        coming = {**ours, "sort": "EXPECTED_START_TIME_ASC"}
        run = eventually(lambda: api(url, "flow_runs/filter", coming), 300)[0]
        noted = read_service(Workspace(workspace)).due[name][0]
        assert run["auto_scheduled"] and datetime.fromisoformat(run["expected_start_time"]) == noted
        assert noted.hour == hour
        due = {"type": "SCHEDULED", "state_details": {"scheduled_time": run["created"]}}
        write(url, f"flow_runs/{run['id']}/set_state", {"state": due, "force": True})
        return {**run, "state": ended(url, run)}

    with serving(workspace, "--port", port, **env) as process:
        secret, auth = workspace / "service" / "password", own_password(workspace)
        log = workspace.with_suffix(".log").read_text()
        assert secret.stat().st_mode & 0o777 == 0o600 and str(secret) in log and auth[1] not in log
        for route in ("/api/admin/version", "/reports/index.html"):
            assert httpx.get(origin + route).status_code == 401
        PASSWORDS[url] = ":".join(auth)
        train = deployment(url, "train", workspace)
        trained, scored = bring_forward("train"), bring_forward("score")
        assert (trained["state"]["name"], scored["state"]["name"]) == ("Promoted", "Scored")

        version = load_model(workspace).version
        assert version in trained["state"]["message"]
        [summary] = artifacts(url, trained)
        assert summary["description"] == "Summary: Promoted"
        assert f"({origin}/reports/index.html)" in summary["data"]
        assert version in httpx.get(f"{origin}/reports/index.html", auth=auth).text
        assert "ingest" in {task["name"] for task in task_runs(url, trained)}
        predictions = pl.read_parquet(workspace / "predictions" / "*" / "*.parquet")
        assert predictions["model_version"].to_list() == [version] * 20

        assert "goes on without it" not in cli("ingest", "-w", workspace, env=no_server).stderr
        assert runs_of(url, workspace)[-1]["name"].startswith("ingest")

        assert "<title>Prefect" in httpx.get(f"{origin}/v2/").text
        for asking, allowed in ((origin, origin), ("http://localhost:1", None)):
            reply = httpx.get(f"{url}/health", headers={"Origin": asking})
            assert reply.headers.get("Access-Control-Allow-Origin") == allowed
        settings = api(url, "admin/settings")["server"]
        assert not settings["analytics_enabled"]
        assert settings["concurrency"]["lease_storage"].endswith("filesystem")

        by_hand = [{"schedule": {"cron": "0 12 29 2 *"}, "active": False}]
        write(url, f"deployments/{train['id']}/schedules", by_hand)
        family = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(200) == 0
        assert all(map(is_gone, family)) and "dead_service" not in problems(workspace)

    env["PREFECT_SERVER_API_AUTH_STRING"] = "desk:word"
    signed = httpx.Client(base_url=origin, auth=("desk", "word"), timeout=100)
    with alert_receiver() as (alerts, heard), signed:
        configure(workspace, f"{NEVER_SOON}{alerting(alerts)}[server]\nport = {port}\n")
        with serving(workspace, **env) as process:
            for route in (f"/api/deployments/{train['id']}", "/reports/index.html"):
                assert httpx.get(origin + route).status_code == 401
                assert signed.get(route).status_code == 200
            again = signed.get(f"/api/deployments/{train['id']}").json()
            kept = {entry["schedule"]["cron"]: entry for entry in again["schedules"]}
            assert set(kept) == {"0 2 29 2 *", "0 12 29 2 *"} and not again["paused"]
            assert kept["0 2 29 2 *"]["active"] and not kept["0 12 29 2 *"]["active"]
            assert kept["0 2 29 2 *"]["schedule"]["timezone"] == "Asia/Shanghai"

            own_server(process).kill()
            eventually(lambda: any("Waiting" in alert["title"] for alert in heard))
            eventually(lambda: "server_outage" not in problems(workspace), 300)

            # A command finds the service by itself, or does without if it lacks the password.
            label = ["score", new, "--output", tmp_path / "out.csv", "--workspace", workspace]
            assert "goes on without it" in cli(*label, env=no_server).stderr
            joined = cli(*label, env=env)
            assert "labelled 20 articles" in joined.stdout and not joined.stderr
            assert not secret.exists()

            server = own_server(process)
            process.kill()
            eventually(lambda: is_gone(server))
    assert "dead_service" in problems(workspace)


def test_killed_runs_and_mistakes_alert_and_do_not_block_the_next(server, trained, tmp_path):
    with alert_receiver() as (alerts, heard):
        # Were the form's defaults to win over label_from, this file would be read differently.
        toml = f'{NEVER_SOON}{alerting(alerts)}[read]\nlabel_from = "folder"'
        configure(trained, toml)
        write_jsonl(trained / "inbox" / "体育" / "new.jsonl", sample("unlabelled")[:2])
        with serving(trained) as process, Workspace(trained).lock("store"):
            train, reports = deployment(server, "train", trained), report_url(Workspace(trained))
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

            mistyped = start_run(server, train, workspace=str(tmp_path / "wrokspace"))
            assert "wrokspace is not a workspace" in ended(server, mistyped)["message"]
            assert not (tmp_path / "wrokspace").exists()

            configure(trained, "[alerts\n")
            assert ended(server, start_run(server, train))["name"] == "Failed"
            assert "not valid TOML" in heard[-1]["message"]
            configure(trained, toml)

            fields = train["parameter_openapi_schema"]["definitions"]["ReadOptions"]["properties"]
            form = {name: field["default"] for name, field in fields.items() if "default" in field}
            assert ended(server, start_run(server, train, read=form))["name"] == "Promoted"
            assert sum(load_model(trained).card.class_sizes) == 202
            page = httpx.get(reports, auth=own_password(trained))  # on last time's port
            assert load_model(trained).version in page.text
            assert httpx.get(reports).status_code == 401

            with pytest.raises(UserError, match="being served already"):
                hosting(Workspace(trained), ServerOptions()).__enter__()

            with Workspace(trained).lock("store"):
                stopped = start_stuck_run(server, train)
                family = psutil.Process(process.pid).children(recursive=True)
                process.terminate()
                assert process.wait(200) == 0
            assert all(map(is_gone, family))
            assert ended(server, stopped)["name"] == "Cancelled"
    states = [alert["title"].split()[2] for alert in heard]
    assert states == ["Crashed", "Crashed", "Failed", "Failed"]
    assert deployment(server, "train", trained)["schedules"][0]["active"]


def test_it_waits_out_an_outage_and_catches_up(server, trained):
    workspace, log = Workspace(trained), trained.with_suffix(".log")
    with alert_receiver() as (alerts, heard), Relay(server) as relay:
        configure(trained, NEVER_SOON + alerting(alerts))
        relay.cut()
        env = {"PREFECT_API_URL": relay.url, "PREFECT_CLIENT_MAX_RETRIES": "1"}
        with starting_to_serve(trained, **env) as process:
            eventually(lambda: heard, 300)
            assert problems(trained) == ["server_outage"]
            relay.mend()
            eventually(lambda: "The UI is at" in log.read_text())
            assert problems(trained) == []

            with workspace.lock("store"):
                cut_off = start_stuck_run(server, deployment(server, "train", trained))
                relay.cut()
                eventually(lambda: len(heard) > 1)
                with workspace.lock("train"):  # the run lets go of it
                    pass
            relay.mend()
            assert ended(server, cut_off)["name"] == "Crashed"
            eventually(lambda: runs_of(server, trained)[-1]["state_name"] == "Nothing new", 300)
            assert problems(trained) == []
            process.terminate()
            assert process.wait(200) == 0
    assert [alert["title"].split()[2] for alert in heard] == ["Waiting", "Waiting", "Crashed"]


def test_workspaces_of_one_name_share_a_server(server, tmp_path):
    for workspace in (neighbours := [tmp_path / "a" / "news", tmp_path / "b" / "news"]):
        configure(workspace, NEVER_SOON)
        ours = schedules.schedules(Workspace(workspace), load_settings(workspace))
        for each in schedules.deployments(Workspace(workspace), ours, ""):
            each.apply()
    for workspace in neighbours:
        assert deployment(server, "train", workspace)["parameters"] == {"workspace": str(workspace)}


def test_a_port_that_is_in_use_is_refused(tmp_path):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with socket.create_server(("127.0.0.1", 0)) as taken, temporary_settings({PREFECT_API_URL: ""}):
        options = ServerOptions(port=taken.getsockname()[1])
        with pytest.raises(UserError, match="is in use"):
            hosting(Workspace(tmp_path / "news"), options).__enter__()
    assert not (tmp_path / "news").exists()


def test_a_wrong_cron_line_gets_a_plain_message(server, tmp_path):
    done = cli("serve", "-w", tmp_path / "news", env={"NEWSBAYES_SCHEDULE__SCORE": "at seven"})
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 2
    assert "schedule.score: 'at seven' is not a cron" in done.stderr
    assert not (tmp_path / "news").exists()
