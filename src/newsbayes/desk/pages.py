"""The desk's pages, from the templates beside this file. Everything in them is escaped."""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache, lru_cache
from importlib.resources import files
from itertools import islice, product
from zoneinfo import ZoneInfo

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from jinja2 import Environment
from markupsafe import Markup

from newsbayes.i18n import language
from newsbayes.reports.pages import templates_of
from newsbayes.text.class_names import children_of, class_key, levels_of, parents_of

_READINGS = 16  # of a name whose characters have several


def page(template: str, status: int = 200, **data: object) -> HTMLResponse:
    lang = "zh-Hans" if language() == "zh" else "en"
    text = _environment().get_template(template).render(lang=lang, **data)
    return HTMLResponse(text.encode(errors="replace"), status)


def refusal(request: Request, status: int, message: str) -> Response:
    """A page for a person, or the bare message for the script to show."""
    if "text/html" in request.headers.get("accept", ""):
        return page("message.html", status, message=message, visit=None)
    return PlainTextResponse(message.encode(errors="replace"), status)


@cache
def policy() -> str:
    """The content security policy. The one style sheet and the one script are known by hash."""
    style, script = (
        b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()
        for name in ("desk.css", "desk.js")
    )
    return (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; "
        "connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    )


@lru_cache(maxsize=1_000)
def spellings(name: str) -> str:
    """What finds a class when it is typed: its name, its pinyin, and the pinyin's initials."""
    from pypinyin import Style, lazy_pinyin, pinyin

    found = []
    for part in (name, *levels_of(name)):
        key = class_key(part.replace("/", ""))
        others = islice(product(*pinyin(key, Style.NORMAL, heteronym=len(key) <= 2)), _READINGS)
        for syllables in (lazy_pinyin(key), *others):
            found += [key, "".join(syllables), "".join(one[:1] for one in syllables)]
    return " ".join(dict.fromkeys(found))


def _families(names: Iterable[str]) -> dict[str, list[str]]:
    """The classes by parent. Those that have no relatives are together, under ""."""
    parents = parents_of(names)
    has_children = children_of(parents)
    found: dict[str, list[str]] = {"": []}
    for name, parent in parents.items():
        found.setdefault(parent if parent in has_children else "", []).append(name)
    return {parent: members for parent, members in found.items() if members}


def _marked(text: str, words: Iterable[str]) -> Markup:
    if not (pattern := "|".join(map(re.escape, sorted(filter(None, words), key=len)[::-1]))):
        return Markup("{}").format(text)
    parts = enumerate(re.split(f"({pattern})", text, flags=re.IGNORECASE))
    return Markup("").join(Markup("<mark>{}</mark>").format(p) if n % 2 else p for n, p in parts)


def _local(time: str, zone: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M}"


def _paragraphs(text: str) -> Iterator[str]:
    return filter(None, map(str.strip, text.splitlines()))


@cache
def _asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("utf-8")


@cache
def _environment() -> Environment:
    environment = templates_of("newsbayes.desk")
    environment.filters.update(local=_local, spellings=spellings, levels=levels_of)
    environment.filters.update(families=_families, marked=_marked, paragraphs=_paragraphs)
    environment.globals["asset"] = lambda name: Markup(_asset(name))
    return environment
