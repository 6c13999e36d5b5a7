import subprocess
import sys

import pytest
from support import ROOT


@pytest.fixture(scope="module")
def lines(server):
    script = [sys.executable, ROOT / "benchmarks" / "faults.py", "--points", "3", "--seed", "1"]
    done = subprocess.run(script, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stdout + done.stderr
    return [" ".join(line.split()) for line in done.stdout.splitlines()]


def test_the_next_run_makes_good_a_kill(lines):
    assert sum(line.startswith("ok train: killed") for line in lines) == 2
    assert sum(line.startswith("ok score: killed") for line in lines) == 1
    for chore in ("migrate 1", "migrate 2", "withdraw", "erase"):
        assert sum(line.startswith(f"ok {chore}: killed") for line in lines) == 1


def test_the_next_run_makes_good_a_full_disk(lines):
    line, *others = [line for line in lines if "disk" in line]
    if line.startswith("skipped"):
        pytest.skip(line)
    assert line.startswith("ok train: the disk fills")
    assert others == ["ok feed: the disk is full", "ok erase: the disk is full"]
