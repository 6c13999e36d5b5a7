"""The desk's editors."""

import datetime

from newsbayes.results import Result


class Editor(Result):
    name: str
    added_at: datetime.datetime
    classes: tuple[str, ...] = ()
    """Those that the editor keeps to, if any."""
    answers: int = 0
    last_answer: datetime.datetime | None = None
