"""Ingest a gigabyte, and pass each default limit, under caps on memory and time."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path

import polars as pl
import xlsxwriter
from harness import benchmark, command_line, measure, scratch, table

MOST_MB, MOST_SECONDS = 1_500, 600
_GIGABYTE = 1_000_000_000
_NEWS = "主队在加时赛中获胜"


@benchmark(needs="sogou")
def large_inputs(corpora: Path) -> str:
    rows = []
    with scratch() as work:
        for number, (name, path) in enumerate(_files(corpora, work)):
            command = command_line(work / f"workspace-{number}", "ingest", path)
            done = measure(command, most_seconds=MOST_SECONDS, most_mb=MOST_MB)
            stored = "{added:,} added, {rejected:,} rejected"
            outcome = "refused" if "refused" in done.output else stored.format(**done.output)
            rows.append([name, outcome, f"{done.seconds:.0f}", f"{done.peak_mb:,.0f}"])
            print(rows[-1], done.output.get("refused", ""), flush=True)
            path.unlink()
    return table(["File", "Outcome", "Seconds", "Peak MB"], rows)


def _files(corpora: Path, work: Path) -> Iterator[tuple[str, Path]]:
    def save(name: str, content: str | bytes) -> Path:
        (work / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return work / name

    yield "an article of 2 million characters", save("a.csv", f"text\n{_NEWS}\n{_NEWS * 222_223}")
    yield "a line of 45 million characters", save("b.jsonl", _NEWS * 5_000_000)
    with (work / "c.csv").open("wb") as file:
        file.truncate(5 * _GIGABYTE)
    yield "a file of 5 GB", work / "c.csv"
    block = gzip.compress(f"{_NEWS * 10_000}\n".encode() * 370, 6)
    yield "a gzip of 5 GB unpacked", save("d.csv.gz", gzip.compress(b"text\n") + block * 50)
    document = json.dumps([{"text": _NEWS * 100}] * 60_000)
    yield "a JSON array of 300 MB", save("e.json", document)
    nested = f"text\n{_NEWS}\n".encode()
    for _ in range(5):
        nested = gzip.compress(nested)
    yield "archives five deep", save("f.csv" + ".gz" * 5, nested)
    labelled = "".join(f"{_NEWS}{number},{number}\n" for number in range(1_000_000))
    yield "a million classes", save("g.csv", f"text,label\n{labelled}")
    with xlsxwriter.Workbook(work / "h.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", _NEWS)
    yield "a sheet with its last cell filled", work / "h.xlsx"
    yield "a page of 500,000 elements", save("i.html", f"<html>{f'<p>{_NEWS}</p>' * 500_000}")

    news = pl.read_parquet(corpora / "sogou" / "train.parquet")
    for name, path in (("CSV", work / "j.csv"), ("JSON Lines", work / "k.jsonl")):
        with path.open("wb", buffering=0) as file:
            while (start := file.tell()) < _GIGABYTE:
                distinct = news.with_columns(pl.col("text") + f" {start}")
                is_csv, is_first = name == "CSV", start == 0
                text = distinct.write_csv(include_header=is_first) if is_csv else None
                file.write((text or distinct.write_ndjson()).encode())
        yield f"1 GB of {name}", path
