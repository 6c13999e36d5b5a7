"""Saved web pages: the article without the navigation."""

import warnings
from typing import TYPE_CHECKING, TextIO

from newsbayes.ingest.columns import Roles
from newsbayes.ingest.faults import LimitError
from newsbayes.ingest.tables import Table

if TYPE_CHECKING:
    from lxml.html import HtmlElement

_ROLES = Roles(title=("title",), body=("body",), url=("url",), date=("date",))
_MAX_PAGE_CHARS = 10_000_000
_MAX_PAGE_TAGS = 50_000


def read_page(text: TextIO) -> Table:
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
