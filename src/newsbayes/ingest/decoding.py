"""Bytes to text."""

import io
from pathlib import Path
from typing import IO

import charset_normalizer

from newsbayes.ingest.faults import ContentError, FileError
from newsbayes.ingest.garbage import is_garbage

ENCODING_FIX = "Name its encoding with --encoding or the encoding setting, such as big5."
_SAMPLE_BYTES = 1 << 18


def detect_encoding(sample: bytes) -> str:
    match = charset_normalizer.from_bytes(
        sample, cp_isolation=["utf_8", "utf_16", "gb18030"], threshold=9
    ).best()
    if match is None:
        raise ContentError(f"it is not UTF-8, UTF-16 or GB18030 text. {ENCODING_FIX}")
    return match.encoding


def open_text(stream: IO[bytes], encoding: str | None) -> io.TextIOWrapper:
    """The stream as text with \\n line ends. A damaged byte becomes U+FFFD."""
    sample = stream.read(_SAMPLE_BYTES) + stream.readline(_SAMPLE_BYTES)
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding or detect_encoding(sample), errors="replace")


def read_text(path: Path, encoding: str | None = None) -> str:
    """A small file as text, without a byte-order mark and with \\n line ends."""
    try:
        with path.open("rb") as stream:
            return open_text(stream, encoding).read().removeprefix("\ufeff")
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}. Check the path and its rights.") from None
    except ContentError as error:
        raise FileError(f"{path}: {error}") from None
