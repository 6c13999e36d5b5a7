"""The editors' desk: how long editors wait in a large store, and whether its interval is right.

DESK_ARTICLES sets the store's size, by default a million.
"""

import os
import random
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import httpx
import numpy as np
import polars as pl
from delivery import scored_crawls
from harness import benchmark, newsbayes, scratch, share, table

from newsbayes.labels.accuracy import desk_accuracy
from newsbayes.labels.audit import audit_population
from newsbayes.labels.classes import ClassList
from newsbayes.labels.desk.editors import add_editor
from newsbayes.labels.desk.queue import Queue
from newsbayes.labels.desk.search import is_complete
from newsbayes.labels.review import review_queue
from newsbayes.operations.desk.indexing import Indexer
from newsbayes.results.desk import Editor
from newsbayes.settings import load_settings
from newsbayes.workspace.cache.desk_index import index_file
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import open_card
from newsbayes.workspace.store import tables

DAYS, EDITORS, ANSWERS, SEARCHES = 10, 10, 60, 100
REPLAYS, TURNS = 100, 120
_CARD = re.compile(r'id="card" data-article="(\w+)" data-turn="(\d+)".*?data-class="([^"]+)', re.S)


@benchmark(needs="thucnews_titles")
def desk(corpora: Path) -> str:
    """Editors confirm an article about once a second each, over HTTP, while one more searches."""
    size = int(os.environ.get("DESK_ARTICLES", "1000000"))
    labelled = corpora / "thucnews_titles" / "train.parquet"
    titles = pl.read_parquet(labelled)["text"]
    with scratch() as folder:
        store = Workspace.at(folder / "workspace")
        newsbayes(store.root, "train", labelled)
        _fill(store, titles, size)
        classes = ClassList.of(store, load_settings(store.root))
        queries = list(_queries(titles, open_card(store).classes[0], size))
        articles = tables.articles(store, store.manifest())
        scan = articles.filter(tables.ARTICLE_TEXT.str.contains("春江潮水", literal=True)).head(50)
        peers = _seconds(lambda: review_queue(store, classes)), _seconds(scan.collect)
        with _desk(store) as clients:
            start = time.perf_counter()
            while not _CARD.search(clients[0].get("/").text):
                time.sleep(0.2)
            first = time.perf_counter() - start
            while not (is_complete(store) and "<option" in _datalist(clients[0])):
                time.sleep(1)
            whole = time.perf_counter() - start
            with ThreadPoolExecutor(EDITORS + 1) as pool:
                searched = pool.submit(_search, clients[-1], queries)
                waits = np.concatenate(list(pool.map(_answer, clients[:EDITORS])))
        megabytes = index_file(store).stat().st_size / 1e6
    lines = [
        [name, len(times), *map(_ms, [*np.quantile(times, [0.5, 0.95, 1]), peer])]
        for name, times, peer in (
            ("An answer, and the next article", waits, peers[0]),
            ("A search", searched.result(), peers[1]),
        )
    ]
    return (
        f"{table(['', 'Requests', 'Median', '95%', 'Slowest', 'From Parquet'], lines)}\n\n"
        f"With {size:,} articles. A new index gave the first article after {first:.0f} s, was "
        f"whole after {whole:.0f} s, and takes {megabytes:,.0f} MB."
    )


def _fill(store: Workspace, titles: pl.Series, size: int) -> None:
    """Each article is a headline, with two more as its body."""
    random_numbers, a_day = np.random.default_rng(0), size // DAYS
    for day in range(DAYS):
        title, *body = (
            titles.gather(random_numbers.integers(len(titles), size=a_day)) for _ in "abc"
        )
        rows = pl.DataFrame({"title": title, "content": body[0] + "。" + body[1]})
        number = pl.int_range(pl.len()) + day * a_day
        url = pl.format("https://site{}.example/{}", number % 20, number)
        rows.with_columns(id=number, url=url).write_parquet(store.inbox / f"{day}.parquet")
        newsbayes(store.root, "score", "--date", date.today() - timedelta(days=DAYS - 1 - day))


def _queries(titles: pl.Series, label: str, size: int) -> Iterator[dict[str, str]]:
    """Words, pairs of words and URLs; and the worst case, a common character that a filter ends."""
    chance = random.Random(0)
    for _ in range(SEARCHES // 5):
        title, number = chance.choice(titles), chance.randrange(size)
        yield {"q": title[:2]}
        yield {"q": f"{title[:4]} {chance.choice(titles)[:2]}"}
        yield {"q": f"https://site{number % 20}.example/{number}"}
        yield {"label": label, "source": "site3.example"}
        yield {"q": "中", "day": "2000-01-01"}


@contextmanager
def _desk(store: Workspace) -> Iterator[list[httpx.Client]]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    options = {"base_url": url, "headers": {"Origin": url}, "timeout": 120, "trust_env": False}
    links = [add_editor(store, f"editor {number}") for number in range(EDITORS + 1)]
    command = [sys.executable, "-m", "newsbayes", "desk", "--port", str(port), "-w", store.root]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            clients = [httpx.Client(**options) for _ in links]
            for client, link in zip(clients, links, strict=True):
                client.get("/sign-in", params={"token": link})
            yield clients
        finally:
            process.terminate()


def _datalist(client: httpx.Client) -> str:
    """The sources that the search offers. The index counts them last of all."""
    return client.get("/find?day=0").text.partition("<datalist")[2].partition("</datalist")[0]


def _answer(client: httpx.Client) -> list[float]:
    page, waits = client.get("/").text, []
    for _ in range(ANSWERS):
        article, turn, label = _CARD.search(page).groups()
        time.sleep(random.uniform(0.5, 1.5))
        start, answer = time.perf_counter(), {"article": article, "turn": turn, "labels": [label]}
        page = client.post("/answer", json=answer).raise_for_status().text
        waits.append(time.perf_counter() - start)
    return waits


def _search(client: httpx.Client, queries: list[dict[str, str]]) -> list[float]:
    waits = []
    for query in queries:
        time.sleep(0.5)
        waits.append(client.get("/find", params=query).raise_for_status().elapsed.total_seconds())
    return waits


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:,.0f} ms"


def _seconds(job: Callable[[], object]) -> float:
    job()
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


@benchmark(needs="baidu_daily")
def desk_audit(corpora: Path) -> str:
    """Each replay starts afresh, with other lots. The crawls' labels are the answers."""
    with scratch() as folder:
        store, labels = scored_crawls(corpora, folder)
        truth = dict(labels.iter_rows())
        settings = load_settings(store.root, flags={"desk": {"audit_share": 0.5}})
        made = audit_population(store, ClassList.of(store, settings))
        indexer, audits = Indexer(store), []
        for seed in range(REPLAYS):
            with store.database(write=True) as database:
                for name in ("answers", "turns", "desk_draws"):
                    database.delete(name)
                database.set_state("lots", seed)
                database.set_state("revision", f"replay {seed}")
            indexer.catch_up(settings)
            editor = Editor(name="editor", added_at=datetime.now(UTC))
            queue = Queue(store, settings, editor, random.Random(seed))
            for _ in range(TURNS):
                turn = queue.turn()
                queue.answer(turn.article_id, [truth[turn.article_id]], turn.id)
            audits.append(desk_accuracy(store, settings))
    lines = []
    for name, part, figures in (
        ("All articles", made, [audit.all for audit in audits]),
        ("Accepted without review", made.filter(needs_review=False), [a.accepted for a in audits]),
    ):
        true = (part["predicted"] == part["article_id"].replace_strict(truth)).mean()
        covering = sum(figure.low <= true <= figure.high for figure in figures)
        draws, mean = np.mean([(figure.articles, figure.accuracy) for figure in figures], axis=0)
        lines.append([name, share(true), f"{draws:.0f}", share(mean), f"{covering} of {REPLAYS}"])
    header = [
        "",
        "True accuracy",
        "Draws a replay",
        "Mean of the replays",
        "Intervals that cover it",
    ]
    return table(header, lines)
