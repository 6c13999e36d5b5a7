"""Saved web pages: the article without the navigation."""

import codecs
import re
import warnings
from contextlib import suppress
from typing import IO, TYPE_CHECKING, TextIO

from newsbayes.ingest.columns import Roles
from newsbayes.ingest.decoding import detect_encoding, sample_of
from newsbayes.ingest.faults import LimitError
from newsbayes.ingest.options import ReadOptions
from newsbayes.ingest.tables import Table

if TYPE_CHECKING:
    from lxml.html import HtmlElement

_ROLES = Roles(title=("title",), body=("body",), url=("url",), date=("date",))
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950"}
_SUPERSETS |= dict.fromkeys(("utf-8", "utf-16", "ascii", "iso8859-1", "cp1252"), "")
_DECLARATION_BYTES = 16_384
_MAX_PAGE_CHARS = 10_000_000
_MAX_PAGE_TAGS = 50_000


def markup_encoding(stream: IO[bytes]) -> str | None:
    """The encoding that a page or an XML document declares, where that can be believed.

    Browsers and crawlers save pages as UTF-8 and leave the declaration as it was, and a server's
    default often declares UTF-8 or Latin-1 for a page in GBK.
    """
    from lxml import etree

    found = detect_encoding(sample_of(stream))
    if found in ("utf_8", "utf_16"):
        return found
    stream.seek(0)
    head = re.sub(rb"[^\t\n -~]", b"", stream.read(_DECLARATION_BYTES))
    parser = etree.XMLParser(recover=True) if head.startswith(b"<?xml") else etree.HTMLParser()
    with suppress(etree.XMLSyntaxError, LookupError, AttributeError):
        declared = etree.fromstring(head, parser).getroottree().docinfo.encoding
        name = codecs.lookup(declared).name
        return _SUPERSETS.get(name, name) or found
    return found


def read_page(text: TextIO, options: ReadOptions) -> Table:
    with warnings.catch_warnings(action="ignore"):  # urllib3 warns on import about SOCKS proxies
        import trafilatura

    text.seek(0)
    page = text.read(_MAX_PAGE_CHARS + 1).removeprefix("\ufeff")
    if len(page) > _MAX_PAGE_CHARS or page.count("<") > 2 * _MAX_PAGE_TAGS:
        raise LimitError(
            f"the page has over {_MAX_PAGE_CHARS:,} characters or {_MAX_PAGE_TAGS:,} elements. "
            "Save one article a page."
        )
    cells: dict[str, object] = dict.fromkeys(("title", "body", "url", "date"))
    tree = trafilatura.load_html(page if "<html" in page.lower() else f"<html>{page}</html>")
    if tree is not None:
        # The extensive search takes any year on the page, such as the copyright's, for its date.
        about = trafilatura.extract_metadata(tree, extensive=False)
        title = _headline(tree) or about.title or ""
        body = trafilatura.extract(tree, include_comments=False, favor_precision=True) or ""
        first_line, _, rest = body.partition("\n")
        body = rest if first_line.split() == title.split() else body
        cells = {"title": title, "body": body, "url": about.url, "date": about.date}
    return Table("HTML page", iter([(1, cells, None)]), _ROLES, is_one_article=True)


def _headline(tree: "HtmlElement") -> str | None:
    """The heading that the window's title starts with, and so without the site's name."""
    window = "".join((tree.findtext(".//title") or "").split())
    headings = (heading.text_content().strip() for heading in tree.iter("h1", "h2"))
    starts = [text for text in headings if window.startswith("".join(text.split()))]
    return max(starts, key=len, default=None)
