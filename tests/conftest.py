"""One real Prefect server for the whole test run, in a home of its own."""

import os
import shutil
import subprocess
import sys
import tempfile

import pytest
from support import free_port, sample, train, wait_for_server, write_jsonl

from newsbayes.cli.launch import configure_prefect
from newsbayes.i18n import set_language

# Prefect reads its settings on import, which collecting the tests may cause.
for name in [name for name in os.environ if name.startswith(("PREFECT_", "NEWSBAYES_"))]:
    del os.environ[name]
HOME = tempfile.mkdtemp(prefix="newsbayes-tests-")
PORT = free_port()
os.environ.update(
    PREFECT_HOME=HOME,
    PREFECT_API_URL=f"http://127.0.0.1:{PORT}/api",
    PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL",
    NEWSBAYES_STORAGE__SETTLE_SECONDS="0",
)
configure_prefect()


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.fixture(autouse=True)
def _english_afterwards():
    yield
    set_language("en")


@pytest.fixture(scope="session")
def server():
    """The API's URL. Flows and commands of any test that asks for this run against it."""
    command = ["prefect", "server", "start", "--port", str(PORT), "--no-ui"]
    process = subprocess.Popen([sys.executable, "-m", *command], stdout=subprocess.DEVNULL)
    try:
        wait_for_server(os.environ["PREFECT_API_URL"])
        yield os.environ["PREFECT_API_URL"]
    finally:
        if "prefect" in sys.modules:
            from prefect.events.worker import EventsWorker
            from prefect.logging.handlers import APILogWorker

            APILogWorker.drain_all()
            EventsWorker.drain_all()
        process.terminate()
        process.wait()


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train(folder / "workspace", write_jsonl(folder / "sample.jsonl", sample()))
    return folder / "workspace"


@pytest.fixture
def trained(trained_once, tmp_path):
    """A workspace of the test's own, whose live model was trained on the demo sample."""
    return shutil.copytree(trained_once, tmp_path / "workspace")
