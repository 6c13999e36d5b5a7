"""The one record that every input format becomes."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(slots=True)
class Row:
    """One input row: an article, or the reason that it is none."""

    position: int
    """The line or row that a person would look up, from 1."""
    member: str | None = None
    """The name inside a zip, or the sheet."""
    title: str = ""
    body: str = ""
    source_id: str | None = None
    url: str | None = None
    published_at: datetime | None = None
    """Without a zone. Epochs and zoned values are given in Beijing time."""
    labels: tuple[str, ...] = ()
    """The row's classes, the main one first, with levels joined by a slash: 体育/篮球."""
    reason: str | None = None
    """Why the row is rejected, or None."""
    cells: dict[str, object] = field(default_factory=dict)
    """The input's own columns, in order."""
    reviewed_id: str | None = None
    """In a review export, the article that the row's label corrects."""
    editor: str | None = None
    """In a review export, the person who answered."""

    @property
    def label(self) -> str | None:
        """The main class."""
        return self.labels[0] if self.labels else None
