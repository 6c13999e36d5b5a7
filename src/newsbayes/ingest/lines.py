"""Reading text a line at a time, in bounded memory."""

from collections.abc import Iterator
from typing import TextIO

from newsbayes.ingest.faults import LimitError

RECORD_CHARS = 32_000_000
"""The longest line or record: the largest article_chars, with room for JSON's escapes."""

LINE_TOO_LONG = f"it has a line of over {RECORD_CHARS:,} characters. Save one article a line."


def read_lines(text: TextIO) -> Iterator[str]:
    """The lines from the start, with their ends. Joined files have byte-order marks inside."""
    text.seek(0)
    while line := text.readline(RECORD_CHARS):
        if len(line) == RECORD_CHARS:
            raise LimitError(LINE_TOO_LONG)
        # DOS programs end a file with Ctrl-Z.
        if line != "\x1a":
            yield line.removeprefix("\ufeff")


def is_cut(line: str) -> bool:
    """Whether the file ends here, in the middle of a character."""
    return line.endswith("\ufffd")
