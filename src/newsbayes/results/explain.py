"""What `explain` knows of a stored article."""

import datetime

from newsbayes.results import Result


class StoredRow(Result):
    row_id: str
    source_name: str
    source_id: str | None
    url: str | None
    position: int | None
    ingested_at: datetime.datetime


class StoredLabel(Result):
    label: str
    labels: tuple[str, ...] | None
    kind: str
    file: str
    recorded_at: datetime.datetime
    withdrawn: bool


class StoredPrediction(Result):
    predicted: str
    confidence: float
    needs_review: bool
    model_version: str
    date: datetime.date
    scored_at: datetime.datetime | None


class StoredArticle(Result):
    article_id: str
    title: str
    body: str
    final_label: str | None
    final_labels: tuple[str, ...] | None
    final_label_from: str | None
    rows: tuple[StoredRow, ...]
    labels: tuple[StoredLabel, ...]
    predictions: tuple[StoredPrediction, ...]
    """Oldest first, so the last is the current one."""
    other_articles: tuple[str, ...]
    """The ids of earlier articles that the same source's id or URL also names."""
