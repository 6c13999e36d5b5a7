"""XML: RSS and Atom feeds, records of any other kind, and Sogou's dumps, which only resemble it."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO

from lxml import etree
from lxml.etree import _Element

from newsbayes.formats.json_articles import ArticleFinder
from newsbayes.formats.records.columns import known_keys, name_key, named_columns
from newsbayes.formats.records.decoding import RECORD_CHARS
from newsbayes.formats.records.faults import ContentError, LimitError
from newsbayes.formats.records.options import ReadOptions
from newsbayes.formats.records.tables import CUT_OFF, Record, Table, checked
from newsbayes.i18n import _, mark

_DECLARATION = re.compile(r"<\?xml\s[^>]*>")
# Templates write & and &nbsp; as HTML has them. Both become text, which the cell's reader decodes.
_BARE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.S
)
_FEED_ROOTS = ("rss", "feed", "RDF")
_FEED_PARTS = frozenset({*_FEED_ROOTS, "channel", "image", "textInput", "textinput"})
_TEXT_ATTRIBUTES = frozenset({"value", "text"})
_VALUE_ATTRIBUTES = _TEXT_ATTRIBUTES | {"name", "term", "label", "id", "code", "href"}
_DOC_TAG = re.compile("(</?doc>)")
_OPENING_TAG = re.compile(r"<(\w{1,40})>")
_NEVER_CLOSED = mark("broken: <doc> is never closed")
_NEVER_OPENED = mark("broken: </doc> without a <doc>")


def read_xml(text: TextIO, options: ReadOptions) -> Table:
    """A feed's entries, or else the elements that would be articles if the document were JSON."""
    text.seek(0)
    document = _DECLARATION.sub("", text.read().removeprefix("\ufeff")).lstrip()
    if "<!ENTITY" not in document:
        document = _BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", document)
    # Feeds are seldom sound XML, and their own parser is used to that.
    first = re.search(r"<(?:\w+:)?(\w+)", re.sub(r"(?s)<!--.*?-->", "", document[:10_000]))
    is_feed = first is not None and first[1] in _FEED_ROOTS
    form, finder = mark("RSS or Atom"), ArticleFinder(options)
    rows = _feed_entries(document, first[1]) if first and is_feed else []
    if not rows:
        root, elements = parse_xml(document), _Elements(options)
        if not (is_feed and elements.is_empty_feed(root)):
            form, rows = "XML", finder.rows_in(elements.object_of(root))
    records = ((position, cells, None) for position, cells in enumerate(rows, 1))
    return Table(form, iter(list(checked(records, options))), notes=finder.notes)


def parse_xml(document: str) -> _Element:
    """The root. Entities that name files or addresses are never fetched."""
    parser = etree.XMLParser(resolve_entities="internal", remove_comments=True, remove_pis=True)
    document = _DECLARATION.sub("", document)
    # A crawler that appends one element after another leaves them without a root.
    document = document if "<!DOCTYPE" in document[:10_000] else f"<file>{document}</file>"
    try:
        return etree.fromstring(document, parser)
    except etree.XMLSyntaxError as error:
        message = _("The XML is not valid at line {line} ({cause}). Mend that, or export it again.")
        cause = error.msg.partition(", line")[0].strip()
        raise ContentError(message.format(line=error.lineno, cause=cause)) from None


class _Elements:
    """Elements as JSON would hold them: a text, or an object of attributes and children."""

    def __init__(self, options: ReadOptions) -> None:
        self._texts = known_keys(options, ("title", "body"))
        # Inside a text, these two are HTML's.
        self._labels = known_keys(options, ("label",)) - {"class", "section"}
        paths = [name.split(".") for name in named_columns(options).values() if "." in name]
        self._known = known_keys(options) | {name_key(path[-1]) for path in paths}
        self._on_paths = {name for path in paths for name in path}

    def is_empty_feed(self, root: _Element) -> bool:
        """Whether there is a channel's title, and no other element has a text in it."""
        holders = {_name(e) for e in root.iter("*") if self._has(e, self._texts)} - {"link"}
        is_titled = root.find(".//{*}title") is not None
        has_article = root.find(".//{*}article") is not None
        return is_titled and holders <= _FEED_PARTS and not has_article

    def object_of(self, element: _Element) -> dict[str, object]:
        found: dict[str, list[object]] = {key: [cell] for key, cell in _attributes(element).items()}
        children = list(element.iterchildren("*"))
        counts = Counter(map(_name, children))
        texts = {name for name in counts if name_key(name) in self._texts}
        labelled = {_name(child) for child in children if self._has(child, self._labels)}
        is_top = len(counts) == 1 and _is_only_branch(element)
        for child in children:
            name = _name(child)
            is_text = self._is_text(child)
            if is_text and counts[name] > 1 and (name in labelled or name == "article" or is_top):
                found.setdefault("items", []).append(self._record(child))
            elif is_text and name in labelled and texts == {name}:
                for key, cell in self._record(child).items():
                    found.setdefault(key, [cell])
            else:
                # Solr and MySQL write <field name="title">.
                key = child.get("name", name) if name in ("field", "column", "str") else name
                found.setdefault(key, []).append(self._value(child))
        if not children and (text := (element.text or "").strip()):
            found.setdefault("text", [text])
        return {name: cells[0] if len(cells) == 1 else cells for name, cells in found.items()}

    def _value(self, element: _Element) -> object:
        text, key = (element.text or "").strip(), name_key(_name(element))
        has_children = next(element.iterchildren("*"), None) is not None
        if self._is_text(element) and (text or has_children):
            return "\n".join(_paragraphs(element)) if has_children else text
        if has_children or self._has(element, self._texts):
            return self.object_of(element)
        if text or key not in self._known:
            return text or _attributes(element) or ""
        # Of an empty field's attributes, type="html" and xsi:nil="true" only describe it.
        kept = (_TEXT_ATTRIBUTES if key in self._texts else _VALUE_ATTRIBUTES) | self._on_paths
        return {name: cell for name, cell in _attributes(element).items() if name in kept} or ""

    def _record(self, element: _Element) -> dict[str, object]:
        """An element that is named like a text, and is a whole article with its own fields."""
        is_prose = _is_mixed(element) or element.find("{*}p") is not None
        if not is_prose and (len(element) or element.attrib):
            return self.object_of(element)
        cells = _attributes(element)
        for child in list(element.iterchildren("*")):
            if name_key(name := _name(child)) in self._known - {"section"}:
                cells[name] = self._value(child)
                child.clear(keep_tail=True)
        return cells | {_name(element): "\n".join(filter(None, _paragraphs(element)))}

    def _is_text(self, element: _Element) -> bool:
        """Whether it is named as a title or a body, and has no other inside it."""
        return name_key(_name(element)) in self._texts and not any(
            name_key(_name(inner)) in self._texts for inner in element.iterdescendants("*")
        )

    def _has(self, element: _Element, keys: frozenset[str]) -> bool:
        names = (*_attributes(element), *map(_name, element.iterchildren("*")))
        return any(name_key(name) in keys for name in names)


def _name(element: _Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _is_only_branch(element: _Element) -> bool:
    """Whether the element holds all that the document does."""
    return all(
        each.getnext() is None and each.getprevious() is None
        for each in (element, *element.iterancestors())
    )


def _is_mixed(element: _Element) -> bool:
    return bool((element.text or "").strip()) or any((c.tail or "").strip() for c in element)


def _attributes(element: _Element) -> dict[str, object]:
    is_field = str(element.tag) in ("field", "column", "str")
    return {
        str(name).rpartition("}")[2]: value
        for name, value in element.attrib.items()
        if not is_field
    }


def _paragraphs(element: _Element) -> list[str]:
    """A text's lines, whether its children are paragraphs or only mark words inside it."""
    if _is_mixed(element):
        for line_break in element.iter("{*}br", "{*}p"):
            line_break.tail = "\n" + (line_break.tail or "")
        return ["".join(map(str, element.itertext()))]
    return [line for child in element for line in _paragraphs(child)]


def _feed_entries(document: str, root: str) -> list[dict[str, object]]:
    import feedparser  # slow to load, and only feeds need it

    if not re.search(rf"</(\w+:)?{root}\s*>", document[-10_000:]):
        parse_xml(document)  # says where it was cut off
    feed = feedparser.parse(
        io.BytesIO(document.encode()),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        resolve_relative_uris=False,
        sanitize_html=False,
    )
    return list(map(_entry_cells, feed.entries))


def _entry_cells(entry: dict[str, Any]) -> dict[str, object]:
    """The fields under their usual names, then any others that the entry has."""
    given = dict(entry)
    content = "\n".join(part["value"] for part in given.get("content", ()))
    cells: dict[str, object] = {
        "id": given.get("id"),
        "title": given.get("title"),
        "content": content or given.get("summary"),
        "category": [tag["term"] or tag["label"] for tag in given.get("tags", ())],
        "link": given.get("link"),
        "published": given.get("published") or given.get("updated"),
    }
    others = {k: v for k, v in given.items() if isinstance(v, str) and v not in cells.values()}
    return cells | {name: value for name, value in others.items() if name not in cells}


def read_sogou(lines: Iterator[str], options: ReadOptions) -> Table:
    return Table(mark("Sogou <doc> dump"), checked(_sogou_records(lines), options))


def _sogou_records(lines: Iterator[str]) -> Iterator[Record]:
    # The dump is not XML: it has bare ampersands, and often no root.
    parts: list[str] = []
    start = chars = 0
    for position, line in enumerate(lines, 1):
        for piece in _DOC_TAG.split(line):
            if piece == "<doc>":
                if start:
                    yield start, _sogou_cells("".join(parts)), _NEVER_CLOSED
                start, parts, chars = position, [], 0
            elif piece == "</doc>":
                fault = None if start else _NEVER_OPENED
                yield start or position, _sogou_cells("".join(parts)), fault
                start, parts, chars = 0, [], 0
            else:
                parts.append(piece)
                chars += len(piece)
        if chars > RECORD_CHARS:
            raise LimitError(
                _(
                    "The <doc> before line {line} has over {limit:,} characters. "
                    "Close each article with </doc>."
                ).format(line=position, limit=RECORD_CHARS)
            )
    if start:
        yield start, _sogou_cells("".join(parts)), CUT_OFF


def _sogou_cells(doc: str) -> dict[str, object]:
    doc = doc.replace("\ue40c", "\n")  # Sogou's paragraph mark
    cells: dict[str, object] = {}
    at = 0
    while len(cells) < 100 and (tag := _OPENING_TAG.search(doc, at)):
        end = doc.find(f"</{tag[1]}>", tag.end())
        at = end if end >= 0 else len(doc)
        cells[tag[1]] = doc[tag.end() : at].removeprefix("<![CDATA[").removesuffix("]]>")
    return cells
