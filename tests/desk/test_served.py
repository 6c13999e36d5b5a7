import socket
import sqlite3
from contextlib import closing

import httpx
import psutil
import pytest
from desks import Served, card
from support import configure, eventually

from newsbayes.deployments.desk import serving_desk
from newsbayes.errors import UserError
from newsbayes.workspace.cache.desk_index import drop_index


def test_the_desk_alone_makes_its_index_and_delivers_an_answer(desk, tmp_path):
    sink = tmp_path / "sink.db"
    configure(desk.store.root, f'[feed]\nurl = "sqlite:///{sink}"\ntable = "classes"\n')
    drop_index(desk.store)

    def delivered():
        with closing(sqlite3.connect(sink)) as database:
            if database.execute("SELECT * FROM sqlite_master WHERE name = 'classes'").fetchone():
                query = "SELECT article_id, final_label FROM classes WHERE reviewed_by = '甲'"
                return database.execute(query).fetchall()
        return None

    with Served(desk) as served:
        options = {"headers": {"Origin": served.url}, "trust_env": False, "timeout": 60}
        with httpx.Client(base_url=served.url, **options) as client:
            client.get(served.link("甲"))
            eventually(lambda: card(client.get("/"))["article"])
            shown = card(client.get("/"))
            client.post("/answer", json=shown | {"labels": ["军事"]})
        assert eventually(delivered, 60) == [(shown["article"], "军事")]
        children = psutil.Process(served.process.pid).children()
    assert children
    eventually(lambda: not any(map(_is_alive, children)), 30)


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_port_in_use_is_named(desk):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        configure(desk.store.root, f"[desk]\nport = {taken.getsockname()[1]}\n")
        serving = serving_desk(desk.store, desk.settings, or_any_port=True)
        with pytest.raises(UserError, match="may be in use"), serving:
            pass
