"""Text that is no table: labelled lines, an article a line, an article a file."""

import re
from collections.abc import Callable, Iterator
from statistics import median
from typing import TextIO

from newsbayes.formats.records.columns import (
    Roles,
    assign_roles,
    check_columns,
    known_keys,
    name_key,
)
from newsbayes.formats.records.decoding import RECORD_CHARS, is_cut
from newsbayes.formats.records.looks import is_section
from newsbayes.formats.records.notices import Note
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.formats.records.tables import CUT_OFF, Record, Table
from newsbayes.i18n import _, mark

_TEXT = Roles(body=("text",))
_LABELLED = Roles(body=("text",), label=("label",))
_FASTTEXT_LABEL = re.compile(r"__label__([^\s,]+)(?: ?,(?=\s))?")
_LABEL = re.compile(r"(?!(19|20)\d\d([-/.年]\d|\d{4}$))\w[\w .&/、#,-]*")  # but no date
_SURELY_A_LABEL = re.compile(r"[^\W\d]{1,4}|[A-Za-z_]{1,24}")
_USUAL_HEADLINE = 12
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
_MAX_LABEL_CHARS = 24
_SHORTEST_HEADLINE = 7
_SENTENCE_END = re.compile(r"[。！？!?.…；;：:][”’」』）)\"']?$")
_BETWEEN_NAMES = re.compile(r"[\s,，:：=;|]+")
_CLASS_FILE = re.compile(
    r"(class(es)?|labels?|categor(y|ies)|类别|分类|标签)[-_]?(list|names?|map|2id|列表)?\.\w+", re.I
)
_README = re.compile(
    r"(read_?me|licen[sc]e|(数据集?|使用)?说明|vocab|stop[-_]?words?|停用词表?)(\.txt)?", re.I
)
_TEXT_NAMES = known_keys(ReadOptions(), ("title", "body"))
_FEWEST_LIKE_LINES = 4
_MOST_PARAGRAPHS = 40
_NO_PAIR = mark("broken: not a label and a text with a tab or a space between")

_Split = Callable[[str], tuple[str, str] | None]


def read_article(text: TextIO, limits: Limits, is_in_class: bool) -> Table:
    """The whole text as one article, with a note if its lines look like an article each."""
    text.seek(0)
    body = text.read(RECORD_CHARS)
    fault = None
    if len(body) > limits.article_chars:
        fault = _(
            "too long: over {limit:,} characters (article_chars under [limits]); "
            "if each line is an article, pass --columns body"
        ).format(limit=limits.article_chars)
    records = iter([(1, dict[str, object](text=body), fault)])
    notes = [] if fault else _like_lines(body, is_in_class)
    return Table(mark("text, one article"), records, _TEXT, is_one_article=True, notes=notes)


def _like_lines(body: str, is_in_class: bool) -> list[Note]:
    """Paragraphs are few, and most of them end as sentences do."""
    lines = list(filter(None, map(str.strip, body.split("\n"))))
    # An article in a class's folder may well be a list or a table of results.
    scale = 5 if is_in_class else 1
    if len(lines) < _FEWEST_LIKE_LINES * scale:
        return []
    ended = sum(bool(_SENTENCE_END.search(line[-2:])) for line in lines)
    starts = [line.split(maxsplit=1) for line in lines]
    labels = {start[0] for start in starts if len(start) == 2 and _LABEL.fullmatch(start[0])}
    is_labelled = sum(start[0] in labels for start in starts) == len(lines) > len(labels)
    # The cells of a table of results are shorter than headlines.
    is_long = not is_in_class or median(map(len, lines)) >= _USUAL_HEADLINE
    is_headlines = is_long and 5 * ended <= len(lines)
    if not (is_labelled or is_headlines or len(lines) > _MOST_PARAGRAPHS * scale):
        return []
    sentence = _(
        "The file has {lines:,} like lines, and was read as one article. If each line is an "
        "article, pass --columns body, or --columns label,body if it starts with its label."
    )
    return [Note("like_lines", sentence.format(lines=len(lines)), "--columns")]


def read_about(head: list[str], file: str, folders: frozenset[str]) -> Table | None:
    """A table of no rows if the file tells of a corpus, as its list of classes does, or None."""
    if file.endswith(".json"):
        head = re.findall(r'"([^"]+)"', "".join(head)) if _CLASS_FILE.fullmatch(file) else []
    lines = [_BETWEEN_NAMES.split(line.strip()) for line in head if line.strip()]
    names = [[word for word in words if not word.isdecimal()] for words in lines]
    levels = (level for words in names for word in words for level in re.split("[#/]", word))
    is_brief = all(len(level) < _SHORTEST_HEADLINE or level.isascii() for level in levels)
    of_folders = [name for words in lines for name in words if name in folders]
    is_list = 1 < len(set(of_folders)) == len(of_folders) >= min(len(lines), len(folders)) / 2
    if len(lines) > 1 and all(sum(not word.isascii() for word in words) < 2 for words in names):
        sections = {word for words in names for word in words if is_section(word)}
        is_list = is_list or 2 * len(sections) > len(lines) or bool(_CLASS_FILE.fullmatch(file))
    has_text = any(name_key(word) in _TEXT_NAMES for words in lines for word in words)
    if is_brief and is_list and not has_text:
        sentence = _(
            "The file seems to name the classes, and was not read as news. To rename classes, use "
            "map under [labels]; to read it after all, name its columns with --columns."
        )
        note = Note("class_list", sentence, "--columns")
        return Table(mark("list of classes"), iter(()), notes=[note])
    if _README.fullmatch(file):
        sentence = _("By its name the file is no news, and was not read. If it is, rename it.")
        return Table("text", iter(()), notes=[Note("readme", sentence)])
    return None


def read_spaced_lines(head: list[str], lines: Iterator[str], options: ReadOptions) -> Table | None:
    """The lines as a label and a text with a space between, if --columns says so, or else None."""
    names = options.columns or ()
    roles = assign_roles(names, options)
    if len(names) != 2 or not roles.label or not roles.has_text:
        return None
    end = 0 if roles.label[0] == names[0] else -1
    rows = [words for line in head if (words := line.split())]
    spaced = sum(len(row) > 1 and bool(_LABEL.fullmatch(row[end])) for row in rows)
    if 2 * spaced <= len(rows) or 2 * sum("\t" in line for line in head) > len(rows):
        return None
    check_columns(dict.fromkeys(names), options)
    split = _after_space if end else _before_space
    text_role = Roles(label=("label",), **{"title" if roles.title else "body": ("text",)})
    return Table(mark("label-and-text lines"), _labelled(lines, split), text_role)


def read_line_articles(lines: Iterator[str], column: str, roles: Roles = _TEXT) -> Table:
    records: Iterator[Record] = (
        (position, {column: line.rstrip("\n")}, CUT_OFF if is_cut(line) else None)
        for position, line in enumerate(lines, 1)
        if line.strip()
    )
    return Table(mark("text, an article a line"), records, roles)


def has_a_field_a_line(head: list[str], options: ReadOptions) -> bool:
    """Whether this is one article as 标题⇥…, 来源⇥…, 正文⇥…, which is no table."""
    names = [name_key(line.partition("\t")[0]) for line in head if "\t" in line]
    roles = (known_keys(options, (role,)) for role in ("title", "body"))
    return len(set(names)) == len(names) and all(not keys.isdisjoint(names) for keys in roles)


def read_labelled_lines(head: list[str], lines: Iterator[str], is_in_class: bool) -> Table | None:
    """The lines as cnews, THUCNews or fastText write them, or None if they are not."""
    filled = [line.rstrip("\n") for line in head if line.strip()]
    if 2 * sum("__label__" in line for line in filled) >= len(filled):
        return Table(mark("fastText lines"), _labelled(lines, _split_fasttext), _LABELLED)
    starts = [line.split(maxsplit=1) for line in filled]
    is_spaced = all(len(start) == 2 and is_section(start[0]) for start in starts)
    if is_spaced and len(starts) >= _FEWEST_LIKE_LINES and not any("\t" in n for n in filled):
        return Table(mark("label-and-text lines"), _labelled(lines, _before_space), _LABELLED)
    if 2 * sum(line.strip().count("\t") == 1 for line in filled) < len(filled):
        return None
    if filled[0].isascii() and "\t" in filled[0] and not "".join(filled[1:2]).isascii():
        return None  # a header, in words that we do not know
    fitting = [split for split in (_label_first, _label_last) if _splits_well(filled, split)]
    if len(fitting) != 1:
        return None
    labels, texts = zip(*filter(None, map(fitting[0], filled)), strict=True)
    is_short = [len(text) < _SHORTEST_HEADLINE for text in texts]
    if (
        len(set(labels)) < len(labels)
        and labels[0] not in labels[1:]
        and is_short[0] > any(is_short[1:])
    ):
        return None  # such a header in Chinese
    if is_in_class and all(is_short) and "".join(labels).isdecimal():
        return None  # an article that is a league table
    return Table(mark("label-and-text lines"), _labelled(lines, fitting[0]), _LABELLED)


def _before_space(line: str) -> tuple[str, str] | None:
    return _pair(*words) if len(words := line.split(maxsplit=1)) == 2 else None


def _after_space(line: str) -> tuple[str, str] | None:
    return _pair(*words[::-1]) if len(words := line.rsplit(maxsplit=1)) == 2 else None


def _label_first(line: str) -> tuple[str, str] | None:
    label, tab, text = line.partition("\t")
    return _pair(label, text) if tab else None


def _label_last(line: str) -> tuple[str, str] | None:
    text, tab, label = line.rpartition("\t")
    return _pair(label, text) if tab else None


def _pair(label: str, text: str) -> tuple[str, str] | None:
    if max(map(len, re.split("[,#]", label.strip()))) > _MAX_LABEL_CHARS:
        return None
    # pandas and Excel put a text with quotes in quotes, and double those inside.
    if _QUOTED.fullmatch(text) and ('""' in text or "\t" in text or label.startswith('"')):
        text = text[1:-1].replace('""', '"')
    return label.strip('"'), text


def _split_fasttext(line: str) -> tuple[str, str]:
    return ",".join(_FASTTEXT_LABEL.findall(line)), _FASTTEXT_LABEL.sub("", line)


def _splits_well(lines: list[str], split: _Split) -> bool:
    """Whether the split gives labels: short, and repeated, which ids and titles are not."""
    pairs = [pair for pair in map(split, lines) if pair and _LABEL.fullmatch(pair[0].strip())]
    labels = [label.strip() for label, _text in pairs]
    if not pairs or len(pairs) < 0.7 * len(lines):
        return False
    if sum(map(len, labels)) >= sum(len(text) for _label, text in pairs):
        return False
    if len(set(labels)) <= 0.7 * len(labels):
        return True
    return len(labels) < 30 and all(
        all(map(_SURELY_A_LABEL.fullmatch, re.split(",|#+", label)))
        or (split is _label_last and label.isdecimal() and len(label) < 3)
        for label in labels
    )


def _labelled(lines: Iterator[str], split: _Split) -> Iterator[Record]:
    for position, line in enumerate(lines, 1):
        if not line.strip():
            continue
        pair = split(line.rstrip("\n"))
        if pair is None:
            yield position, {"label": "", "text": line}, _NO_PAIR if line[-1] == "\n" else CUT_OFF
        else:
            yield position, {"label": pair[0], "text": pair[1]}, CUT_OFF if is_cut(line) else None
