"""How right the predictions in production were."""

import datetime

from newsbayes.results import Result


class Accuracy(Result):
    """The share of `articles` that were predicted right, with its 95% Wilson interval."""

    articles: int
    accuracy: float
    low: float
    high: float


class Measurement(Result):
    date: datetime.date
    """The day of an audit's draw, or the latest day of the predictions that are judged."""
    model_versions: tuple[str, ...] = ()
    """The models that made those predictions. The first made the most."""
    all: Accuracy
    accepted: Accuracy | None
    """Of the articles that were accepted without review, if there were any."""
    parent: Accuracy | None = None
    """Of all articles' parents, where classes have any."""


class Audit(Measurement):
    drawn: int
    """The workbook's rows, or the desk's draws of a week. Those that count are `all.articles`."""
    unanswered: int = 0
    """The desk's draws that were skipped or still wait. They count, as wrong."""


class ProductionAccuracy(Result):
    audit: Audit | None = None
    """The latest audit that was filled in."""
    falls_short: bool = False
    """Whether its whole interval for accepted articles lies below `targets.accuracy`."""
    unconfirmed_audit: str | None = None
    """A later workbook in which only corrections were filled in, so that it cannot be counted."""
    later_labels: Measurement | None = None
    """Recent predictions against labels that came afterwards. These are no random sample."""
    audits: tuple[Audit, ...] = ()
    later_labels_by_day: tuple[Measurement, ...] = ()
