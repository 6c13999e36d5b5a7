"""Time the default study through the command, from an empty workspace.

    python benchmarks/study.py CORPORA [--corpus NAME] [--keep FOLDER]

CORPORA holds NAME/train.parquet, with the columns `text` and `label`. The test files are not read.
The exit status is 1 if a study takes ten minutes or more.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CORPORA = ("headlines5", "sogou")
LIMIT_SECONDS = 600


def time_study(file: Path, workspace: Path) -> float:
    """Prints the study's figures, and returns the seconds that it took."""
    command = [sys.executable, "-m", "newsbayes", "study", str(file), "-w", str(workspace)]
    start, before = time.perf_counter(), os.times()
    done = subprocess.run([*command, "--json"], stdout=subprocess.PIPE, check=True)
    seconds, after = time.perf_counter() - start, os.times()
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    result = json.loads(done.stdout)
    print(f"{file.parent.name}: {result['articles']:,} articles, {seconds:.0f} s, {cpu:.0f} CPU s")
    print("  stages:", ", ".join(f"{name} {s:.1f} s" for name, s in result["seconds"].items()))
    print("  best:", json.dumps(result["best"]))
    for row in result["classifiers"]:
        figures = f"{row['accuracy']:.3f}  {row['macro_f1']:.3f}  {row['cpu_seconds']:5.1f} s"
        print(f"  {row['classifier']:<20} {figures}", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--corpus", action="append", help=f"in place of {' and '.join(CORPORA)}")
    parser.add_argument("--keep", type=Path, help="keep the workspaces and reports in this folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        times = []
        for name in arguments.corpus or CORPORA:
            if (folder / name).exists():
                parser.error(f"{folder / name} exists, and its cache would flatter the time")
            times.append(time_study(arguments.corpora / name / "train.parquet", folder / name))
    sys.exit(max(times) >= LIMIT_SECONDS)


if __name__ == "__main__":
    main()
