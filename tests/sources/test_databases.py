"""The contract of a database as source and sink. Here it is SQLite; tests/servers has others."""

import json
import logging
import random
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import contextmanager
from datetime import datetime, timedelta
from decimal import Decimal
from tempfile import TemporaryFile
from uuid import uuid4

import numpy as np
import polars as pl
import pytest
import sqlalchemy as sa
from newsroom import feed_table
from support import ROOT, command, configure, ending, invented, problems, run, snapshot

from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.operations.erasing.erase import erase
from newsbayes.operations.erasing.erasure import Selection
from newsbayes.scoring import delivery
from newsbayes.scoring.feed import FEED
from newsbayes.settings import load_settings
from newsbayes.sources import databases
from newsbayes.sources.databases import Cursor
from newsbayes.sources.remote import Address, RemoteError
from newsbayes.sources.sinks import deliver
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables

NOON = datetime(2024, 5, 14, 12)
BODIES = [article["body"] for article in invented(400, seed=13)]


class Crawler:
    """The other end: a table `articles`, and the ways in which a crawler treats it."""

    def __init__(self, url):
        self.url = url
        self.engine = sa.create_engine(url, poolclass=sa.NullPool)
        self.articles = self.create(
            "articles",
            sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
            sa.Column("content", sa.Text),
            sa.Column("category", sa.String(40)),
            sa.Column("updated_at", sa.DateTime),
        )

    def create(self, name, *columns):
        table = sa.Table(name, sa.MetaData(), *columns, mysql_charset="utf8mb4")
        table.create(self.engine)
        return table

    def execute(self, statement, parameters=None):
        with self.engine.begin() as connection:
            result = connection.execute(statement, parameters)
            return result.all() if result.returns_rows else None

    def sql(self, *statements):
        """The result of the last statement."""
        with self.engine.begin() as connection:
            for statement in statements:
                result = connection.execute(sa.text(statement))
            return result.all() if result.returns_rows else None

    def rows(self, ids, label=None, at=NOON):
        return [
            {"id": n, "content": BODIES[n % len(BODIES)], "category": label, "updated_at": at}
            for n in ids
        ]

    def add(self, ids, label=None, at=NOON):
        self.execute(self.articles.insert(), self.rows(ids, label, at))

    def change(self, number, **values):
        self.execute(self.articles.update().where(self.articles.c.id == number).values(values))

    def delete(self, number):
        self.execute(self.articles.delete().where(self.articles.c.id == number))

    def feed(self):
        return self.execute(sa.text("SELECT source_id, final_label FROM newsbayes_feed"))

    def settings(self, cursor="id", entry='table = "articles"', more=""):
        return (
            f'workers = 1\n[[sources]]\nurl = "{self.url}"\n{entry}\ncursor_column = "{cursor}"\n'
            f"retry_seconds = [0]\n{more}"
        )

    def feed_settings(self):
        return f'[feed]\nurl = "{self.url}"\nretry_seconds = [0]\n'


class SqliteCrawler(Crawler):
    lock = None

    @contextmanager
    def uncommitted(self, ids, **values):
        """SQLite has one writer at a time, so a late transaction is one that begins late."""
        yield
        self.add(ids, **values)

    def stop(self):
        self.lock = sqlite3.connect(self.engine.url.database, check_same_thread=False)
        self.lock.execute("BEGIN EXCLUSIVE")

    def start(self):
        self.lock.close()


@pytest.fixture
def crawler(tmp_path):
    return SqliteCrawler(f"sqlite:///{tmp_path}/news.db?timeout=0.05")


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "new-workspace"


@contextmanager
def before_each_query(crawler, act):
    """Calls `act(statement)` before each statement that is not the crawler's own."""

    def listener(connection, _cursor, statement, *_rest):
        if connection.engine is not crawler.engine:
            act(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", listener)
    try:
        yield
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", listener)


def reads_rows(statement):
    return "newsbayes_2" in statement and "ORDER BY" in statement


def feed_of(workspace):
    return feed_table(Workspace.at(workspace))


def labels(workspace):
    """The label of each row in the feed, by its id. No id may come twice."""
    table = feed_of(workspace)
    assert table["source_id"].is_unique().all()
    return {int(key): label for key, label in table.select("source_id", "final_label").iter_rows()}


def kinds(workspace):
    return [problem["kind"] for problem in problems(workspace)]


@pytest.mark.parametrize("cursor", ["id", "updated_at"])
def test_a_night_with_nothing_new_reads_no_rows(crawler, workspace, cursor):
    configure(workspace, crawler.settings(cursor))
    crawler.add(range(1, 31), "体育")
    assert run("ingest", workspace).rows_read == 30
    crawler.add(range(31, 36), at=NOON + timedelta(days=1))
    statements = []
    with before_each_query(crawler, statements.append):
        assert run("ingest", workspace).rows_read == 5
    # A server was asked only for the rows past the cursor: the others were not even compared.
    hashing = [text for text in statements if re.search(r"(?s)(md5|sha2)\(.*WHERE", text)]
    expected = [] if crawler.engine.name == "sqlite" else [(True, False), (False, True)]
    assert [("sum(" in text, reads_rows(text)) for text in hashing] == expected

    before = snapshot(workspace)["manifest.json"]
    assert run("ingest", workspace).rows_read == 0
    assert snapshot(workspace)["manifest.json"] == before


@pytest.mark.parametrize("cursor", ["id", "updated_at"])
def test_no_row_is_lost_to_a_late_commit_a_tie_or_a_null(crawler, workspace, cursor):
    configure(workspace, crawler.settings(cursor))
    crawler.add([1, 2, 3])
    with crawler.uncommitted([4], at=NOON - timedelta(days=30)):
        crawler.add([5, 6])
        assert run("ingest", workspace).rows_read == 5
    crawler.delete(2)  # so the count behind the cursor is what it was
    assert run("ingest", workspace).rows_read == 1
    crawler.add([7])
    crawler.add([8], at=None)
    crawler.add([2**40], at=datetime(2037, 1, 1))
    assert run("ingest", workspace).rows_read == 3
    crawler.add([9], at=NOON + timedelta(days=1))  # behind a cursor that a slip has sent far ahead
    assert run("ingest", workspace).rows_read == 1
    assert sorted(labels(workspace)) == [*range(1, 10), 2**40]


@pytest.mark.parametrize("cursor", ["id", "updated_at"])
def test_a_changed_label_relabels_even_if_the_cursor_stays(crawler, workspace, cursor):
    configure(workspace, crawler.settings(cursor))
    crawler.add([1, 4], "体育")
    crawler.add([2, 3], "财经")
    run("ingest", workspace)
    for number, label in {1: "财经", 4: "财经", 2: "体育", 3: "体育"}.items():
        crawler.change(number, category=label)
    assert run("ingest", workspace).rows_read == 4
    crawler.change(1, category="体育", updated_at=NOON + timedelta(hours=1))
    crawler.change(2, category=None)
    assert run("ingest", workspace).rows_read == 2
    assert labels(workspace) == {1: "体育", 2: None, 3: "体育", 4: "财经"}


@pytest.mark.parametrize(("cursor", "seed"), [("id", 1), ("updated_at", 2)])
def test_whatever_the_crawler_does_between_our_queries_we_end_up_with_its_table(
    crawler, workspace, cursor, seed
):
    configure(workspace, crawler.settings(cursor))
    generator = random.Random(seed)
    free, truth, kept = generator.sample(range(400), 400), {}, []

    def act(_statement):
        label = generator.choice(["体育", "财经", "军事"])
        at = NOON + timedelta(seconds=generator.randrange(8))
        if (choice := generator.random()) < 0.5 or not kept:
            crawler.add([number := free.pop()], label, at)
            truth[number] = label
            kept.append(number)
        elif choice < 0.9:
            crawler.change(number := generator.choice(kept), category=label, updated_at=at)
            truth[number] = label
        else:
            crawler.delete(kept.pop(generator.randrange(len(kept))))

    with before_each_query(crawler, act):
        for _ in range(5):
            run("ingest", workspace)
    run("ingest", workspace)
    found = labels(workspace)
    assert len(kept) > 10
    assert {number: found.get(number) for number in kept} == {n: truth[n] for n in kept}
    assert run("ingest", workspace).rows_read == 0


def test_three_nights_with_an_outage_give_every_row_its_class_once(crawler, trained, caplog):
    caplog.set_level(logging.DEBUG, "newsbayes")
    configure(trained, crawler.settings("updated_at", more=crawler.feed_settings()))
    written = []

    def write(count=1, label=None):
        written.extend(ids := range(len(written) + 1, len(written) + count + 1))
        crawler.add(ids, label, NOON + timedelta(seconds=len(written) // 10))

    def write_while_we_read(statement):
        if "articles" in statement:
            write()

    def stop_at_the_rows(statement):
        if reads_rows(statement):
            crawler.stop()

    write(60)
    with before_each_query(crawler, write_while_we_read), crawler.uncommitted([399]):
        run("score", trained)
    assert len(crawler.feed()) > 60

    write(60)
    with before_each_query(crawler, stop_at_the_rows):
        result, summary = ending("score", trained)
    assert result.ingest.rows_read == 0
    assert "unread_source" in kinds(trained) and summary.needs_a_person
    assert "Trying again" in caplog.text
    crawler.start()

    crawler.change(1, category="军事")
    write(60)
    with before_each_query(crawler, write_while_we_read):
        run("score", trained)
    run("score", trained)
    assert not {"unread_source", "feed_undelivered"} & set(kinds(trained))
    key = sa.cast(crawler.articles.c.id, sa.String)
    feed = sa.table("newsbayes_feed", sa.column("source_id"), sa.column("final_label"))
    joined = crawler.execute(
        sa.select(crawler.articles.c.id, feed.c.final_label).join(feed, feed.c.source_id == key)
    )
    assert Counter(number for number, _ in joined) == Counter([*written, 399])
    assert all(label for _, label in joined) and dict(joined)[1] == "军事"
    if password := crawler.engine.url.password:
        files = {**snapshot(trained), "newsbayes.toml": b""}
        tables_text = [str(pl.read_parquet(p).rows()) for p in trained.rglob("*.parquet")]
        everything = [caplog.text, summary.markdown(), *map(str, files.values()), *tables_text]
        assert not [text for text in everything if password[:5] in text]


def test_a_source_that_comes_back_between_two_tries_is_no_problem(crawler, workspace):
    configure(workspace, crawler.settings())
    crawler.add(range(1, 21))
    restart = logging.Handler()
    restart.emit = lambda _record: crawler.start()
    crawler.stop()
    logging.getLogger("newsbayes.sources.remote").addHandler(restart)
    try:
        assert run("ingest", workspace).rows_read == 20
    finally:
        logging.getLogger("newsbayes.sources.remote").removeHandler(restart)
    assert kinds(workspace) == []


def test_a_batch_is_withdrawn_like_a_file_and_later_ones_still_count(crawler, workspace):
    configure(workspace, crawler.settings())
    for ids, label in (([1, 2], "体育"), ([3, 4], "错的")):
        crawler.add(ids, label)
        run("ingest", workspace)
    store = Workspace.at(workspace)
    batches = tables.ledger(store, store.manifest()).collect().sort("sequence")["file_id"]
    assert command("withdraw", batches[-1], "-w", workspace)[0] == 0
    crawler.add([5], "财经")
    crawler.change(1, category="军事")
    run("ingest", workspace)
    expected = {1: "军事", 2: "体育", 3: None, 4: None, 5: "财经"}
    assert labels(workspace) == expected

    # With its record of the rows seen lost, a source is read again, and nothing changes.
    for path in (workspace / "sources").iterdir():
        path.write_bytes(b"")
    assert run("ingest", workspace).rows_read == 5
    assert labels(workspace) == expected


def test_odd_names_are_identifiers_and_odd_text_is_a_value(crawler, trained):
    name, text = 'news"; DROP TABLE `articles`; --', "主队获胜'); DROP TABLE articles; -- %s :x \\"
    odd = crawler.create(
        name,
        sa.Column("select", sa.Integer, key="number", primary_key=True, autoincrement=False),
        sa.Column("标题", sa.Text),
        sa.Column("50% :of (it)", sa.Numeric(5, 2), key="share"),
        sa.Column("extra", sa.JSON),
        sa.Column("raw", sa.LargeBinary),
    )
    row = {"number": 7, "标题": text, "share": Decimal("1.5"), "extra": {"a": 1}, "raw": b"\0\xff"}
    crawler.execute(odd.insert(), row)
    sink = f"{crawler.feed_settings()}table = 'feed; {name}'"
    configure(trained, crawler.settings("select", f"table = '{name}'", sink))
    run("score", trained)
    feed = sa.Table(f"feed; {name}", sa.MetaData(), autoload_with=crawler.engine)
    found = crawler.execute(feed.select().where(feed.c.source_id == "7"))
    assert json.loads(found[0].own_columns)["标题"] == text and found[0].predicted
    assert crawler.execute(crawler.articles.select()) == []


def test_a_query_needs_no_key_and_keeps_its_colons_and_percent_signs(crawler, workspace):
    query = (
        "SELECT content AS title, updated_at, ':a' AS tag FROM articles "
        "WHERE category LIKE '体%' -- only sport"
    )
    configure(workspace, crawler.settings("updated_at", f'query = "{query}"'))
    crawler.add([1, 2], "体育")
    crawler.add([3], "财经")
    assert run("ingest", workspace).added == 2
    crawler.add([4], "体育")
    assert run("ingest", workspace).rows_read == 1
    assert feed_table(Workspace.at(workspace))["tag"].to_list() == [":a"] * 3


def delivered(workspace):
    return delivery.deliver(Workspace.at(workspace), load_settings(workspace))


@pytest.mark.parametrize("cursor", ["number", "id"])
def test_binary_keys_stay_apart_and_join_as_hex(crawler, workspace, cursor):
    binary = sa.LargeBinary().with_variant(sa.BINARY(16), "mysql")
    columns = [sa.Column("number", sa.Integer), sa.Column("content", sa.Text)]
    table = crawler.create("news", sa.Column("id", binary, primary_key=True), *columns)
    # As text, the first 127 would all be the same.
    keys = [bytes([128 + n]) * 16 for n in range(127)] + [b"0123456789abcdef"]
    keys += [random.Random(n).randbytes(16) for n in range(4872 if cursor == "number" else 9)]
    rows = [{"id": key, "number": n, "content": BODIES[n % 400]} for n, key in enumerate(keys)]
    crawler.execute(table.insert(), rows)
    configure(workspace, crawler.settings(cursor, 'table = "news"', crawler.feed_settings()))
    run("ingest", workspace)
    delivered(workspace)
    digits = "upper(encode(id, 'hex'))" if crawler.engine.name == "postgresql" else "HEX(id)"
    join = f"SELECT COUNT(*) FROM news JOIN newsbayes_feed ON source_id = {digits}"
    assert crawler.sql(join) == [(len(keys),)]
    crawler.sql("UPDATE news SET content = '主队获胜' WHERE number = 3")
    assert run("ingest", workspace).rows_read == 1


def test_a_binary_key_that_holds_text_is_that_text(crawler, workspace):
    binary = sa.LargeBinary().with_variant(sa.BINARY(8), "mysql")
    columns = [sa.Column("number", sa.Integer), sa.Column("content", sa.Text)]
    table = crawler.create("news", sa.Column("id", binary, primary_key=True), *columns)
    crawler.execute(table.insert(), {"id": b"sina-1", "number": 1, "content": BODIES[0]})
    configure(workspace, crawler.settings("number", 'table = "news"'))
    run("ingest", workspace)
    assert feed_of(workspace)["source_id"].to_list() == ["sina-1"]


@pytest.mark.parametrize("emptied", [False, True])
@pytest.mark.parametrize("name", ["序号", "id"])
def test_a_number_that_repeats_is_no_key(crawler, workspace, name, emptied):
    columns = [sa.Column("content", sa.Text), sa.Column("day", sa.Integer)]
    table = crawler.create("news", sa.Column(name, sa.Integer), *columns)
    configure(workspace, crawler.settings("day", 'table = "news"'))
    for days in ([0], [1, 2], [3]):
        if emptied and name == "序号":
            crawler.execute(table.delete())
        rows = [{name: n, "content": BODIES[5 * d + n], "day": d} for d in days for n in range(5)]
        crawler.execute(table.insert(), rows)
        run("ingest", workspace)
    assert sorted(feed_of(workspace)["content"]) == sorted(BODIES[:20])


@pytest.mark.parametrize("entry", ['table = "articles"', 'query = "SELECT * FROM articles"'])
def test_a_change_to_any_column_is_read_whatever_the_cursor(crawler, workspace, entry):
    crawler.sql(
        "ALTER TABLE articles ADD title VARCHAR(40)", "ALTER TABLE articles ADD editor TEXT"
    )
    crawler.sql("INSERT INTO articles (id, title) VALUES (1, '主队获胜'), (2, '股市收涨')")
    configure(workspace, crawler.settings("id", entry))
    run("ingest", workspace)
    corrected = BODIES[0][:-1] + "吗"
    for column, value in (("content", BODIES[0]), ("content", corrected), ("editor", "小王")):
        crawler.sql(f"UPDATE articles SET {column} = '{value}' WHERE id = 1")
        assert run("ingest", workspace).rows_read == 1
        assert feed_of(workspace).sort("source_id")[column].to_list() == [value, None]


def test_a_few_new_rows_are_read_as_the_table_is(crawler, workspace):
    """Alone, rows that all have different labels would seem to hold keywords."""
    classes = [f"{letter}村" for letter in "赵钱孙李周吴郑王冯陈褚卫蒋沈韩杨朱秦尤许何吕"]
    configure(workspace, crawler.settings())
    for ids in (range(66), range(66, 88)):
        rows = [row | {"category": classes[row["id"] % 22]} for row in crawler.rows(ids)]
        crawler.execute(crawler.articles.insert(), rows)
        result = run("ingest", workspace)
        assert result.labelled == result.rows_read == len(ids) and not result.notices


def test_a_new_date_is_read_in_the_order_of_the_earlier_ones(crawler, workspace):
    crawler.sql("ALTER TABLE articles ADD date VARCHAR(10)")
    selection = databases.Selection("articles", "articles", None, "id", ReadOptions())
    cursor, seen, address = Cursor(), np.zeros(0, np.uint64), Address(crawler.url, workspace)
    for day in (15, 5):
        crawler.sql(
            f"INSERT INTO articles (id, content, date) VALUES ({day}, '获胜', '{day}/3/2024')"
        )
        with address.database(read_only=True) as connection, TemporaryFile() as spool:
            found = databases.fetch(connection, selection, cursor, seen, spool)
            assert [row.published_at for row in found.read(Limits())] == [datetime(2024, 3, day)]
        cursor, seen = found.cursor, found.seen


def test_a_column_that_is_added_to_a_query_reaches_the_earlier_rows(crawler, workspace):
    crawler.add([1, 2])
    for columns in ("id, content", "id, content, id * 7 AS rating"):
        configure(workspace, crawler.settings("id", f'query = "SELECT {columns} FROM articles"'))
        run("ingest", workspace)
    assert sorted(feed_of(workspace).select("source_id", "rating").rows()) == [("1", 7), ("2", 14)]


def test_rows_without_a_key_get_a_new_column_and_are_not_doubled(crawler, workspace):
    crawler.add([1, 2])
    for more in ("", ", id * 7 AS rating"):
        query = f'query = "SELECT content, updated_at{more} FROM articles"'
        configure(workspace, crawler.settings("updated_at", query))
        run("ingest", workspace)
    assert feed_of(workspace)["rating"].sort().to_list() == [7, 14]


@pytest.mark.parametrize("encoding", ["gbk", "big5"])
def test_blobs_are_read_in_the_encoding_that_is_set(crawler, workspace, encoding):
    columns = [sa.Column(name, sa.LargeBinary) for name in ("content", "category", "picture")]
    table = crawler.create("news", sa.Column("id", sa.Integer, primary_key=True), *columns)
    # In GBK, 学习 is valid UTF-8 too.
    text, label = "今天上午全市中小学开始上课", "学习"
    text, label = (text, label) if encoding == "gbk" else ("今天上午全市中小學開始上課", "教育")
    cells = [(text.encode(e), label.encode(e), b"\x89PNG\xff") for e in (encoding, "utf-8")]
    cells.append((text.encode()[:-1] + b"\xff", None, None))
    crawler.execute(table.insert().values([(n, *row) for n, row in enumerate(cells, 71)]))
    configure(workspace, crawler.settings("id", f'table = "news"\nencoding = "{encoding}"'))
    (rejection,) = run("ingest", workspace).rejections
    assert "73" in rejection.reason and "content" in rejection.reason
    assert feed_of(workspace).select("content", "final_label").rows() == [(text, label)] * 2


def test_a_cursor_of_the_first_release_keeps_a_serial_key_while_it_is_one(crawler, workspace):
    columns = [sa.Column("content", sa.Text), sa.Column("day", sa.Integer)]
    table = crawler.create("news", sa.Column("序号", sa.Integer), *columns)
    crawler.execute(table.insert().values([(1, BODIES[0], 1), (2, BODIES[1], 1)]))
    cursor = Cursor.model_validate_json('{"layout":"ab","highest":["int","1"],"checksum":"cd"}')
    selection = databases.Selection("news", "news", None, "day", ReadOptions())
    seen, ids = np.arange(2, dtype=np.uint64), []
    for number in (3, 1, 2):
        address = Address(crawler.url, workspace)
        with address.database(read_only=True) as connection, TemporaryFile() as spool:
            found = databases.fetch(connection, selection, cursor, seen, spool)
            ids.append([row.source_id for row in found.read(Limits())])
        cursor, seen = found.cursor, found.seen
        if number == 1:  # the numbers start again
            crawler.execute(table.delete())
        crawler.execute(table.insert().values([(number, BODIES[number + 2], len(ids) + 1)]))
    assert ids == [["1", "2"], ["3"], [None]]


def test_the_manuals_join_matches_a_uuid(crawler, workspace):
    columns = [sa.Column(name, sa.Text) for name in ("title", "day")]
    crawler.sql("DROP TABLE articles")
    table = crawler.create("articles", sa.Column("id", sa.Uuid, primary_key=True), *columns)
    crawler.execute(table.insert(), {"id": uuid4(), "title": BODIES[0], "day": "2024-05-14"})
    configure(workspace, crawler.settings("day", more=crawler.feed_settings()))
    run("ingest", workspace)
    delivered(workspace)
    guide = (ROOT / "docs/guides/deliver.md").read_text("utf-8")
    join = re.search(r"```sql\n(.*?)```", guide, re.S)
    assert len(crawler.sql(join[1])) == 1


def test_a_correction_is_delivered_by_the_ingest_that_brings_it(crawler, trained, tmp_path):
    configure(trained, crawler.settings(more=crawler.feed_settings()))
    crawler.add([901])
    run("score", trained)
    (article,) = feed_of(trained).filter(source_id="901")["article_id"]
    (review := tmp_path / "review.csv").write_text(f"article_id,corrected_label\n{article},时政\n")
    result, summary = ending("ingest", trained, paths=[review])
    assert dict(crawler.feed())["901"] == "时政"
    assert result.delivery.rows == 1 and "1 row was delivered" in summary.text()
    crawler.add([902])  # which has no class to deliver yet
    assert run("ingest", trained).delivery is None and "902" not in dict(crawler.feed())


def test_own_columns_are_json_that_the_database_accepts(crawler):
    table = changes((1, "体育")).with_columns(pl.lit(float("nan")).alias("sco\0re"))
    address = Address(crawler.url, base=ROOT)
    own = {name: name for name in ("title", "sco\0re")}
    deliver([table], address, file="", table="newsbayes_feed", own_columns=own)
    title = "json_extract(own_columns, '$.title')"
    title = {"postgresql": "CAST(own_columns AS jsonb) ->> 'title'", "sqlite": title}.get(
        crawler.engine.name, f"json_unquote({title})"
    )
    assert crawler.sql(f"SELECT {title} FROM newsbayes_feed") == [("标题😀",)]


def test_a_source_cannot_be_written_to(crawler, tmp_path):
    crawler.add([1])
    with pytest.raises(RemoteError), Address(crawler.url, tmp_path).database(read_only=True) as c:
        c.execute(crawler.articles.delete())
    assert len(crawler.execute(crawler.articles.select())) == 1


@pytest.mark.parametrize(
    ("cursor", "entry", "said"),
    [
        ("id", 'table = "artikles"', "artikles"),
        ("number", 'table = "articles"', "id, content, category, updated_at"),
        ("id", 'table = "articles"\nlabel_column = "channel"', "channel"),
    ],
)
def test_a_slip_in_the_settings_is_a_problem_until_it_is_mended(
    crawler, workspace, cursor, entry, said
):
    crawler.add([1, 2])
    configure(workspace, crawler.settings(cursor, entry))
    assert run("ingest", workspace).rows_read == 0
    (problem,) = problems(workspace)
    assert problem["kind"] == "unread_source" and said in problem["message"]
    configure(workspace, crawler.settings())
    assert run("ingest", workspace).rows_read == 2
    assert kinds(workspace) == []


def changes(*rows):
    """A feed of (id, label) rows. Without a label, the row is erased."""
    full = [
        {"row_id": f"r{n}", "source_id": str(n), "final_label": label, "erased": label is None}
        for n, label in rows
    ]
    return pl.DataFrame(full, FEED).with_columns(title=pl.lit("标题\0😀"))


def send(crawler, table, name="newsbayes_feed"):
    address = Address(crawler.url, base=Workspace.at(".").root)
    return deliver([table], address, file="", table=name, own_columns={"title": "title"})


def test_a_repeated_or_interrupted_delivery_ends_in_the_same_rows(crawler):
    first = changes(*((number, "体育") for number in range(700)))
    send(crawler, first)
    second = changes(*((number, "财经") for number in range(100, 1200)), (0, None), (5000, None))
    deletes = []

    def stop_midway(statement):
        deletes.extend([statement] * statement.startswith("DELETE"))
        if len(deletes) == 2:
            raise KeyboardInterrupt

    with before_each_query(crawler, stop_midway), pytest.raises(KeyboardInterrupt):
        send(crawler, second)
    if crawler.engine.name != "sqlite":  # which commits as it goes
        assert sorted(crawler.feed()) == sorted((str(number), "体育") for number in range(700))
    for _ in range(2):
        send(crawler, second)
        expected = [(str(n), "体育" if n < 100 else "财经") for n in range(1, 1200)]
        assert sorted(crawler.feed()) == sorted(expected)


def test_the_feed_refuses_a_table_that_is_not_its_own(crawler):
    crawler.add([1])
    with pytest.raises(RemoteError, match="not the feed's own"):
        send(crawler, changes((1, "体育")), "articles")
    assert len(crawler.execute(crawler.articles.select())) == 1


@pytest.mark.parametrize("loss", ["DROP TABLE", "DELETE FROM"])
def test_a_lost_table_gets_every_row_again(crawler, workspace, loss):
    configure(workspace, crawler.settings(more=crawler.feed_settings()))
    crawler.add([1, 2], "体育")
    run("ingest", workspace)
    crawler.sql(f"{loss} newsbayes_feed")
    assert delivered(workspace).rows == len(crawler.feed()) == 2


def test_erased_rows_leave_the_table_although_the_journal_was_deleted(crawler, workspace):
    configure(workspace, crawler.settings(more=crawler.feed_settings()))
    store, settings = Workspace.at(workspace), load_settings(workspace)
    crawler.add([1, 2], "体育")
    run("ingest", workspace)
    send(crawler, changes((7, "别家的")))
    delivery.deliver(store, settings)
    for erased, left in (("1", ["2", "7"]), ("2", ["7"])):
        shutil.rmtree(store.feed)
        erase(store, Selection(ids=[erased]))
        delivery.deliver(store, settings)
        assert sorted(source_id for source_id, _ in crawler.feed()) == left


def test_a_sink_that_is_down_is_a_problem_and_the_next_night_catches_up(crawler, trained):
    configure(trained, f"workers = 1\n{crawler.feed_settings()}")
    crawler.stop()
    run("score", trained)
    assert "feed_undelivered" in kinds(trained)
    crawler.start()
    run("score", trained)
    assert "feed_undelivered" not in kinds(trained)
    assert len(crawler.feed()) == feed_table(Workspace.at(trained)).height > 0


def test_the_table_of_an_earlier_release_gains_the_new_columns(crawler, workspace):
    configure(workspace, crawler.settings(more=crawler.feed_settings()))
    crawler.add([1, 2], "体育")
    run("ingest", workspace)
    added = FEED.names()[FEED.names().index("erased") + 1 :]
    for column in added:
        crawler.execute(sa.text(f"ALTER TABLE newsbayes_feed DROP COLUMN {column}"))
    crawler.add([3], "体育")
    run("ingest", workspace)
    query = f"SELECT story_id, {', '.join(added)} FROM newsbayes_feed ORDER BY source_id"
    stories = [row[0] for row in crawler.execute(sa.text(query))]
    assert stories == [None, None, feed_of(workspace).filter(source_id="3")["story_id"].item()]


def test_keywords_reach_a_table_as_json(crawler):
    send(crawler, changes((1, "体育")).with_columns(keywords=pl.lit(["球队", "NBA"])))
    ((stored,),) = crawler.execute(sa.text("SELECT keywords FROM newsbayes_feed"))
    assert json.loads(stored) == ["球队", "NBA"] and "球队" in stored
