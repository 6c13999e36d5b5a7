"""Tables for the Prefect UI.

Its own table artifacts will not do: one of its two interfaces renders their cells as Markdown.
"""

from collections.abc import Iterable, Sequence

from newsbayes.reports.escaping import markdown_text


def markdown_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Every cell stays text."""
    first, *rest = (
        f"| {' | '.join(markdown_text(str(cell)) for cell in row)} |" for row in (head, *rows)
    )
    return "\n".join([first, "|" + "---|" * len(head), *rest])
