"""The process of the `newsbayes` command, and of `python -m newsbayes`."""

import os
import sys


def run() -> None:
    _open_closed_streams()
    from newsbayes.cli.app import main  # not at the top: a worker process imports this module too

    main()


def _open_closed_streams() -> None:
    """As if `>&-` were `>/dev/null`. Else the next file opened would take the stream's number."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            os.set_inheritable(number := os.open(os.devnull, os.O_RDWR), True)
            stream = os.fdopen(number, "r+", encoding="utf-8", errors="backslashreplace")
            setattr(sys, name, stream)


if __name__ == "__main__":
    run()
