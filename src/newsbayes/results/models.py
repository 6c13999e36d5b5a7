"""What `models list` returns."""

from datetime import datetime

from newsbayes.models.recipes import Targets
from newsbayes.results import Result


class ListedModel(Result):
    version: str
    created_at: datetime
    recipe: str
    articles: int
    accuracy: float | None
    macro_f1: float | None
    report: str
    held_back: tuple[str, ...]
    state: str
    promoted_by_hand: bool
    common_accuracy: float | None
    """Out of fold, on the articles that every version was scored on, by the live one's labels."""


class ModelList(Result):
    live_version: str | None
    reference_version: str | None
    common_articles: int
    models: tuple[ListedModel, ...]


class InForce(Result):
    """What the live model's predictions follow. Settings are lines of TOML."""

    targets: Targets
    once: tuple[str, ...]
    """It was trained with these, and newsbayes.toml lacks them."""
    waiting: tuple[str, ...]
    """newsbayes.toml has these, and it was trained without them."""
