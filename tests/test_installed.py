"""The package as users get it: built, installed on its own, and run outside the checkout."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import sysconfig
import venv
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from operating import artifacts, ended, processes_at, running, start_run
from support import ROOT, api, eventually, sample, snapshot, write_jsonl

PACKAGES = {
    "src/newsbayes": "newsbayes",
    **{name: f"newsbayes/{name}" for name in ("deployments", "flows", "tasks")},
}


def run(*command, cwd, **env):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={**os.environ, **env},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def site_packages(environment):
    return next(environment.glob("lib/python*/site-packages"))


def install(requirement, folder):
    """A new environment that borrows our dependencies, but not the editable newsbayes."""
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python"]
    run(*pip, "install", "--no-deps", "--no-compile", requirement, cwd=folder)
    installed = {path.name for path in site_packages(folder).iterdir()}
    assert {name for name in installed if not name.endswith(".dist-info")} == {"newsbayes"}
    # The .pth files of a folder that is added this way are not read, the editable one included.
    (site_packages(folder) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    code = "import newsbayes.flows as flows; print(flows.__file__)"
    assert run(folder / "bin" / "python", "-c", code, cwd=folder).startswith(str(folder))
    return folder


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree as a repository of its own, so that a build leaves nothing in ours."""
    copy = tmp_path_factory.mktemp("source")
    ignore = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, copy / name, symlinks=True, ignore=ignore)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *words, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, source, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def from_wheel(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("environment"))


def test_the_wheel_holds_every_module_and_data_file(source, wheel):
    expected = {
        f"{package}/{name}"
        for folder, package in PACKAGES.items()
        for name in run("git", "ls-files", cwd=source / folder).splitlines()
        if not (source / folder / name).is_symlink()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_the_demo_runs_from_a_wheel_on_one_temporary_server(from_wheel, no_server, tmp_path):
    own = {**no_server, "NEWSBAYES_WORKERS": "2"}
    result = json.loads(run(from_wheel / "bin/newsbayes", "demo", "--json", cwd=tmp_path, **own))
    assert Path(result["report"]).is_file() and result["score"]["scored"] == 20
    assert not processes_at(own["PREFECT_HOME"])

    with closing(sqlite3.connect(tmp_path / "prefect" / "prefect.db")) as database:
        tasks = database.execute("SELECT name, state_type FROM task_run").fetchall()
        pages = sorted(
            database.execute("SELECT description FROM artifact WHERE flow_run_id IS NOT NULL")
        )
    assert {state for _, state in tasks} == {"COMPLETED"}
    first_words = [name.split()[0] for name, _ in tasks]
    assert first_words.count("ingest") == 2
    assert set(first_words) >= {
        "segment",
        "count",
        "estimate",
        "report",
        "gate",
        "publish",
        "tidy",
        "score",
    }
    assert pages == [("Summary: Promoted",), ("Summary: Scored",)]


def test_a_git_url_installs_what_the_wheel_does(source, from_wheel, tmp_path):
    def installed(environment):
        files = snapshot(site_packages(environment) / "newsbayes")
        return {name: content for name, content in files.items() if not name.endswith(".pyc")}

    environment = install(f"git+{source.as_uri()}", tmp_path / "environment")
    assert installed(environment) == installed(from_wheel)
    assert "demo" in run(environment / "bin/newsbayes", "--help", cwd=tmp_path)


def test_a_worker_trains_and_scores_from_the_wheel(server, from_wheel, tmp_path):
    workspace, prefect = tmp_path / "news", [from_wheel / "bin" / "python", "-m", "prefect"]
    write_jsonl(workspace / "inbox" / "labelled.jsonl", sample())
    write_jsonl(workspace / "inbox" / "new.jsonl", sample("unlabelled"))
    shutil.copy(site_packages(from_wheel) / "newsbayes/deployments/prefect.yaml", tmp_path)
    worker = [*prefect, "worker", "start", "--pool", "newsbayes", "--type", "process"]
    with running(worker, tmp_path / "worker.log", {"PREFECT_WORKER_QUERY_SECONDS": "1"}, tmp_path):
        eventually(lambda: api(server, "work_pools/filter", {}))
        run(*prefect, "deploy", "--all", cwd=tmp_path, NEWSBAYES_WORKSPACE=str(workspace))
        for name, cron, words in (
            ("newsbayes-train/nightly", "0 2 * * *", "is live"),
            ("newsbayes-score/daily", "0 7 * * *", "labelled 20 articles"),
        ):
            deployment = api(server, f"deployments/name/{name}")
            assert deployment["schedules"][0]["schedule"]["cron"] == cron
            started = start_run(server, deployment)
            assert words in ended(server, started)["message"]
            assert any(words in str(artifact["data"]) for artifact in artifacts(server, started))
    assert list(workspace.glob("predictions/date=*/*.parquet"))
