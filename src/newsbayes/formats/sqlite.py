"""SQLite files: a table for each of theirs that holds news."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BufferedReader, FileIO
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from newsbayes.formats.records.columns import assign_roles, check_columns
from newsbayes.formats.records.decoding import decode
from newsbayes.formats.records.faults import ContentError
from newsbayes.formats.records.notices import Note
from newsbayes.formats.records.options import ReadOptions
from newsbayes.formats.records.tables import HEAD_ROWS, Part, Record, Table
from newsbayes.i18n import _

# Views, and full-text indexes with the tables behind them, only repeat the tables.
_TABLES = """
    SELECT name FROM sqlite_master AS t
    WHERE type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite!_%' ESCAPE '!'
    AND NOT EXISTS (
        SELECT 1 FROM sqlite_master AS v
        WHERE v.type = 'table' AND v.rootpage = 0 AND substr(t.name, 1, length(v.name)) = v.name
        AND substr(t.name, length(v.name) + 1) IN (
            '_config', '_content', '_data', '_docsize', '_idx', '_segdir', '_segments', '_stat',
            '_node', '_parent', '_rowid'
        )
    )
    ORDER BY name
"""


def read_sqlite(stream: IO[bytes], options: ReadOptions) -> Iterator[Part]:
    """Each table of news, then a note on the others, or their faults if there is none."""
    with _address(stream) as address, closing(sqlite3.connect(address, uri=True)) as database:
        database.text_factory = lambda data: data.decode("utf-8", "replace")
        if options.encoding:
            database.text_factory = lambda data: decode(data, options.encoding)
        faults: dict[str, ContentError] = {}
        has_news = False
        tables = database.execute(_TABLES).fetchall()
        for (name,) in tables:
            cursor = database.execute('SELECT * FROM "{}"'.format(name.replace('"', '""')))
            names = [column[0] for column in cursor.description]
            rows = (dict(zip(names, row, strict=True)) for row in cursor)
            if not (head := list(islice(rows, HEAD_ROWS))):
                continue
            try:
                check_columns(head[0], options, head, is_alone=len(tables) == 1)
            except ContentError as error:
                faults[name] = error
                continue
            has_news = True
            records: Iterator[Record] = (
                (position, cells, None) for position, cells in enumerate(chain(head, rows), 1)
            )
            yield name, Table("SQLite", records, assign_roles(names, options))
    if not has_news:
        yield from faults.items()
    elif faults:
        sentence = _(
            "These tables lack the columns of news, and were left out: {tables}. To read one, "
            "name its columns with --title-column and --body-column."
        )
        yield (
            None,
            Note("unread_tables", sentence.format(tables=", ".join(faults)), "--body-column"),
        )


@contextmanager
def _address(stream: IO[bytes]) -> Iterator[str]:
    """A URI by which SQLite reads the file without writing beside it."""
    if isinstance(stream, BufferedReader) and isinstance(stream.raw, FileIO):
        path = Path(stream.name).resolve()
        is_in_use = any(Path(f"{path}-{end}").exists() for end in ("wal", "journal"))
        yield path.as_uri() + ("?mode=ro" if is_in_use else "?immutable=1")
        return
    with TemporaryDirectory() as folder:
        with (path := Path(folder) / "copy").open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        yield path.as_uri() + "?immutable=1"
