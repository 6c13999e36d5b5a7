"""The process of the `newsbayes` command, and of `python -m newsbayes`."""

import atexit
import os
import sys
from contextlib import suppress


def run() -> None:
    """Runs the command and every exit handler, and ends without tearing the interpreter down.

    Prefect leaves threads running. One that is inside a compiled library during the teardown
    crashes the process, and a good run would end with a bad exit status.
    """
    _open_closed_streams()
    status: object = "unknown"

    @atexit.register  # before any library's handler, so that it runs after them
    def leave() -> None:
        if isinstance(status, int):
            with suppress(OSError):  # Python's own ending reports it
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(status)

    from newsbayes.cli.launch import importing

    with importing():
        from newsbayes.cli.app import main

    try:
        main()
    except SystemExit as ending:
        status = ending.code or 0
        raise


def _open_closed_streams() -> None:
    """As if `>&-` were `>/dev/null`. Else the next file opened would take the stream's number."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            os.set_inheritable(number := os.open(os.devnull, os.O_RDWR), True)
            stream = os.fdopen(number, "r+", encoding="utf-8", errors="backslashreplace")
            setattr(sys, name, stream)


if __name__ == "__main__":
    run()
