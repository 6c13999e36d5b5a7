"""Run the benchmarks, and rewrite their tables in docs/.

    python benchmarks/run.py CORPORA [TABLE...]

A table stands between the lines <!-- NAME --> and <!-- /NAME --> of its page.
"""

import argparse
import re
import sys
import time
from pathlib import Path

import report_checks
import study
from ablation import ablation
from accuracy import accuracy, cuts
from copies import copies
from harness import corpus_folders, prefect_server
from large_inputs import large_inputs
from replay import replay
from scale import scale
from speed import predict, speed

DOCS = Path(__file__).parent.parent / "docs"

# Each table's function, and the corpus that it cannot do without.
TABLES = {
    "accuracy": (accuracy, ""),
    "cuts": (cuts, ""),
    "speed": (speed, "sogou"),
    "predict": (predict, "sogou"),
    "scale": (scale, "sogou"),
    "large_inputs": (large_inputs, "sogou"),
    "copies": (copies, "sogou"),
    "replay": (replay, "baidu_daily"),
    "ablation": (ablation, ""),
    "findings": (study.findings, "headlines5"),
    "targets": (report_checks.targets, "sogou"),
    "doubts": (report_checks.doubts, "sogou"),
}


def write_table(name: str, text: str) -> None:
    block = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- /{name} -->)", re.DOTALL)
    [page] = [page for page in DOCS.glob("*.md") if block.search(page.read_text("utf-8"))]
    page.write_text(block.sub(lambda _: f"\n{text.strip()}\n\n", page.read_text("utf-8")), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, help="holds NAME/train.parquet and test.parquet")
    parser.add_argument("tables", nargs="*", help=f"only some of: {', '.join(TABLES)}")
    arguments = parser.parse_args()
    corpora = arguments.corpora.resolve()
    if not corpus_folders(corpora):
        parser.error(f"{corpora} holds no NAME/test.parquet; run `make benchmark CORPORA=FOLDER`")
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"there is no table {min(unknown)}; choose from {', '.join(TABLES)}")
    with prefect_server():
        for name in arguments.tables or TABLES:
            function, corpus = TABLES[name]
            if not (corpora / corpus).is_dir():
                print(f"{name} stays as it is: it needs {corpus}", file=sys.stderr)
                continue
            start, text = time.monotonic(), function(corpora)
            print(f"\n{name}, after {time.monotonic() - start:.0f} s\n\n{text}\n", flush=True)
            write_table(name, text)


if __name__ == "__main__":
    main()
