"""A process beside the desk, so that no editor waits while Parquet is read or a sink is written."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from newsbayes.errors import UserError, describe_failure, is_expected
from newsbayes.i18n import Language, _, language, set_language
from newsbayes.labels.answers import answers_state
from newsbayes.labels.desk.editors import has_editors
from newsbayes.operations.desk.indexing import Indexer
from newsbayes.scoring.delivery import deliver
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace

logger = logging.getLogger(__name__)

_INDEX_SECONDS, _DELIVERY_SECONDS, _LONGEST_REST = 1, 10, 20


@contextmanager
def upkeep(workspace: Workspace) -> Iterator[None]:
    """Inside, the process runs once there is an editor, and is started again if it ends."""
    stop = threading.Event()

    def supervise() -> None:
        process = None
        while not stop.is_set():
            with suppress(UserError, OSError):
                if not (process and process.is_alive()) and has_editors(workspace):
                    process = multiprocessing.get_context("spawn").Process(
                        target=_run, args=(workspace, language()), daemon=True
                    )
                    process.start()
            stop.wait(1)
        if process:
            process.kill()
            process.join()

    thread = threading.Thread(target=supervise, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _run(workspace: Workspace, spoken: Language) -> None:
    set_language(spoken)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)
    indexer, delivered = Indexer(workspace), None

    def index() -> None:
        indexer.catch_up(load_settings(workspace.root))

    def send() -> None:
        nonlocal delivered
        with workspace.database() as database:
            state = answers_state(database)
        if (
            state != delivered
            and any(state)
            and (settings := load_settings(workspace.root)).feed.url
        ):
            if (delivery := deliver(workspace, settings)) and delivery.error:
                raise UserError(delivery.error)
            delivered = state

    for job in ((index, _INDEX_SECONDS), (send, _DELIVERY_SECONDS)):
        threading.Thread(target=_repeat, args=job, daemon=True).start()
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(0)  # the desk was killed, and another may start at once


def _repeat(job: Callable[[], None], seconds: float) -> None:
    """It rests twice as long as it worked. A failure is logged once, and is tried again."""
    logged = None
    while True:
        start = time.monotonic()
        try:
            job()
            logged = None
        except Exception as error:
            if logged != (cause := describe_failure(error)):
                message = _("The desk is behind, and will try again. {cause}").format(cause=cause)
                logger.warning(message, exc_info=not is_expected(error))
            logged = cause
        time.sleep(min(max(seconds, 2 * (time.monotonic() - start)), _LONGEST_REST))
