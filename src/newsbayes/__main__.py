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
    status: object = "unknown"

    @atexit.register  # before any library's handler, so that it runs after them
    def leave() -> None:
        if isinstance(status, int):
            with suppress(OSError):  # Python's own ending reports it
                for stream in filter(None, (sys.stdout, sys.stderr)):
                    stream.flush()
                os._exit(status)

    from newsbayes.cli.launch import importing

    with importing():
        from newsbayes.cli.app import main

    try:
        main()
    except SystemExit as ending:
        status = ending.code or 0
        raise


if __name__ == "__main__":
    run()
