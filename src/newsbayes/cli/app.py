"""The `newsbayes` command: which commands there are, and how a run ends.

Every start loads all the commands, so each imports the numerical libraries only when it is run.
"""

import io
import logging
import os
import signal
import sys
import threading
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from newsbayes.cli import (
    check,
    classes,
    demo,
    desk,
    erase,
    explain,
    feed,
    ingest,
    models,
    remedy,
    review,
    score,
    serve,
    status,
    store,
    study,
    train,
)
from newsbayes.cli.launch import RunFailedError
from newsbayes.errors import DamagedFileError, UserError, describe_failure, is_expected
from newsbayes.i18n import _
from newsbayes.reports.escaping import terminal_text


class _ByWhatAUserDoes(TyperGroup):
    """Lists the commands in their groups. One that is in none comes last."""

    def list_commands(self, ctx: Any) -> list[str]:
        panels = {name: title for title, names in _GROUPS.items() for name in names}
        for name, command in self.commands.items():
            vars(command)["rich_help_panel"] = panels.get(name, "Other")
        return [name for name in {**panels, **self.commands} if name in self.commands]


app = typer.Typer(
    cls=_ByWhatAUserDoes,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_LAST_WAIT_SECONDS = 10

_GROUPS = {
    "Start": ("demo", "init", "serve"),
    "Train and classify": ("ingest", "train", "score", "feed", "explain"),
    "Watch over it": ("status", "dismiss", "models", "test-alert"),
    "Choose the classes": ("keywords", "map", "rename", "groups", "answer"),
    "Correct the labels": ("review", "files", "withdraw", "restore", "authoritative"),
    "Work with editors": ("desk", "editors"),
    "Measure and improve": ("evaluate", "try", "study"),
    "Look after the data": ("check", "erase", "prune"),
}

for module in (
    check,
    classes,
    demo,
    desk,
    erase,
    explain,
    feed,
    ingest,
    models,
    remedy,
    review,
    score,
    serve,
    status,
    store,
    study,
    train,
):
    app.add_typer(module.commands)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"newsbayes {version('newsbayes')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Files Chinese news into categories."""


class _AsText(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return terminal_text(super().format(record))


def main() -> None:
    """Exits with 2 after a user's mistake, and with 1 after a run that failed."""
    progress = logging.getLogger("newsbayes")
    progress.addHandler(handler := logging.StreamHandler())
    handler.setFormatter(_AsText())
    progress.propagate = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may have no Chinese
    # Only an orderly exit stops the temporary server.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        sys.exit(app(standalone_mode=False))
    except UserError as error:
        _stop(1 if isinstance(error, DamagedFileError) else 2, str(error))
    except RunFailedError as error:
        _stop(1, _("The run failed. {cause}").format(cause=error))
    except typer.Abort:
        _stop(130, _("Interrupted."))
    except typer.TyperException as error:
        _stop(2, "\n".join([error.format_message(), _("See `newsbayes --help`.")]).strip())
    except Exception as error:
        if not is_expected(error):
            raise
        if isinstance(error, ConnectionError):
            _leave_soon(1)
        _stop(1, _("The run failed. {cause}").format(cause=describe_failure(error)))


def _leave_soon(status: int) -> None:
    """At exit, Prefect would spend seconds on each event for a server that is gone."""
    timer = threading.Timer(_LAST_WAIT_SECONDS, os._exit, [status])
    timer.daemon = True
    timer.start()


def _stop(status: int, message: str) -> None:
    print(terminal_text(message), file=sys.stderr)
    sys.exit(status)
