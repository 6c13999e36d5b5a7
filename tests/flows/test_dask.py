"""A real scheduler, and workers that are processes of their own."""

import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from distributed import Client
from support import cli_json, configure, eventually, free_port, invented, write_jsonl

from newsbayes import UserError
from newsbayes.cli.launch import launch
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables


def train(workspace, news):
    return launch("train", workspace, paths=[news])


def rows(folder):
    workspace = Workspace.at(folder)
    return tables.stored(workspace, workspace.manifest(), "rows").collect()


@pytest.fixture
def cluster(server, tmp_path):
    address, processes = f"tcp://127.0.0.1:{free_port()}", []

    def start(*words, prefix=(), **env):
        command = [*prefix, sys.executable, "-m", "dask", *words, "--no-dashboard"]
        options = {"cwd": tmp_path, "env": {**os.environ, **env}, "stderr": subprocess.DEVNULL}
        processes.append(subprocess.Popen(command, **options))
        return processes[-1]

    def add_workers(count, **options):
        flags = ("--host", "127.0.0.1", "--nthreads", "1", "--no-nanny")
        started = [start("worker", address, *flags, **options) for _ in range(count)]
        client.wait_for_workers(count, timeout=120)
        return started

    try:
        start("scheduler", "--host", address, "--dashboard-address", "127.0.0.1:0")
        with Client(address, timeout=120, set_as_default=False) as client:
            configure(
                tmp_path / "w", f'[dask]\nscheduler = "{address}"\n[storage]\nshard_chars = 2000'
            )
            yield client, add_workers
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_predicts_as_one_machine_does_though_a_worker_is_killed(
    cluster, tmp_path, monkeypatch
):
    monkeypatch.setattr("newsbayes.intake.portions._LEAST_BYTES", 40_000)
    client, add_workers = cluster
    victim, _ = add_workers(2)
    news = write_jsonl(tmp_path / "news.jsonl", invented(600, seed=0))

    # A sample smaller than the archive, so that the workers count and merge too.
    bounds = "\n[bounds]\nsample_articles = 200\n"
    configure(tmp_path / "w", (tmp_path / "w" / "newsbayes.toml").read_text() + bounds)
    configure(tmp_path / "local", bounds)

    def kill_midway():
        eventually(lambda: list(tmp_path.glob("w/cache/tokens/*/*.parquet")))
        address = next(a for a, pid in client.run(os.getpid).items() if pid == victim.pid)
        eventually(lambda: client.processing()[address])
        victim.kill()

    with ThreadPoolExecutor(1) as pool:
        killing = pool.submit(kill_midway)
        result = train(tmp_path / "w", news)
        assert result.articles == result.segmented == 600 and "parse" in result.seconds
        killing.result()
    assert len(client.nthreads()) == 1

    train(tmp_path / "local", news)
    assert rows(tmp_path / "w").equals(rows(tmp_path / "local"))
    fresh = write_jsonl(tmp_path / "fresh.jsonl", invented(100, seed=1))
    for name in ("w", "local"):
        launch("score_files", tmp_path / name, paths=[fresh], output=tmp_path / f"{name}.parquet")
    assert pl.read_parquet(tmp_path / "w.parquet").equals(
        pl.read_parquet(tmp_path / "local.parquet")
    )


def test_a_worker_with_another_version_is_named(cluster, tmp_path):
    other = tmp_path / "site" / "newsbayes-0.0.1.dist-info"
    other.mkdir(parents=True)
    (other / "METADATA").write_text("Metadata-Version: 2.1\nName: newsbayes\nVersion: 0.0.1\n")
    cluster[1](1, PYTHONPATH=str(other.parent))
    with pytest.raises(UserError, match=r"worker tcp://\S+ has newsbayes 0\.0\.1"):
        train(tmp_path / "w", write_jsonl(tmp_path / "news.jsonl", invented(20, seed=0)))


def test_a_worker_with_another_python_is_named(cluster, tmp_path):
    # This machine has one Python, so the worker only reports another.
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(
        "import distributed.versions as v\n"
        "real = v.get_package_info\n"
        "v.get_package_info = lambda pkgs: {**real(pkgs), 'python': '3.99.1.final.0'}\n"
    )
    cluster[1](1, PYTHONPATH=str(tmp_path / "site"))
    with pytest.raises(UserError, match=r"worker tcp://\S+ has Python 3\.99,"):
        train(tmp_path / "w", write_jsonl(tmp_path / "news.jsonl", invented(20, seed=0)))


def test_a_worker_that_cannot_see_the_workspace_is_named(cluster, tmp_path):
    # In a mount namespace of its own, the worker finds an empty folder at the workspace's path.
    hide = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs none "$0" && exec "$@"',
        str(tmp_path / "w"),
    ]
    if sys.platform != "linux" or subprocess.run([*hide, "true"]).returncode:
        pytest.skip("this machine gives no mount namespaces")
    cluster[1](1, prefix=hide)
    with pytest.raises(UserError, match="cannot see or write to"):
        train(tmp_path / "w", write_jsonl(tmp_path / "news.jsonl", invented(20, seed=0)))


def test_workers_report_to_a_temporary_server_with_its_password(cluster, no_server, tmp_path):
    cluster[1](1, PREFECT_API_URL="")
    news = write_jsonl(tmp_path / "news.jsonl", invented(60, seed=0))
    assert cli_json("train", news, "-w", tmp_path / "w", env=no_server)["segmented"] == 60
    with closing(sqlite3.connect(Path(no_server["PREFECT_HOME"], "prefect.db"))) as database:
        states = database.execute("SELECT state_type FROM task_run WHERE name LIKE 'segment%'")
        assert set(states) == {("COMPLETED",)}
