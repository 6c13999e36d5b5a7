"""Bytes to text."""

import io
import re
from pathlib import Path
from typing import IO

import charset_normalizer

from newsbayes.ingest.faults import ContentError, FileError, LimitError
from newsbayes.ingest.garbage import is_garbage
from newsbayes.ingest.lines import LINE_TOO_LONG, RECORD_CHARS

_SAMPLE_BYTES = 1 << 18
_LINE_BYTES = 4 * RECORD_CHARS
_INSIDE_A_CHARACTER = bytes(range(0x30, 0x100))
_ASCII = re.compile("[\x00-\x7f]+")


def detect_encoding(sample: bytes) -> str:
    match = charset_normalizer.from_bytes(
        sample, cp_isolation=["utf_8", "utf_16", "gb18030"], threshold=9
    ).best()
    # Big5 and most other two-byte encodings are valid GB18030, and garbage when read as that.
    if match is None or (match.encoding == "gb18030" and is_garbage(_ASCII.sub("", str(match)))):
        raise ContentError(
            "it is not sound UTF-8, UTF-16 or GB18030 text. Name its encoding with --encoding "
            "(encoding in newsbayes.toml), such as big5, or utf-8 to read past damaged bytes."
        )
    return match.encoding


def open_text(stream: IO[bytes], encoding: str | None) -> io.TextIOWrapper:
    """The stream as text with \\n line ends. A damaged byte becomes U+FFFD."""
    encoding = encoding or detect_encoding(_sample(stream))
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, errors="replace")


def read_text(path: Path, encoding: str | None = None) -> str:
    """A small file as text, without a byte-order mark and with \\n line ends."""
    try:
        with open_text(io.BytesIO(path.read_bytes()), encoding) as text:
            return text.read().removeprefix("\ufeff")
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}. Check the path and its rights.") from None
    except UnicodeError as error:
        raise FileError(f"{path}: {error}. Check the encoding setting.") from None
    except ContentError as error:
        raise FileError(f"{path}: {error}") from None


def _sample(stream: IO[bytes]) -> bytes:
    """The first stretch that is not plain ASCII, up to a point where no character is split."""
    while (sample := stream.read(_SAMPLE_BYTES)) and sample.isascii():
        pass
    sample += stream.read(_SAMPLE_BYTES // 4)
    if sample.rstrip(_INSIDE_A_CHARACTER).isascii():
        sample += (rest := stream.readline(_LINE_BYTES))
        if len(rest) == _LINE_BYTES:
            raise LimitError(LINE_TOO_LONG)
    whole = sample.rstrip(_INSIDE_A_CHARACTER)
    return sample if whole.isascii() else whole[: len(whole) // 2 * 2]
