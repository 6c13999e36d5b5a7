"""Telling Chinese text from what a wrong encoding makes of it.

News is written almost wholly in the everyday characters, level 1 of GB2312 or of Big5. Bytes read
in the wrong encoding land all over the code space, and about half of them miss that set.
"""

import re

_SAMPLE_CHARS = 200
_MIN_ODD_CHARS = 4
_MAX_ODD_SHARE = 0.35


def _level_one(encoding: str, first: int, last: int, trails: list[int]) -> str:
    codes = (bytes((lead, trail)) for lead in range(first, last + 1) for trail in trails)
    return "".join(code.decode(encoding, "ignore") for code in codes)


_CHINESE = re.compile("[一-龥]")
_HIGH = list(range(0xA1, 0xFF))
_ODD = re.compile(
    "[^\t\n\r -~\xa0·×°"
    "\u2000-\u27bf\u3000-\u301f\ufe0f\ufe30-\ufe6f\uff01-\uff65\uffe0-\uffe6\U0001f000-\U0001faff"
    + _level_one("gb2312", 0xB0, 0xD7, _HIGH)
    + _level_one("big5", 0xA4, 0xC5, [*range(0x40, 0x7F), *_HIGH])
    + "]"
)


def is_garbage(text: str) -> bool:
    """Whether the text looks mis-decoded. A few rare characters or damaged bytes do not count."""
    text = text.replace("锟斤拷", "\ufffd" * 3)  # which is two of these, read as GBK
    if len(text) > 2 * _SAMPLE_CHARS:
        text = text[:: len(text) // _SAMPLE_CHARS]
    if text.count("?") > _MAX_ODD_SHARE * len(text) and not _CHINESE.search(text):
        return True  # saved in an encoding that has no Chinese
    odd = _ODD.findall(text)
    if not odd:
        return False
    if len(odd) < _MIN_ODD_CHARS:
        is_damaged = "\ufffd" in odd or not _CHINESE.search(text)
        return is_damaged and 2 * len(odd) >= len(text)
    # ASCII survives any wrong encoding, so it says little, but it must outweigh a few accents.
    ascii_chars = len(text.encode("ascii", "ignore"))
    return len(odd) > _MAX_ODD_SHARE * (len(text) - 0.75 * ascii_chars)
