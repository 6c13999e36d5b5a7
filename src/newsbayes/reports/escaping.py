"""Labels, file names and crawled text stay text in Markdown and in the terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"[!-/:-@\[-`{-~]")  # all ASCII punctuation, which Markdown lets one escape


def terminal_text(text: str) -> str:
    """Without the characters that a terminal would obey. Line breaks stay."""
    return _CONTROL.sub("\ufffd", text)


def markdown_text(text: str) -> str:
    """One line that can neither fetch an image, nor open a tag, nor break a table."""
    return _MARKUP.sub(r"\\\g<0>", terminal_text(" ".join(text.split())))


def markdown_code(text: str) -> str:
    """A block that can be copied as it stands."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{terminal_text(text)}\n{fence}"
