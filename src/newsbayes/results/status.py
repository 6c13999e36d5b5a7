"""What `status` returns."""

from datetime import datetime

from newsbayes.results import Result
from newsbayes.results.audit import ProductionAccuracy
from newsbayes.results.models import InForce
from newsbayes.results.problems import Problem


class LiveModel(Result):
    version: str
    created_at: datetime
    recipe: str
    articles: int
    accuracy: float | None
    accuracy_interval: tuple[float, float] | None = None
    macro_f1: float | None
    report: str
    basis: str = ""
    """What its threshold for review rests on, in a sentence or two."""


class Status(Result):
    problems: tuple[Problem, ...]
    files: int
    files_withdrawn: int
    rejected: int
    articles: int
    labelled: int
    waiting: int
    classes: dict[str, int]
    predictions: int
    needs_review: int
    size_bytes: int
    """Without the inbox."""
    daily_growth_bytes: int | None
    live_model: LiveModel | None
    in_force: InForce | None = None
    held_back: tuple[str, ...]
    """Why the latest candidate is not live, if the gate refused it."""
    production: ProductionAccuracy
