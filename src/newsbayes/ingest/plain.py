"""Text that is no table: labelled lines, an article a line, an article a file, Sogou dumps."""

import re
from collections.abc import Callable, Iterator
from typing import TextIO

from newsbayes.ingest.columns import Roles, known_keys, name_key
from newsbayes.ingest.faults import LimitError
from newsbayes.ingest.lines import RECORD_CHARS, is_cut
from newsbayes.ingest.options import Limits, ReadOptions
from newsbayes.ingest.tables import CUT_OFF, Record, Table

_TEXT = Roles(body=("text",))
_LABELLED = Roles(body=("text",), label=("label",))
_SOGOU = Roles(title=("contenttitle",), body=("content",), id=("docno",), url=("url",))
_FASTTEXT_LABEL = re.compile(r"__label__([^\s,]+)(?: ?,(?=\s))?")
_LABEL = re.compile(r"(?!(19|20)\d\d([-/.年]\d|\d{4}$))\w[\w .&/、-]*")  # but no date
_SURELY_A_LABEL = re.compile(r"[^\W\d]{1,4}|[A-Za-z_]{1,24}")
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
_MAX_LABEL_CHARS = 24
_SHORTEST_HEADLINE = 7
_DOC_TAG = re.compile("(</?doc>)")

_Split = Callable[[str], tuple[str, str] | None]


def read_article(text: TextIO, limits: Limits) -> Table:
    text.seek(0)
    body = text.read(RECORD_CHARS)
    fault = None
    if len(body) > limits.article_chars:
        fault = (
            f"too long: over {limits.article_chars:,} characters (article_chars under [limits]); "
            "if each line is an article, pass --columns body"
        )
    return Table(
        "text, one article", iter([(1, {"text": body}, fault)]), _TEXT, is_one_article=True
    )


def read_line_articles(lines: Iterator[str], column: str, roles: Roles = _TEXT) -> Table:
    records: Iterator[Record] = (
        (position, {column: line.rstrip("\n")}, CUT_OFF if is_cut(line) else None)
        for position, line in enumerate(lines, 1)
        if line.strip()
    )
    return Table("text, an article a line", records, roles)


def has_a_field_a_line(head: list[str], options: ReadOptions) -> bool:
    """Whether this is one article as 标题⇥…, 来源⇥…, 正文⇥…, which is no table."""
    names = [name_key(line.partition("\t")[0]) for line in head if "\t" in line]
    roles = (known_keys(options, (role,)) for role in ("title", "body"))
    return len(set(names)) == len(names) and all(not keys.isdisjoint(names) for keys in roles)


def read_labelled_lines(head: list[str], lines: Iterator[str], is_in_class: bool) -> Table | None:
    """The lines as cnews, THUCNews or fastText write them, or None if they are not."""
    filled = [line.rstrip("\n") for line in head if line.strip()]
    if 2 * sum("__label__" in line for line in filled) >= len(filled):
        return Table("fastText lines", _labelled(lines, _split_fasttext), _LABELLED)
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
    return Table("label-and-text lines", _labelled(lines, fitting[0]), _LABELLED)


def _label_first(line: str) -> tuple[str, str] | None:
    label, tab, text = line.partition("\t")
    return _pair(label, text) if tab else None


def _label_last(line: str) -> tuple[str, str] | None:
    text, tab, label = line.rpartition("\t")
    return _pair(label, text) if tab else None


def _pair(label: str, text: str) -> tuple[str, str] | None:
    if len(label.strip()) > _MAX_LABEL_CHARS:
        return None
    # pandas and Excel put a text with quotes in quotes, and double those inside.
    if _QUOTED.fullmatch(text) and ('""' in text or "\t" in text or label.startswith('"')):
        text = text[1:-1].replace('""', '"')
    return label.strip('"'), text


def _split_fasttext(line: str) -> tuple[str, str]:
    return ",".join(_FASTTEXT_LABEL.findall(line)), _FASTTEXT_LABEL.sub("", line)


def _splits_well(lines: list[str], split: _Split) -> bool:
    """Labels are short and they repeat, which ids and titles do not."""
    pairs = [pair for pair in map(split, lines) if pair and _LABEL.fullmatch(pair[0].strip())]
    labels = [label.strip() for label, _ in pairs]
    if not pairs or len(pairs) < 0.7 * len(lines):
        return False
    if sum(map(len, labels)) >= sum(len(text) for _, text in pairs):
        return False
    if len(set(labels)) <= 0.7 * len(labels):
        return True
    return len(labels) < 30 and all(
        _SURELY_A_LABEL.fullmatch(label)
        or (split is _label_last and label.isdecimal() and len(label) < 3)
        for label in labels
    )


def _labelled(lines: Iterator[str], split: _Split) -> Iterator[Record]:
    for position, line in enumerate(lines, 1):
        if not line.strip():
            continue
        pair = split(line.rstrip("\n"))
        if pair is None:
            fault = "broken: not a label and a text with a tab between"
            yield position, {"label": "", "text": line}, fault if line[-1] == "\n" else CUT_OFF
        else:
            yield position, {"label": pair[0], "text": pair[1]}, CUT_OFF if is_cut(line) else None


def read_sogou(lines: Iterator[str]) -> Table:
    return Table("Sogou <doc> dump", _sogou_records(lines), _SOGOU)


def _sogou_records(lines: Iterator[str]) -> Iterator[Record]:
    # The dump is not XML: it has bare ampersands, and often no root.
    parts: list[str] = []
    start = chars = 0
    for position, line in enumerate(lines, 1):
        for piece in _DOC_TAG.split(line):
            if piece == "<doc>":
                if start:
                    yield start, _sogou_cells("".join(parts)), "broken: <doc> is never closed"
                start, parts, chars = position, [], 0
            elif piece == "</doc>":
                fault = None if start else "broken: </doc> without a <doc>"
                yield start or position, _sogou_cells("".join(parts)), fault
                start, parts, chars = 0, [], 0
            else:
                parts.append(piece)
                chars += len(piece)
        if chars > RECORD_CHARS:
            raise LimitError(
                f"the <doc> before line {position} has over {RECORD_CHARS:,} characters. "
                "Close each article with </doc>."
            )
    if start:
        yield start, _sogou_cells("".join(parts)), CUT_OFF


def _sogou_cells(doc: str) -> dict[str, object]:
    doc = doc.replace("\ue40c", "\n")  # Sogou's paragraph mark
    return {
        name: doc.partition(f"<{name}>")[2].partition(f"</{name}>")[0]
        for name in ("url", "docno", "contenttitle", "content")
    }
