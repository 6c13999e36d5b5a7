"""A desk over a scored workspace, and its editors, without a server or a browser."""

import random
import subprocess
import sys
from datetime import UTC, datetime

from lxml import html
from newsroom import Newsroom
from starlette.testclient import TestClient
from support import command_json, free_port, invented

from newsbayes.desk.app import desk_app
from newsbayes.fingerprint import article_id
from newsbayes.labels.desk.editors import add_editor
from newsbayes.labels.desk.queue import Queue
from newsbayes.operations.desk.indexing import Indexer
from newsbayes.results.desk import Editor

ORIGIN = "http://127.0.0.1:4300"


class Desk(Newsroom):
    def __init__(self, workspace):
        super().__init__(workspace)
        self.indexer, self.truth, self.chance = Indexer(self.store), {}, random.Random(0)

    def crawl(self, count, seed=1, noise=0.5, **scoring):
        """Scored articles, whose `truth` is known by id."""
        news = invented(count, seed, noise=noise)
        self.truth |= {article_id("", row["body"]): row["label"] for row in news}
        self.arrive([{"id": f"{seed}-{n}", "body": row["body"]} for n, row in enumerate(news)])
        self.score(**scoring)
        return self.index()

    def index(self):
        self.indexer.catch_up(self.settings)
        return self

    def queue(self, name, classes=(), **more):
        editor = Editor(name=name, added_at=datetime.now(UTC), classes=classes)
        return Queue(self.store, self.settings, editor, self.chance, **more)

    def work(self, name, count, say=None, **options):
        """The turns that the editor took. They answer the truth, or `say`; None is a skip."""
        queue, turns = self.queue(name, **options), []
        while len(turns) < count and (turn := queue.turn()):
            turns.append(turn)
            if label := (say or self.truth.get)(turn.article_id):
                queue.answer(turn.article_id, [label], turn.id)
            else:
                queue.skip(turn.article_id, turn.id)
        return turns

    def stranger(self, origin=ORIGIN):
        return TestClient(desk_app(self.store, self.settings), origin, headers={"Origin": origin})

    def sign_in(self, name="小林", origin=ORIGIN):
        client = self.stranger(origin)
        assert client.get(f"/sign-in?token={add_editor(self.store, name)}").url.path == "/"
        return client

    def fed(self):
        return {row["article_id"]: row for row in self.feed()[0]}


def tree(response):
    assert response.status_code == 200, response.text
    return html.fromstring(response.text)


def card(response):
    """What a page's script would send of the article that it shows."""
    [found] = tree(response).xpath("//*[@id='card']")
    return {"article": found.get("data-article"), "turn": found.get("data-turn")}


def listed(response):
    return [link.split("/")[-1] for link in tree(response).xpath("//*[@class='headline']/a/@href")]


class Served:
    """`newsbayes desk` in a process of its own, with no Prefect server to reach."""

    def __init__(self, desk):
        self.root, self.port = desk.store.root, free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        words = ["-m", "newsbayes", "desk", "--port", str(self.port), "-w", self.root]
        self.process = subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE, text=True)
        assert self.url in self.process.stdout.readline()
        return self

    def __exit__(self, *_error):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def link(self, name):
        return command_json("editors", "add", name, "-w", self.root)["link"]
