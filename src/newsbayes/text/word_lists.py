"""The user dictionary and the stop words, from the text of their files."""

from importlib.resources import files

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.text.normalise import normalise
from newsbayes.text.spec import DictionaryWord
from newsbayes.text.tags import TAGS

# fmt: off
NEGATIONS = frozenset({
    "不", "没", "没有", "无", "未", "非", "别", "否", "勿", "莫", "不是", "不会", "不能", "不要",
    "不再", "不可", "不得", "无法", "并非", "并未", "并不", "从未", "尚未", "未能", "毫无", "绝不",
})
# fmt: on
_FEW_LINES = 5


def default_stop_words() -> tuple[str, ...]:
    """Function words, none of them a negation."""
    return parse_stop_words(files(__package__).joinpath("stop_words.txt").read_text("utf-8"))


def parse_stop_words(text: str) -> tuple[str, ...]:
    """Words apart by white space, normalised as articles are. A line that starts '# ' is a note."""
    return tuple(sorted({word for _number, line in _lines(text) for word in line.split()}))


def parse_dictionary(text: str, name: str) -> tuple[DictionaryWord, ...]:
    """The entries of a dictionary in jieba's format, without its `unusable_lines`."""
    entries = {entry.word: entry for line in text.splitlines() if (entry := _entry(line))}
    if not entries and (unusable := unusable_lines(text)) and len(unusable) > _FEW_LINES:
        raise UserError(
            _(
                "{file} is not a dictionary: no line is an entry. Write one word a line and then, "
                "if you wish, a frequency and a jieba tag, such as: 云原生 100 nz"
            ).format(file=name)
        )
    return tuple(entries[word] for word in sorted(entries))


def unusable_lines(text: str) -> list[tuple[int, str]]:
    """The number and the text of each line of a dictionary that is no entry and no note."""
    lines = text.splitlines()
    return [(n, lines[n - 1].strip()) for n, _line in _lines(text) if not _entry(lines[n - 1])]


def _entry(line: str) -> DictionaryWord | None:
    """A word, then an optional frequency, then an optional tag. The frequency 0 splits the word."""
    word, *rest = normalise(line).split() or [""]
    frequency = int(rest.pop(0)) if rest and rest[0].isdecimal() and len(rest[0]) < 20 else None
    # Tags are in lower case, so the X of Nova X is the rest of a name.
    may_be_tag = frequency is not None or line.rstrip()[-1:].islower()
    tag = rest.pop(0) if rest and rest[0] in TAGS and may_be_tag else "n"
    is_note = word == "#" and len(line.split()) > 1
    if rest or is_note or not word or not _can_be_one_token(word) or (frequency or 0) >= 2**32:
        return None
    return DictionaryWord(word=word, frequency=frequency, tag=tag)


def _can_be_one_token(word: str) -> bool:
    """Whether the engines can keep the word: they cut at any other character before they look."""
    return all(
        "\u4e00" <= char <= "\u9fd5" or (char.isascii() and char.isalnum()) or char in "+#&._"
        for char in word
    )


def _lines(text: str) -> list[tuple[int, str]]:
    lines = enumerate(map(normalise, text.splitlines()), start=1)
    return [(number, line) for number, line in lines if line and not line.startswith("# ")]
