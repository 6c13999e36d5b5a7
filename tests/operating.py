"""What the tests of unattended operation need: processes, runs, and someone to hear alerts."""

import json
import os
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.error import HTTPError

import psutil
from support import api, eventually

TOKEN = "s3cret-t0ken"


@contextmanager
def alert_receiver():
    """Yields an apprise URL with a token in it, and the list of the alerts that arrive there."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path == f"/{TOKEN}":
                heard.append(alert)
            self.send_response(200 if self.path == f"/{TOKEN}" else 403)
            self.end_headers()
            self.wfile.write(self.path.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"json://127.0.0.1:{listener.server_port}/{TOKEN}", heard
        finally:
            listener.shutdown()


@contextmanager
def running(command, log, env, cwd=None):
    """A process in a group of its own, none of which outlives the block."""
    with log.open("w") as stream:
        process = subprocess.Popen(
            [str(word) for word in command],
            env={**os.environ, **env},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        print(log.read_text())


def processes_at(home):
    """The command lines of the processes that have this PREFECT_HOME."""
    found = (process.info for process in psutil.process_iter(["environ", "cmdline"]))
    return [
        info["cmdline"] for info in found if (info["environ"] or {}).get("PREFECT_HOME") == home
    ]


def start_run(url, deployment, **parameters):
    route = f"deployments/{deployment['id']}/create_flow_run"

    def attempt():
        try:
            return api(url, route, {"parameters": parameters})
        except HTTPError as error:
            if error.code != 503:  # SQLite is busy; Prefect's own client tries again too
                raise

    return eventually(attempt)


def ended(url, run):
    """Waits for the run to end, and returns its state."""

    def look():
        state = api(url, f"flow_runs/{run['id']}")["state"]
        return state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") and state

    return eventually(look)


def artifacts(url, run):
    """In the order in which the UI shows them."""
    of_run = {"flow_run_id": {"any_": [run["id"]]}}
    return api(url, "artifacts/filter", {"artifacts": of_run, "sort": "ID_DESC"})


def task_runs(url, run):
    return api(url, "task_runs/filter", {"flow_runs": {"id": {"any_": [run["id"]]}}})
