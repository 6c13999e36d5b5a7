"""Commands with no server, with a temporary one, and with one that goes away."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import psutil
import pytest
from operating import Relay, processes_at, running, stand_in
from support import (
    api,
    cli,
    cli_json,
    eventually,
    free_port,
    invented,
    sample,
    snapshot,
    write_jsonl,
)

from newsbayes import load_model
from newsbayes.deployments.addresses import bypass_proxies
from newsbayes.workspace.folder import Workspace

TRAIN = [sys.executable, "-m", "newsbayes", "train", "--workspace"]


def recorded(env, query):
    with closing(sqlite3.connect(Path(env["PREFECT_HOME"]) / "prefect.db")) as database:
        return database.execute(query).fetchall()


def test_given_files_are_labelled_without_prefect(trained, tmp_path):
    file, output = write_jsonl(tmp_path / "new.jsonl", sample("unlabelled")), tmp_path / "out.csv"
    env = {"PREFECT_API_URL": "", "PYTHONPROFILEIMPORTTIME": "1"}
    done = cli("score", file, "--output", output, "--workspace", trained, env=env, cwd=tmp_path)
    assert done.returncode == 0 and output.exists()
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "polars" in imported and "prefect" not in imported


def test_a_server_that_a_profile_names_is_not_passed_over(tmp_path):
    url = f"http://127.0.0.1:{free_port()}/api"
    (tmp_path / "profiles.toml").write_text(
        f'active = "team"\n[profiles.team]\nPREFECT_API_URL = "{url}"'
    )
    env = {"PREFECT_API_URL": "", "PREFECT_HOME": str(tmp_path)}
    done = cli("train", "--workspace", tmp_path / "news", env=env)
    assert done.returncode == 2 and f"No Prefect server answers at {url}." in done.stderr


def test_a_temporary_server_records_all_despite_a_password_and_proxies(no_server, tmp_path):
    file, proxied = write_jsonl(tmp_path / "news.jsonl", sample()), []
    with stand_in(lambda path, _: (proxied.append(path), (502, ""))[1]) as proxy:
        env = {
            **no_server,
            "PREFECT_SERVER_API_AUTH_STRING": "desk:word",
            **dict.fromkeys(("HTTP_PROXY", "http_proxy"), f"http://{proxy}"),
            **dict.fromkeys(("ALL_PROXY", "all_proxy"), f"socks5://{proxy}"),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), ""),
        }
        result = cli_json("train", file, "--workspace", tmp_path / "news", env=env)
    assert result["state"] == "Promoted" and not proxied
    assert not processes_at(env["PREFECT_HOME"])

    assert recorded(env, "SELECT state_name FROM flow_run") == [("Promoted",)]
    tasks = recorded(env, "SELECT name, state_type FROM task_run")
    assert {state for _, state in tasks} == {"COMPLETED"}
    steps = {name.split()[0] for name, _ in tasks}
    assert steps == {*result["seconds"], "alert"} - {"merge"} >= {"plan", "group", "gate"}
    [(page,)] = recorded(env, "SELECT data FROM artifact WHERE flow_run_id IS NOT NULL")
    assert page.startswith('"## Promoted') and "data:image" in page
    assert recorded(env, "SELECT 1 FROM log WHERE message LIKE 'Promoted:%'")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_an_interrupted_command_stops_its_temporary_server(no_server, trained, number, status):
    log = trained.with_suffix(".log")
    with Workspace(trained).lock("train"), running([*TRAIN, trained], log, no_server) as command:
        if number == signal.SIGINT:
            eventually(lambda: "Waiting for another run" in log.read_text())
            [server] = psutil.Process(command.pid).children()
            [port] = {c.laddr.port for c in server.net_connections() if c.status == "LISTEN"}
            assert httpx.get(f"http://127.0.0.1:{port}/api/admin/version").status_code == 401
        else:  # while the server starts
            eventually(lambda: len(processes_at(no_server["PREFECT_HOME"])) > 1)
        command.send_signal(number)
        assert command.wait(200) == status
        assert not processes_at(no_server["PREFECT_HOME"])
    if number == signal.SIGINT:
        assert recorded(no_server, "SELECT state_name, tags FROM flow_run") == [("Crashed", "[]")]
    assert "Traceback" not in log.read_text()


def test_a_run_finishes_its_work_and_says_so_when_its_server_is_gone(server, trained):
    log, workspace = trained.with_suffix(".log"), Workspace(trained)
    write_jsonl(trained / "inbox" / "more.jsonl", invented(30, seed=1))
    with Relay(server) as relay, ExitStack() as held:
        held.enter_context(workspace.lock("store"))  # inside a task, whose events are under way
        env = {"PREFECT_API_URL": relay.url, "PREFECT_CLIENT_MAX_RETRIES": "0"}
        with running([*TRAIN, trained], log, env) as command:
            eventually(lambda: "Waiting for another run" in log.read_text())
            running_now = {"task_runs": {"state": {"type": {"any_": ["RUNNING"]}}}}
            eventually(lambda: api(server, "task_runs/filter", running_now))
            relay.cut()
            held.close()
            eventually(lambda: f"server at {relay.url} stopped answering" in log.read_text(), 120)
            assert command.wait(60) == 1
    assert "Traceback" not in log.read_text()
    assert sum(load_model(trained).card.class_sizes) == 230


def test_the_user_s_own_prefect_is_left_alone(empty_database, tmp_path):
    theirs, ours = tmp_path / ".prefect" / "prefect.db", tmp_path / "data/newsbayes/prefect"
    theirs.parent.mkdir()
    theirs.touch()
    ours.mkdir(parents=True)
    shutil.copy(empty_database, ours / "prefect.db")
    env = {
        **dict.fromkeys(("PREFECT_API_URL", "PREFECT_HOME"), ""),
        "HOME": str(tmp_path),
        "XDG_DATA_HOME": str(tmp_path / "data"),
        "PREFECT_API_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{theirs}",
    }
    cli_json("ingest", "-w", tmp_path / "news", env=env, cwd=tmp_path)
    assert snapshot(theirs.parent) == {"prefect.db": b""}
    assert recorded({"PREFECT_HOME": ours}, "SELECT count(*) FROM flow_run") == [(1,)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, {}),
        ({"no_proxy": "*", "http_proxy": "p"}, {"no_proxy": "*", "http_proxy": "p"}),
        (
            {"NO_PROXY": "desk, localhost", "all_proxy": "socks://p"},
            {
                **dict.fromkeys(("no_proxy", "NO_PROXY"), "desk,localhost,127.0.0.1,::1"),
                "all_proxy": "socks5://p",
            },
        ),
    ],
)
def test_the_user_s_proxies_stay_for_all_but_loopback(monkeypatch, given, expected):
    monkeypatch.setattr(os, "environ", dict(given))
    bypass_proxies()
    assert os.environ == expected


def test_a_run_needs_no_open_streams(no_server, tmp_path):
    file, workspace = write_jsonl(tmp_path / "news.jsonl", sample()), tmp_path / "news"
    closed = ["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *TRAIN, workspace, file, "--json"]
    assert subprocess.run(closed, env=os.environ | no_server, timeout=300).returncode == 0
    assert cli_json("status", "-w", workspace)["live_model"]


def test_a_refusal_keeps_its_status_with_a_closed_stream(tmp_path):
    closed = ["sh", "-c", '"$@" 2>&-', "sh", *TRAIN, tmp_path / "news", b"missing-\xff.csv"]
    assert subprocess.run(closed, cwd=tmp_path, timeout=300).returncode == 2
