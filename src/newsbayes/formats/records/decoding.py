"""Bytes to text, and text to lines, in bounded memory."""

import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, TextIO

from charset_normalizer import from_bytes
from charset_normalizer.utils import any_specified_encoding

from newsbayes.formats.records.faults import ContentError, FileError, LimitError
from newsbayes.formats.records.garbage import is_garbage
from newsbayes.i18n import _, os_error_text

RECORD_CHARS = 32_000_000
"""The longest line or record: the largest article_chars, with room for JSON's escapes."""

_ENCODINGS = ("utf_8", "gb18030", "utf_16")
_SAMPLE_BYTES = 1 << 18
_HEAD_CHARS = 500_000
_HEAD_LINES = 400
_LINE_BYTES = 4 * RECORD_CHARS
_INSIDE_A_CHARACTER = bytes(range(0x30, 0x100))


def detect_encoding(sample: bytes, among: Sequence[str]) -> str | None:
    """The likeliest of the encodings in which the bytes are valid, if there is one."""
    # Any valid reading passes the threshold: a table of ids and addresses is no natural text.
    matches = from_bytes(sample, cp_isolation=[*among], threshold=9, preemptive_behaviour=False)
    return best.encoding if (best := matches.best()) is not None else None


def decode(data: bytes, named: str | None = None) -> str:
    """A name or a cell as text. It may be in UTF-8 where the file's encoding is `named`."""
    among = ("utf_8", named) if named else _ENCODINGS
    return data.decode(detect_encoding(data, among) or named or "utf-8", "replace")


def sample_of(stream: IO[bytes]) -> bytes:
    """The first stretch that is not plain ASCII, up to a point where no character is split."""
    stream.seek(0)
    while (sample := stream.read(_SAMPLE_BYTES)) and sample.isascii():
        pass
    sample += stream.read(_SAMPLE_BYTES // 4)
    if sample.rstrip(_INSIDE_A_CHARACTER).isascii():
        sample += (rest := stream.readline(_LINE_BYTES))
        if len(rest) == _LINE_BYTES:
            raise _line_too_long()
    whole = sample.rstrip(_INSIDE_A_CHARACTER)
    return sample if whole.isascii() else whole[: len(whole) // 2 * 2]


def open_text(stream: IO[bytes], encoding: str | None, is_markup: bool = False) -> io.TextIOWrapper:
    """The stream as text with \\n line ends. A damaged byte becomes U+FFFD."""
    if encoding is None:
        stream.seek(0)
        declared = is_markup and any_specified_encoding(stream.read(_SAMPLE_BYTES))
        encoding = detect_encoding(sample_of(stream), (*_ENCODINGS, declared or "utf_8"))
    if encoding is None:
        raise unknown_encoding()
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, errors="replace")


def unknown_encoding() -> ContentError:
    return ContentError(
        _(
            "The text is not readable as UTF-8, UTF-16 or GB18030. Name its encoding with "
            "--encoding (encoding in newsbayes.toml), such as gbk or big5, or utf-8 to read past "
            "damaged bytes."
        )
    )


def read_text(path: Path, encoding: str | None = None) -> str:
    """A word list as text, without a byte-order mark and with \\n line ends."""
    try:
        with open_text(io.BytesIO(path.read_bytes()), encoding) as stream:
            text = stream.read().removeprefix("\ufeff")
    except OSError as error:
        raise cannot_open(str(path), error) from None
    except (ContentError, UnicodeError):
        text = None
    if text is None or (encoding is None and is_garbage("".join(text.split()))):
        raise FileError(
            _(
                "{file} is not readable Chinese text. Name its encoding, such as gbk or big5, "
                "with encoding under [text] in newsbayes.toml."
            ).format(file=path)
        )
    return text


def cannot_open(file: str, error: OSError) -> FileError:
    message = _("{file} cannot be opened ({cause}). Check the path and its rights.")
    return FileError(message.format(file=file, cause=os_error_text(error)))


def read_lines(text: TextIO) -> Iterator[str]:
    """The lines from the start, with their ends. Joined files have byte-order marks inside."""
    text.seek(0)
    while line := text.readline(RECORD_CHARS):
        if len(line) == RECORD_CHARS:
            raise _line_too_long()
        # DOS programs end a file with Ctrl-Z.
        if line != "\x1a":
            yield line.removeprefix("\ufeff")


def read_head(text: TextIO) -> list[str]:
    """The first lines, by which the form of a text is told."""
    text.seek(0)
    return list(islice(io.StringIO(text.read(_HEAD_CHARS).removeprefix("\ufeff")), _HEAD_LINES))


def is_cut(line: str) -> bool:
    """Whether the file ends here, in the middle of a character."""
    return line.endswith("\ufffd")


def _line_too_long() -> LimitError:
    message = _("The file has a line of over {limit:,} characters. Save one article a line.")
    return LimitError(message.format(limit=RECORD_CHARS))
