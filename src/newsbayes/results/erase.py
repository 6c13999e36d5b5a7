"""What an erasure returns."""

from newsbayes.results import Result


class ErasedArticle(Result):
    article_id: str
    opening: str
    url: str | None


class EraseResult(Result):
    """What went or, without confirmation, what would go."""

    erased: bool
    articles: int
    rows: int
    labels: int
    rejected_rows: int
    examples: tuple[ErasedArticle, ...]
    reports: tuple[str, ...]
    """The report folders that quote the text. Each goes whole."""
    workbooks: tuple[str, ...]
    """The review workbooks that lose these articles' rows, and keep the others."""
    still_in_files: tuple[str, ...]
    """The user's own files and sources, which are never changed."""
    still_in_feeds: tuple[str, ...]
    similar_articles: tuple[str, ...]
    """The ids of other articles that hold the same title or opening. They stay."""
