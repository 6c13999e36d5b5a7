"""Connecting to a database so that no wait is endless, and no odd cell ends a query."""

import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import sqlalchemy as sa

ROWS_AT_ONCE = 1_000

_CONNECT_SECONDS = 10
_LOCK_SECONDS = 20
_SORT_BYTES = 64 << 20
_NOT_SUPPORTED = 1235  # MySQL's error number


class Unconverted(str):
    """A value that Python has no type for, such as the time `infinity`, as the server wrote it."""


class Undecoded(bytes):
    """What SQLite holds as text, although it is not UTF-8."""


class SilenceError(Exception):
    """The server said nothing for as long as it may."""


@contextmanager
def connect(url: sa.URL, *, read_only: bool, timeout_seconds: int) -> Iterator[sa.Connection]:
    """A connection whose transaction the caller commits. A parameter in the URL beats ours."""
    to_connect, for_lock = (min(s, timeout_seconds) for s in (_CONNECT_SECONDS, _LOCK_SECONDS))
    system = url.get_backend_name()
    defaults: dict[str, object] = {}
    if system == "sqlite":
        defaults = {"timeout": for_lock}
    elif url.get_driver_name() in ("psycopg", "psycopg2"):
        defaults = {"connect_timeout": to_connect, "client_encoding": "utf8"}
    elif url.get_driver_name() in ("pymysql", "mysqldb"):
        # These have one limit for the greeting and for a query, so the greeting is tried apart.
        limits = ("connect_timeout", "read_timeout", "write_timeout")
        _engine(url, dict.fromkeys(limits, to_connect)).connect().close()
        defaults = dict.fromkeys(limits, timeout_seconds) | {"connect_timeout": to_connect}
    with ExitStack() as stack:
        connection = stack.enter_context(_engine(url, defaults).connect())
        driver: Any = connection.connection.driver_connection
        connection.info["watch"] = watch = _Watch(timeout_seconds)
        sa.event.listen(connection, "before_cursor_execute", watch.reset)
        try:
            if system == "sqlite":
                driver.text_factory = _sqlite_text
            elif system == "postgresql":
                if hasattr(driver, "fileno"):
                    stack.enter_context(watch.cutting(driver.fileno()))
                if url.get_driver_name() == "psycopg":
                    _spare_odd_values(driver)
                _begin_postgresql(connection, read_only, for_lock, timeout_seconds)
            elif system in ("mysql", "mariadb"):
                _begin_mysql(connection, read_only, for_lock)
            yield connection
        except sa.exc.OperationalError:
            if watch.seconds_left() <= 0:
                raise SilenceError from None
            raise


def stream(connection: sa.Connection, query: sa.Select[Any]) -> Iterator[Sequence[Any]]:
    """The query's rows, some at a time."""
    with connection.execute(query.execution_options(yield_per=ROWS_AT_ONCE)) as result:
        for rows in result.partitions():
            yield rows
            connection.info["watch"].reset()


def _engine(url: sa.URL, defaults: dict[str, object]) -> sa.Engine:
    missing = {name: str(value) for name, value in defaults.items() if name not in url.query}
    url = url.update_query_dict(missing)
    return sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True)


class _Watch:
    """How long the server has been silent."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.reset()

    def reset(self, *_event: object) -> None:
        self._deadline = time.monotonic() + self._seconds

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @contextmanager
    def cutting(self, descriptor: int) -> Iterator[None]:
        """Shuts the socket when the time is up. libpq would wait for a frozen server for ever."""
        done = threading.Event()

        def wait_and_cut() -> None:
            while (seconds := self.seconds_left()) > 0:
                if done.wait(seconds):
                    return
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)

        with socket.socket(fileno=socket.dup(descriptor)) as line:
            threading.Thread(target=wait_and_cut, daemon=True).start()
            try:
                yield
            finally:
                done.set()


def _begin_postgresql(
    connection: sa.Connection, read_only: bool, for_lock: int, for_statement: int
) -> None:
    if read_only:  # a query that writes fails, and all queries see the table at one moment
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
    connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{for_lock}s'")
    connection.exec_driver_sql(f"SET LOCAL statement_timeout = '{for_statement}s'")


def _begin_mysql(connection: sa.Connection, read_only: bool, for_lock: int) -> None:
    connection.exec_driver_sql(
        f"SET SESSION lock_wait_timeout = {for_lock}, innodb_lock_wait_timeout = {for_lock}"
    )
    if read_only:
        if not getattr(connection.dialect, "is_mariadb", False):
            # MySQL sorts JSON cells whole, and by default has room for none over 256 kB.
            connection.exec_driver_sql(f"SET SESSION sort_buffer_size = {_SORT_BYTES}")
        try:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        except sa.exc.DBAPIError as error:
            # TiDB has no read-only transactions, and repeatable reads by default.
            if not error.orig or error.orig.args[0] != _NOT_SUPPORTED:
                raise


def _spare_odd_values(driver: Any) -> None:
    """Has psycopg give a time that Python cannot hold as `Unconverted`."""
    from psycopg import DataError, adapt, pq

    class Sparing(adapt.Loader):
        def __init__(self, oid: int, context: Any = None) -> None:
            super().__init__(oid, context)
            self._load = usual[oid](oid, context).load

        def load(self, data: Any) -> Any:
            try:
                return self._load(data)
            except (DataError, OverflowError):
                return Unconverted(bytes(data).decode())

    usual = {}
    for name in ("date", "time", "timetz", "timestamp", "timestamptz", "interval"):
        oid = driver.adapters.types[name].oid
        usual[oid] = driver.adapters.get_loader(oid, pq.Format.TEXT)
        driver.adapters.register_loader(oid, Sparing)


def _sqlite_text(data: bytes) -> str | Undecoded:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return Undecoded(data)
