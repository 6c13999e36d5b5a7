"""Self-contained HTML pages, from the templates beside this file."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from newsbayes.i18n import _, language, ngettext
from newsbayes.reports.charts import Chart
from newsbayes.reports.escaping import terminal_text
from newsbayes.reports.wording import count, score, series, share


def render_page(template: str, **data: object) -> str:
    """The page in this process's language. Everything is escaped, messages included.

    Filters: `chart` shows a chart, `prose` sets a message's `commands` as code, and `count`,
    `score`, `share` and `series` are those of `wording`.
    """
    lang = "zh-Hans" if language() == "zh" else "en"
    return terminal_text(_environment().get_template(template).render(lang=lang, **data))


def templates_of(package: str) -> Environment:
    """The package's templates, with translation and escaping."""
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        extensions=["jinja2.ext.i18n"],
    )
    environment.install_gettext_callables(_, ngettext)  # type: ignore[attr-defined]
    environment.filters.update(count=count, series=series)
    return environment


@cache
def _environment() -> Environment:
    environment = templates_of("newsbayes.reports")
    environment.filters.update(chart=_chart, prose=_prose, score=score, share=share)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def _prose(text: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _chart(chart: Chart, kind: str = "chart") -> Markup:
    return Markup('<img class="{}" src="{}" alt="{}">').format(kind, chart.uri, chart.title)
