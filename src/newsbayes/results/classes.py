"""What lies outside the list of classes."""

from newsbayes.results import Result


class UnknownLabel(Result):
    label: str
    articles: int
    mostly: str | None = None
    """The class in which the live model files most of them, if there is a model."""
    share: float | None = None
    proposal: str | None = None
    """What to map it to: a class, none, or "" for nothing."""


class ArticleGroup(Result):
    """Unlabelled articles on one subject that fits no class."""

    id: str
    size: int
    words: tuple[str, ...]
    headlines: tuple[str, ...]
    article_ids: tuple[str, ...]


class GroupAnswer(Result):
    label: str
    articles: int
    file_id: str
    """What `withdraw` takes to undo it."""
