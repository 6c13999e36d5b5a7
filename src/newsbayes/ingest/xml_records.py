"""XML: RSS and Atom feeds, records of any other kind, and Sogou's dumps, which only resemble it."""

import io
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TextIO

from newsbayes.i18n import _, mark
from newsbayes.ingest.columns import known_keys, name_key
from newsbayes.ingest.decoding import RECORD_CHARS
from newsbayes.ingest.faults import ContentError, LimitError
from newsbayes.ingest.json_articles import ArticleFinder
from newsbayes.ingest.options import ReadOptions
from newsbayes.ingest.tables import CUT_OFF, Record, Table, checked

if TYPE_CHECKING:
    from lxml.etree import _Element

_DECLARATION = re.compile(r"<\?xml\s[^>]*>")
# Templates write & and &nbsp; as HTML has them. Both become text, which the cell's reader decodes.
_BARE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.S
)
_FEED_ROOTS = ("rss", "feed", "RDF")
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
    if first and first[1] in _FEED_ROOTS and (entries := _feed_entries(document, first[1])):
        form, rows = "RSS or Atom", entries
    else:
        keys = known_keys(options, ("title", "body"))
        value = _value(parse_xml(document), lambda name: name_key(name) in keys, is_root=True)
        form, rows = "XML", ArticleFinder(options).rows_in(value)
    records = ((position, cells, None) for position, cells in enumerate(rows, 1))
    return Table(form, iter(list(checked(records, options))))


def parse_xml(document: str) -> "_Element":
    """The root. Entities that name files or addresses are never fetched."""
    from lxml import etree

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


def _value(element: "_Element", is_text: Callable[[str], bool], is_root: bool = False) -> object:
    """The element as JSON would hold it: its text, or an object of its attributes and children."""
    from lxml import etree

    children = [(etree.QName(child).localname, child) for child in element.iterchildren("*")]
    text = (element.text or "").strip()
    has_fields = any(is_text(name) for name, _child in children) or any(
        is_text(etree.QName(inner).localname) for inner in element.iterdescendants("*")
    )
    if not is_root and not has_fields and is_text(etree.QName(element).localname):
        if not children:
            return text or _attributes(element) or ""
        return "\n".join(_paragraphs(element))
    if not children and text and not any(map(is_text, element.attrib)):
        return text
    found: dict[str, list[object]] = {key: [cell] for key, cell in _attributes(element).items()}
    for name, child in children:
        # Solr and MySQL write <field name="title">.
        key = child.get("name", name) if name in ("field", "column", "str") else name
        found.setdefault(key, []).append(_value(child, is_text))
    if text and not children:
        found.setdefault("text", [text])
    return {name: cells[0] if len(cells) == 1 else cells for name, cells in found.items()} or ""


def _attributes(element: "_Element") -> dict[str, object]:
    is_field = str(element.tag) in ("field", "column", "str")
    return {
        str(name).rpartition("}")[2]: value
        for name, value in element.attrib.items()
        if not is_field
    }


def _paragraphs(element: "_Element") -> list[str]:
    """A text's lines, whether its children are paragraphs or only mark words inside it."""
    if (element.text or "").strip() or any((child.tail or "").strip() for child in element):
        for line_break in element.iter("{*}br", "{*}p"):
            line_break.tail = "\n" + (line_break.tail or "")
        return ["".join(map(str, element.itertext()))]
    return [line for child in element for line in _paragraphs(child)]


def _feed_entries(document: str, root: str) -> list[dict[str, object]]:
    import feedparser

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
    return Table("Sogou <doc> dump", checked(_sogou_records(lines), options))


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
