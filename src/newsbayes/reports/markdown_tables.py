"""Tables and charts for the Prefect UI.

Its own table artifacts will not do: one of its two interfaces renders their cells as Markdown.
"""

from collections.abc import Iterable, Sequence

from newsbayes.reports.charts import Chart
from newsbayes.reports.escaping import markdown_text


def markdown_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table in which every cell stays text."""
    first, *rest = (
        f"| {' | '.join(markdown_text(str(cell)) for cell in row)} |" for row in (head, *rows)
    )
    return "\n".join([first, "|" + "---|" * len(head), *rest])


def markdown_charts(charts: Iterable[Chart]) -> str:
    return " ".join(f"![{markdown_text(chart.title)}]({chart.uri})" for chart in charts)
