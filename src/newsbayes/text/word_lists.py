"""The user dictionary and the stop words, from the text of their files."""

from importlib.resources import files

from newsbayes.errors import UserError
from newsbayes.text.normalise import normalise
from newsbayes.text.spec import DictionaryWord
from newsbayes.text.tags import TAGS

# fmt: off
NEGATIONS = frozenset({
    "不", "没", "没有", "无", "未", "非", "别", "否", "勿", "莫", "不是", "不会", "不能", "不要",
    "不再", "不可", "不得", "无法", "并非", "并未", "并不", "从未", "尚未", "未能", "毫无", "绝不",
})
# fmt: on


def default_stop_words() -> tuple[str, ...]:
    """Function words, none of them a negation."""
    return parse_stop_words(files(__package__).joinpath("stop_words.txt").read_text("utf-8"))


def parse_stop_words(text: str) -> tuple[str, ...]:
    """Words apart by white space, normalised as articles are. A line that starts '# ' is a note."""
    return tuple(sorted({word for _, line in _lines(text) for word in line.split()}))


def parse_dictionary(text: str, name: str) -> tuple[DictionaryWord, ...]:
    """jieba's format: a line is a word, then an optional frequency, then an optional tag."""
    entries = {}
    for number, line in _lines(text):
        word, *rest = line.split()
        frequency = int(rest.pop(0)) if rest and rest[0].isdecimal() else None
        tag = rest.pop(0) if rest and rest[0] in TAGS else "n"
        if rest or not _can_be_one_token(word) or not 0 < (frequency or 1) < 2**32:
            raise UserError(
                f"{name}, line {number}: {line[:40]!r} is not a dictionary entry. Write one word "
                "of Chinese characters, letters, digits or +#&._ and then, if you wish, "
                "a frequency and a jieba tag, such as: 云原生 100 nz"
            )
        entries[word] = DictionaryWord(word=word, frequency=frequency or None, tag=tag)
    return tuple(entries[word] for word in sorted(entries))


def _can_be_one_token(word: str) -> bool:
    """Both engines cut at every other character before they look at the dictionary."""
    return all(
        "\u4e00" <= char <= "\u9fd5" or (char.isascii() and char.isalnum()) or char in "+#&._"
        for char in word
    )


def _lines(text: str) -> list[tuple[int, str]]:
    lines = enumerate(map(normalise, text.splitlines()), start=1)
    return [(number, line) for number, line in lines if line and not line.startswith("# ")]
