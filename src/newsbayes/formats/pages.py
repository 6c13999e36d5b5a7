"""Saved web pages: the article without the navigation."""

import re
import warnings
from copy import deepcopy
from typing import TextIO

from lxml import etree, html
from lxml.html import HtmlElement

from newsbayes.formats.records.columns import Roles, excerpt, named_columns
from newsbayes.formats.records.faults import ContentError, LimitError
from newsbayes.formats.records.notices import Note
from newsbayes.formats.records.options import ReadOptions
from newsbayes.formats.records.tables import Table
from newsbayes.formats.records.values import text_of
from newsbayes.i18n import _, mark

_MAX_PAGE_CHARS = 10_000_000
_MAX_PAGE_TAGS = 50_000
_HEADINGS = (
    "//body//*[self::h1 or self::h2 or self::h3 or self::h4 or self::h5"
    " or contains(translate(concat(@class, @id), 'T', 't'), 'tit') or contains(@class, 'headline')]"
    "[not(.//a or .//p or ancestor::a)]"
)
_PROSE = "//body//text()[not(ancestor::a or parent::script or parent::style or parent::textarea)]"
_BORDERED = "//div[contains(@style, 'border')][count(.//p) > 1]"
_FEW_BOXES = 2
_OVERFLOW = re.compile(r"overflow(-[xy])?\s*:\s*hidden", re.I)
_SMALL_PRINT = re.compile(
    r"^\W*(免责|版权|特别|郑重|重要|法律|本[站网])?(声明|聲明)\s*[】\]:：]"
    r"|[仅只]代表(原?作者|该作者)|不代表本(站|网|平台)|如有侵权"
)
_LONGEST_SMALL_PRINT = 250
_LONGEST_SECTION_NAME = 10
_OPENING_LINES = 3
_LONGEST_TITLE = 80
_SHORTEST_STORY = 60
_SHARED_WITH_STORY = 0.2
_LEAST_KEPT = 0.2


def read_page(text: TextIO, options: ReadOptions) -> Table:
    """The page's one article. A column option that starts with / is an XPath, and decides."""
    with warnings.catch_warnings(action="ignore"):  # urllib3 warns on import about SOCKS proxies
        import trafilatura

    text.seek(0)
    page = text.read(_MAX_PAGE_CHARS + 1).removeprefix("\ufeff")
    if len(page) > _MAX_PAGE_CHARS or page.count("<") > 2 * _MAX_PAGE_TAGS:
        raise LimitError(
            _(
                "The page has over {chars:,} characters or {elements:,} elements. "
                "Save one article a page."
            ).format(chars=_MAX_PAGE_CHARS, elements=_MAX_PAGE_TAGS)
        )
    cells: dict[str, object] = dict.fromkeys(("title", "body", "url", "date"))
    notes: list[Note] = []
    tree = trafilatura.load_html(page if "<html" in page.lower() else f"<html>{page}</html>")
    if tree is not None:
        paths = {r: path for r, path in named_columns(options).items() if path.startswith("/")}
        chosen = {role: _text_at(tree, path) for role, path in paths.items()}
        _clear_away(tree)
        # The extensive search takes any year on the page, such as the copyright's, for its date.
        about = trafilatura.extract_metadata(tree, extensive=False)
        body = chosen["body"] if "body" in chosen else _story(tree)
        title, is_sure = _headline(tree, about.title or "", body)
        title = chosen.get("title", title)
        first_line, _newline, rest = body.partition("\n")
        body = rest if first_line.split() == title.split() else body
        cells = {"url": about.url, "date": about.date} | chosen | {"title": title, "body": body}
        notes += [] if is_sure or "title" in chosen else [_doubt_title(title)]
        notes += [] if "body" in chosen else _doubt_body(tree, body)
    roles = Roles(**{role: (role,) for role in cells})
    return Table(
        mark("HTML page"), iter([(1, cells, None)]), roles, is_one_article=True, notes=notes
    )


def _text_at(tree: HtmlElement, path: str) -> str:
    try:
        found = tree.xpath(path)
    except etree.XPathError:
        found = []
    if not found or not isinstance(found, list):
        message = _("The XPath {path} finds nothing in the page. Correct it, or leave it out.")
        raise ContentError(message.format(path=path))
    return text_of([part if isinstance(part, str) else _markup(part) for part in found])


def _clear_away(tree: HtmlElement) -> None:
    """Removes disclaimers, and a style for which trafilatura would take the story as hidden."""
    for element in tree.xpath("//*[@style]"):
        element.set("style", _OVERFLOW.sub("", element.get("style")))
    for element in tree.xpath("//body//*[self::p or self::div][not(.//p or .//div or .//br)]"):
        text = element.text_content().strip()
        if len(text) < _LONGEST_SMALL_PRINT and _SMALL_PRINT.search(text):
            element.clear(keep_tail=True)


def _story(tree: HtmlElement) -> str:
    """The main text without readers' comments, unless the strict search lost the text as well."""
    strict, usual = _extract(tree, is_strict=True), _extract(tree, is_strict=False)
    # Comments follow a story, so the strict text must have the start of the usual one.
    opening = [line for line in usual.split("\n") if "。" in line][:_OPENING_LINES]
    if strict and 2 * sum(len(line) for line in opening if line in strict) >= len("".join(opening)):
        return strict
    # It takes any box with a border for an aside, and NetEase's story is in one.
    boxes = [box for box in tree.xpath(_BORDERED) if len(opening) > 1]
    for box in reversed(boxes):
        text = text_of(_markup(box))
        is_first = _pairs("".join(opening)) <= _pairs(text) | _pairs(usual[:_LONGEST_TITLE])
        if is_first and len(boxes) <= _FEW_BOXES and len(text) > _LEAST_KEPT * len(usual):
            return "\n".join(line for line in usual.split("\n") if _is_in(line, text))
    return usual


def _extract(tree: HtmlElement, is_strict: bool) -> str:
    import trafilatura

    text = trafilatura.extract(deepcopy(tree), include_comments=False, favor_precision=is_strict)
    return text or ""


def _markup(element: HtmlElement) -> str:
    return str(html.tostring(element, encoding="unicode", with_tail=False))


def _is_in(line: str, text: str) -> bool:
    return all(run in text for run in re.findall(r"\w+", line)[:3])


def _headline(tree: HtmlElement, given: str, body: str) -> tuple[str, bool]:
    """The title, and whether a heading or the story bears it out."""
    window = "".join((tree.findtext(".//title") or "").split())
    story = _pairs(body)
    headings = [heading.text_content().strip() for heading in tree.iter("h1", "h2")]
    starts = [text for text in headings if text and window.startswith("".join(text.split()))]
    title = max(starts, key=len, default=given)
    if starts and len(title) > _LONGEST_SECTION_NAME:
        return title, True
    # The window may show only the site and its section, which a story seldom has much of.
    texts = (" ".join(element.text_content().split()) for element in tree.xpath(_HEADINGS))
    shared = {text: len(_pairs(text) & story) for text in (title, *texts)}
    fitting = [text for text in shared if len(text) < _LONGEST_TITLE and _is_about(text, story)]
    best = max(fitting, key=shared.__getitem__, default=title)
    title = title if title in fitting and 2 * shared[title] > shared[best] else best
    return title, bool(fitting) or len(story) < _SHORTEST_STORY


def _pairs(text: str) -> set[str]:
    return set(re.findall("(?=([一-龥]{2}))", text))


def _is_about(title: str, story: set[str]) -> bool:
    """Whether the story has a fair share of the title's words."""
    pairs = _pairs(title)
    return len(pairs & story) >= max(3, _SHARED_WITH_STORY * len(pairs))


def _doubt_title(title: str) -> Note:
    sentence = _(
        "The title “{title}” has little to do with the text, and may be the site's name. Point to "
        "the headline with an XPath, such as --title-column //h1."
    )
    return Note("page_title", sentence.format(title=excerpt(title, 40)), "--title-column")


def _doubt_body(tree: HtmlElement, body: str) -> list[Note]:
    texts = (text.strip() for text in tree.xpath(_PROSE))
    prose = [text for text in texts if "。" in text]
    chars = sum(map(len, prose))
    kept = _pairs(body)
    if body and len(kept & (whole := _pairs("".join(prose)))) >= _LEAST_KEPT * len(whole):
        return []
    sentence = _(
        "The page gave {kept:,} characters as its body, and has {chars:,} in sentences. Point to "
        "the story with an XPath, such as --body-column //article."
    )
    return [Note("page_text", sentence.format(kept=len(body), chars=chars), "--body-column")]
