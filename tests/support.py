"""What many tests need: sample news, and ways to run the product."""

import json
import os
import random
import shlex
import socket
import subprocess
import sys
import time
import urllib.request
from base64 import b64encode
from contextvars import ContextVar, copy_context
from datetime import UTC, datetime
from importlib import import_module
from importlib.resources import files
from inspect import unwrap
from pathlib import Path
from types import SimpleNamespace

import pytest
from prefect import Task
from prefect.utilities.annotations import quote

from newsbayes.i18n import language_of, set_language
from newsbayes.labels.answers import put_answer

ROOT = Path(__file__).parent.parent


def sample(name="labelled"):
    """The demo's model-written articles, as dicts."""
    text = (files("newsbayes.demo") / f"{name}.jsonl").read_text("utf-8")
    return [json.loads(line) for line in text.splitlines()]


def shared(name):
    """A folder of real news, which the project may not hold. Without it, the test is skipped."""
    if not (folder := ROOT.parent / "shared" / name).is_dir():
        pytest.skip(f"../shared/{name} is not there")
    return folder


def invented(count, seed, labels=("汽车", "娱乐", "军事", "体育", "科技"), noise=0.35):
    """Any number of distinct articles, from pieces of the sample's; `noise` of other classes'."""
    generator = random.Random(seed)
    pools = {}
    for article in sample():
        pools[article["label"]] = pools.get(article["label"], "") + article["body"]

    def piece(label):
        pool = pools[generator.choice(sorted(pools)) if generator.random() < noise else label]
        start = generator.randrange(len(pool) - 6)
        return pool[start : start + 6]

    chosen = [labels[number % len(labels)] for number in range(count)]
    return [{"body": "，".join(piece(label) for _ in range(7)), "label": label} for label in chosen]


TREE = {"汽车": "产业/汽车", "科技": "产业/科技", "体育": "文体/体育", "娱乐": "文体/娱乐"}


def with_levels(articles):
    return [row | {"label": TREE.get(row["label"], row["label"])} for row in articles]


def with_several(count, seed, **options):
    """Invented articles with lists of labels. About one in five has a second subject."""
    articles, others = invented(count, seed, **options), invented(count, -seed - 1, **options)
    random.Random(seed).shuffle(others)
    return [
        {"body": f"{row['body']}。{other['body']}", "label": [row["label"], other["label"]]}
        if number % 4 == 0 and other["label"] != row["label"]
        else row | {"label": [row["label"]]}
        for number, (row, other) in enumerate(zip(articles, others, strict=True))
    ]


def without_labels(articles):
    return [{key: value for key, value in row.items() if key != "label"} for row in articles]


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


def save_answer(workspace, article_id, labels, editor):
    with workspace.database(write=True) as database:
        put_answer(database, article_id, labels, editor, datetime.now(UTC))


def configure(workspace, toml):
    workspace.mkdir(parents=True, exist_ok=True)
    (workspace / "newsbayes.toml").write_text(toml, "utf-8")


_IS_PLAIN = ContextVar("is_plain", default=False)
_call, _map, _submit = Task.__call__, Task.map, Task.submit


def _call_plainly(task, *args, **kwargs):
    if not _IS_PLAIN.get():
        return _call(task, *args, **kwargs)
    return task.fn(*(one.unwrap() if isinstance(one, quote) else one for one in args), **kwargs)


def _submit_plainly(task, *args, **kwargs):
    if not _IS_PLAIN.get():
        return _submit(task, *args, **kwargs)
    result = task.fn(*args, **kwargs)
    return SimpleNamespace(result=lambda: result, wait=lambda: None)


def _map_plainly(task, items, *args, **kwargs):
    if not _IS_PLAIN.get():
        return _map(task, items, *args, **kwargs)
    results = [task.fn(item, *args, **kwargs) for item in items]
    return SimpleNamespace(result=lambda: results)


Task.__call__, Task.map, Task.submit = _call_plainly, _map_plainly, _submit_plainly


def ending(name, workspace, **parameters):
    """The result and the summary of a flow's body. Its tasks are called as plain functions.

    A flow run costs over a second, which hundreds of tests that are not about Prefect can spare.
    """
    body = unwrap(getattr(import_module(f"newsbayes.flows.{name}"), name).fn)
    set_language(language_of(workspace / "newsbayes.toml"))
    (context := copy_context()).run(_IS_PLAIN.set, True)
    end = context.run(body, workspace, **parameters)
    return end.result, end.summary


def run(name, workspace, **parameters):
    return ending(name, workspace, **parameters)[0]


def train(workspace, *paths, **parameters):
    return run("train", workspace, paths=list(paths), **parameters)


def cli(*arguments, env=None, cwd=None):
    """The command, in a process of its own."""
    return subprocess.run(
        [sys.executable, "-m", "newsbayes", *map(str, arguments)],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=300,
    )


def cli_json(*arguments, **options):
    done = cli(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def snapshot(folder):
    """Every file's content, but for the locks."""
    paths = (path for path in folder.rglob("*") if path.is_file() and ".locks" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


PASSWORDS = {}
"""The USER:PASSWORD of each server that has one, by its API's URL."""


def api(url, route, body=None):
    """A GET or, with a body, a POST to a Prefect server."""
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(f"{url}/{route}", data, {"Content-Type": "application/json"})
    if url in PASSWORDS:
        request.add_header("Authorization", f"Basic {b64encode(PASSWORDS[url].encode()).decode()}")
    with urllib.request.urlopen(request, timeout=30) as reply:
        return json.load(reply)


def eventually(look, seconds=120):
    """The first true value of `look()`."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return found


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def command(*arguments):
    """The exit status and the output of a command that needs no server, run in this process."""
    from typer.testing import CliRunner

    from newsbayes.cli.app import app

    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return done.exit_code, done.stdout


def command_json(*arguments):
    status, output = command(*arguments, "--json")
    assert status == 0, output
    return json.loads(output)


def problems(workspace):
    return command_json("status", "-w", workspace)["problems"]


def follow_status(workspace):
    """Types the command of each problem as `status` prints it."""
    for problem in problems(workspace):
        assert problem["command"] in command("status", "-w", workspace)[1]
        _, *words = shlex.split(problem["command"])
        if words[0] in ("train", "score"):
            run(words[0], workspace)
        else:
            assert command(*words)[0] == 0
