"""Ingest a million rows from PostgreSQL, beside the same rows as CSV."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import polars as pl
from harness import benchmark, newsbayes, repeats, scratch, table

ROWS = int(os.environ.get("BENCHMARK_ROWS", "1000000"))
_TABLE = """CREATE TABLE articles
    (id bigint PRIMARY KEY, title text, category text, url text, published_at timestamp)"""


@benchmark(needs="tnews")
def database_ingest(corpora: Path) -> str:
    """It needs the servers of .ci/install-servers."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    import psycopg
    from servers.processes import postgresql, running

    with scratch() as work, running(postgresql) as server:
        csv = work / "articles.csv"
        _rows(corpora).write_csv(csv, datetime_format="%Y-%m-%d %H:%M:%S")
        with psycopg.connect(server.address.replace("+psycopg", ""), autocommit=True) as database:
            database.execute(_TABLE)
            with database.cursor().copy("COPY articles FROM STDIN (FORMAT csv, HEADER)") as copy:
                for block in _blocks(csv):
                    copy.write(block)
            database.execute("VACUUM ANALYZE articles")
            entry = f'url = "{server.address}"\ntable = "articles"\ncursor_column = "id"\n'
            runs = []
            for number in range(repeats()):
                (workspace := work / f"database-{number}").mkdir()
                (workspace / "newsbayes.toml").write_text(f"[[sources]]\n{entry}")
                done = {
                    "The rows as CSV": newsbayes(work / f"csv-{number}", "ingest", csv),
                    "From PostgreSQL": newsbayes(workspace, "ingest"),
                    "Again, with nothing new": newsbayes(workspace, "ingest"),
                }
                database.execute("UPDATE articles SET category = category || '2' WHERE id = 7")
                runs.append(
                    done | {"Again, with one label changed": newsbayes(workspace, "ingest")}
                )

    seconds = {job: median(run[job].seconds for run in runs) for job in runs[0]}
    lines = [
        [
            job,
            f"{runs[0][job].output['rows_read']:,}",
            f"{seconds[job]:.1f}",
            f"{seconds[job] / seconds['The rows as CSV']:.2f}",
            f"{max(run[job].peak_mb for run in runs):,.0f}",
        ]
        for job in seconds
    ]
    header = ["`newsbayes ingest`", "Rows read", "Seconds", "Times the CSV's", "Peak MB"]
    return f"{table(header, lines)}\n\nRuns: {repeats()}. Times are their median."


def _rows(corpora: Path) -> pl.DataFrame:
    """Real headlines, each made distinct by its number."""
    news = pl.read_parquet(corpora / "tnews" / "train.parquet")
    number = pl.int_range(ROWS)
    return news.sample(ROWS, with_replacement=True, seed=0).select(
        id=number,
        title=pl.format("{} {}", "text", number),
        category="label",
        url=pl.format("https://news.example/{}.html", number),
        published_at=pl.datetime(2024, 1, 1) + pl.duration(seconds=number),
    )


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            yield block
