"""Run the benchmarks, and rewrite their tables in docs/.

    python benchmarks/run.py CORPORA [TABLE...] [--repeats N]

A table is a function marked with @benchmark in any module of this folder. Its text stands between
the lines <!-- NAME --> and <!-- /NAME --> of one page under docs/.
"""

import argparse
import importlib
import os
import re
import sys
import time
from contextlib import nullcontext
from pathlib import Path

from harness import BENCHMARKS, corpus_folders, prefect_server

HERE = Path(__file__).parent
DOCS = HERE.parent / "docs"


def table_modules() -> dict[str, str]:
    """Each table's module. Only those that are asked for are imported."""
    marked = re.compile(r"^@benchmark\(.*\ndef (\w+)", re.MULTILINE)
    paths = sorted(HERE.glob("*.py"))
    return {name: path.stem for path in paths for name in marked.findall(path.read_text("utf-8"))}


def write_table(name: str, text: str) -> None:
    block = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- /{name} -->)", re.DOTALL)
    [page] = [page for page in DOCS.rglob("*.md") if block.search(page.read_text("utf-8"))]
    page.write_text(block.sub(lambda _: f"\n{text.strip()}\n\n", page.read_text("utf-8")), "utf-8")


def main() -> None:
    modules = table_modules()
    names = ", ".join(modules)
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, help="holds NAME/train.parquet and test.parquet")
    parser.add_argument("tables", nargs="*", help=f"only some of: {names}")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each timed job")
    parser.add_argument("--print-only", action="store_true", help="leave docs/ as it is")
    arguments = parser.parse_args()
    corpora = arguments.corpora.resolve()
    if not corpus_folders(corpora):
        parser.error(f"{corpora} holds no NAME/test.parquet; run `make benchmark CORPORA=FOLDER`")
    if unknown := set(arguments.tables) - set(modules):
        parser.error(f"there is no table {min(unknown)}; choose from {names}")
    os.environ["BENCHMARK_REPEATS"] = str(arguments.repeats)
    for name in arguments.tables or modules:
        importlib.import_module(modules[name])
        chosen = BENCHMARKS[name]
        if not (corpora / chosen.needs).is_dir():
            print(f"{name} stays as it is: it needs {chosen.needs}", file=sys.stderr)
            continue
        start = time.monotonic()
        with prefect_server() if chosen.server else nullcontext():
            text = chosen.function(corpora)
        print(f"\n{name}, after {time.monotonic() - start:.0f} s\n\n{text}\n", flush=True)
        if not arguments.print_only:
            write_table(name, text)


if __name__ == "__main__":
    main()
