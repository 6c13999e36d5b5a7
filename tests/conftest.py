"""One real Prefect server for each process of the test run, in a home of its own."""

import atexit
import os
import shutil
import socket
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest
from filelock import FileLock

from newsbayes.cli.launch import configure_prefect
from newsbayes.deployments.server import Server
from newsbayes.i18n import set_language

# Prefect reads its settings on import, which collecting the tests may cause.
for name in [name for name in os.environ if name.startswith(("PREFECT_", "NEWSBAYES_"))]:
    del os.environ[name]
HOME = Path(tempfile.mkdtemp(prefix="newsbayes-tests-"))
with socket.create_server(("127.0.0.1", 0)) as listener:
    PORT = listener.getsockname()[1]
os.environ.update(
    PREFECT_HOME=str(HOME),
    PREFECT_API_URL=f"http://127.0.0.1:{PORT}/api",
    PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
    NEWSBAYES_STORAGE__SETTLE_SECONDS="0",
)
configure_prefect()
os.fsync = lambda descriptor: None  # no test cuts the power, and waiting for the disk is slow
atexit.register(shutil.rmtree, HOME, ignore_errors=True)


@pytest.fixture(autouse=True)
def _english_afterwards():
    yield
    set_language("en")


@pytest.fixture(scope="session")
def empty_database(pytestconfig):
    """Prefect's, kept in pytest's cache: its migrations take longer than most test files."""
    cache = getattr(pytestconfig, "cache", None)
    folder = cache.mkdir(f"prefect-{version('prefect')}") if cache else HOME
    with FileLock(folder / "lock"), pytest.MonkeyPatch.context() as patch:
        if not (folder / "empty.db").exists():
            patch.setenv("PREFECT_HOME", str(HOME / "first"))
            first = Server.temporary()
            first.wait_until_up()
            first.stop()
            with closing(sqlite3.connect(HOME / "first" / "prefect.db")) as database:
                (folder / "draft.db").unlink(missing_ok=True)
                database.execute("VACUUM INTO ?", [str(folder / "draft.db")])
            (folder / "draft.db").rename(folder / "empty.db")
    return folder / "empty.db"


@pytest.fixture
def no_server(empty_database, tmp_path):
    """The variables for a command that has no server to join, and a Prefect home of its own."""
    (tmp_path / "prefect").mkdir()
    shutil.copy(empty_database, tmp_path / "prefect" / "prefect.db")
    return {"PREFECT_API_URL": "", "PREFECT_HOME": str(tmp_path / "prefect")}


@pytest.fixture(scope="session")
def server(empty_database):
    """The API's URL. Flows and commands of any test that asks for this run against it."""
    shutil.copy(empty_database, HOME / "prefect.db")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_SERVER_UI_ENABLED", "false")
        started = Server.lasting("127.0.0.1", PORT, HOME, password=None)
    atexit.register(started.stop)  # after Prefect's own handlers have sent what they hold
    started.wait_until_up()
    return started.api_url


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory):
    from support import sample, train, write_jsonl  # it imports Prefect

    folder = tmp_path_factory.mktemp("trained")
    train(folder / "workspace", write_jsonl(folder / "sample.jsonl", sample()))
    return folder / "workspace"


@pytest.fixture
def trained(trained_once, tmp_path):
    """A workspace of the test's own, whose live model was trained on the demo sample."""
    return shutil.copytree(trained_once, tmp_path / "workspace")
