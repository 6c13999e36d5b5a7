"""Self-contained HTML pages, from the templates beside this file."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from newsbayes.reports.charts import data_uri
from newsbayes.reports.escaping import terminal_text


def render_page(template: str, **data: object) -> str:
    """Everything is escaped. Filters: `chart` shows an SVG; `count`, `score`, `share` a number."""
    return terminal_text(_environment().get_template(template).render(**data))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("newsbayes.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        chart=_chart, count="{:,}".format, score="{:.3f}".format, share="{:.1%}".format
    )
    return environment


def _chart(svg: str, description: str = "chart") -> Markup:
    return Markup('<img class="chart" src="{}" alt="{}">').format(data_uri(svg), description)
