"""The released commit, taken from git, for tables that run it beside the present code."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import scratch

RELEASED = "42e81e2"


@contextmanager
def released() -> Iterator[dict[str, str]]:
    """The environment in which `python -m newsbayes` is that commit's, with today's libraries."""
    with scratch() as folder:
        archive = ["git", "-C", Path(__file__).parent.parent, "archive", RELEASED]
        subprocess.run(
            ["tar", "-x", "-C", folder], input=subprocess.check_output(archive), check=True
        )
        yield {"PYTHONPATH": str(folder / "src")}
