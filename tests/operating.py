"""What the tests of unattended operation need: processes, runs, and someone to hear alerts."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.error import HTTPError
from urllib.parse import urlsplit

import psutil
from support import api, eventually

from newsbayes.workspace.folder import Workspace

TOKEN = "s3cret-t0ken"
NEVER_SOON = '[schedule]\ntrain = "0 2 29 2 *"\nscore = "0 7 29 2 *"\n'


def alerting(*urls):
    return f"[alerts]\nurls = {json.dumps(urls)}\n"


@contextmanager
def stand_in(answer):
    """Yields the HOST:PORT of a web server. `answer(path, body)` gives its status and reply."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, reply = answer(self.path, body)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(reply.encode())

        do_GET = do_CONNECT = do_POST  # noqa: N815

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"127.0.0.1:{listener.server_port}"
        finally:
            listener.shutdown()


@contextmanager
def alert_receiver():
    """Yields an apprise URL with a token in it, and the list of the alerts that arrive there."""
    heard = []

    def answer(path, body):
        if path == f"/{TOKEN}":
            heard.append(json.loads(body))
        return 200 if path == f"/{TOKEN}" else 403, path

    with stand_in(answer) as address:
        yield f"json://{address}/{TOKEN}", heard


class Relay:
    """A way to a server that can be cut and mended, which to its clients is an outage."""

    def __init__(self, url):
        self.target, self.port, self.sockets = urlsplit(url).port, 0, []

    def __enter__(self):
        self.mend()
        self.url = f"http://127.0.0.1:{self.port}/api"
        return self

    def __exit__(self, *_):
        self.cut()

    def mend(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port, self.sockets = listener.getsockname()[1], [listener]
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def cut(self):
        for end in self.sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", self.target))
                self.sockets += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._pass_on, args=pair, daemon=True).start()

    def _pass_on(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


@contextmanager
def serving(workspace, *flags, **env):
    """A `newsbayes serve` that is ready, and looks for work every second."""
    with starting_to_serve(workspace, *flags, **env) as process:
        log = workspace.with_suffix(".log")
        eventually(lambda: "/reports/" in log.read_text() or process.poll() is not None, 300)
        assert process.poll() is None
        yield process


def starting_to_serve(workspace, *flags, **env):
    command = [sys.executable, "-m", "newsbayes", "serve", "--workspace", workspace, *flags]
    env = {"PREFECT_RUNNER_POLL_FREQUENCY": "1", **env}
    return running(command, workspace.with_suffix(".log"), env)


def own_password(workspace):
    """The user and the password that `serve` made."""
    return tuple((workspace / "service" / "password").read_text().strip().split(":"))


def deployment(url, name, workspace):
    return api(url, f"deployments/name/newsbayes-{name}/{name}-{Workspace(workspace).slug}")


def runs_of(url, workspace, **conditions):
    """The workspace's flow runs that have started, oldest first."""
    started = {"start_time": {"is_null_": False}, **conditions}
    found = api(url, "flow_runs/filter", {"flow_runs": started, "sort": "START_TIME_DESC"})
    return [run for run in found[::-1] if run["parameters"].get("workspace") == str(workspace)]


def log_of(url, run):
    lines = api(url, "logs/filter", {"logs": {"flow_run_id": {"any_": [run["id"]]}}})
    return [(line["level"], line["message"]) for line in lines]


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


def write(url, route, body):
    """A POST that changes something."""

    def attempt():
        try:
            return [api(url, route, body)]
        except HTTPError as error:
            if error.code != 503:  # SQLite is busy; Prefect's own client tries again too
                raise

    return eventually(attempt)[0]


def start_run(url, deployment, **parameters):
    return write(url, f"deployments/{deployment['id']}/create_flow_run", {"parameters": parameters})


def ended(url, run):
    """Waits for the run to end, and returns its state."""

    def look():
        state = api(url, f"flow_runs/{run['id']}")["state"]
        return state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") and state

    return eventually(look, 300)


def artifacts(url, run):
    of_run = {"flow_run_id": {"any_": [run["id"]]}}
    return api(url, "artifacts/filter", {"artifacts": of_run})


def task_runs(url, run):
    return api(url, "task_runs/filter", {"flow_runs": {"id": {"any_": [run["id"]]}}})
