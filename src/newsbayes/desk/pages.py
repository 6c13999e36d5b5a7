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
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from newsbayes.i18n import _, language, ngettext
from newsbayes.reports.wording import count, series
from newsbayes.text.class_names import class_key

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
    for part in (name, *name.split("/")):
        key = class_key(part.replace("/", ""))
        others = islice(product(*pinyin(key, Style.NORMAL, heteronym=len(key) <= 2)), _READINGS)
        for syllables in (lazy_pinyin(key), *others):
            found += [key, "".join(syllables), "".join(one[:1] for one in syllables)]
    return " ".join(dict.fromkeys(found))


def _families(names: Iterable[str]) -> dict[str, list[str]]:
    """The classes by parent. Those that have no relatives are together, under ""."""
    names = list(names)
    parents = {name.partition("/")[0] for name in names if "/" in name}
    found: dict[str, list[str]] = {"": []}
    for name in names:
        top = name.partition("/")[0]
        found.setdefault(top if top in parents else "", []).append(name)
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
    environment = Environment(
        loader=PackageLoader("newsbayes.desk"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        extensions=["jinja2.ext.i18n"],
    )
    environment.install_gettext_callables(_, ngettext)  # type: ignore[attr-defined]
    environment.filters.update(count=count, local=_local, series=series, spellings=spellings)
    environment.filters.update(families=_families, marked=_marked, paragraphs=_paragraphs)
    environment.globals["asset"] = lambda name: Markup(_asset(name))
    return environment
