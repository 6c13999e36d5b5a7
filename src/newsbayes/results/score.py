"""What scoring, evaluating, reviewing and the feed return."""

from datetime import date
from typing import Literal

from newsbayes.formats.records.notices import Notice
from newsbayes.i18n import Text
from newsbayes.models.card import LevelScores, SetScores
from newsbayes.results import Result
from newsbayes.results.ingest import FileFault, IngestResult


class NewWord(Result):
    word: str
    articles: int


class ClassShare(Result):
    label: str
    share: float
    expected: float


class Drift(Result):
    unseen_words: float
    """As a multiple of the share that the training data predicts."""
    class_shift: float
    mean_confidence: float
    expected_confidence: float
    class_shares: tuple[ClassShare, ...]
    new_words: tuple[NewWord, ...]
    alarms: tuple[Text, ...]


class ReviewResult(Result):
    exported: int
    waiting: int
    """The articles that they were chosen from."""
    output: str
    words: dict[str, tuple[str, ...]] = {}
    """With --learn, the words that could be each class's keywords."""


class FeedResult(Result):
    rows: int
    erased: int
    """Of `rows`, those that only say to delete a row."""
    unclassified: int
    """Of `rows`, those whose article still waits to be scored."""
    needs_training: bool
    """Whether scoring must wait for a new model: none is live, or it has a dropped class."""
    cursor: str
    output: str


class Delivery(Result):
    """What a run sent to the address under [feed]."""

    rows: int
    output: str | None = None
    error: str | None = None


class Pruned(Result):
    """What `retention.article_days` removed or, in a dry run, would remove."""

    pruned: bool = False
    before: date | None = None
    """The first day that is kept."""
    articles: int = 0
    rows: int = 0
    replaced_predictions: int = 0
    put_off: str | None = None
    """Why nothing went this time."""


class DeliveredIngest(IngestResult):
    """What the ingest flow returns."""

    delivery: Delivery | None = None


class ScoreResult(Result):
    state: Literal["Scored", "Drift", "Nothing new", "Empty inbox"]
    scored: int
    needs_review: int
    model_version: str
    output: str
    classes: dict[str, int] = {}
    """How many of `scored` each class got, the largest first."""
    unlabelled: int = 0
    """Rows of a given file that got a reason in place of a prediction."""
    rescored: int = 0
    """Of `scored`, the articles that had a prediction before."""
    changed: int = 0
    """Of `rescored`, those that got another class."""
    delivery: Delivery | None = None
    retention: Pruned | None = None
    files_failed: tuple[FileFault, ...] = ()
    notices: tuple[Notice, ...] = ()
    """On given files. Those on the inbox are under `ingest`."""
    encoder_fault: str | None = None
    """Why the counts scored without the model's encoder, if they did."""
    drift: Drift | None = None
    ingest: IngestResult | None = None
    seconds: dict[str, float] = {}


class EvaluateResult(Result):
    model_version: str
    articles: int
    accuracy: float
    macro_f1: float
    ece: float
    levels: LevelScores | None = None
    several: SetScores | None = None
    copies_of_training: int
    accuracy_without_copies: float | None
    left_out: int
    """Rows that were rejected or have no label."""
    files_failed: tuple[FileFault, ...]
    notices: tuple[Notice, ...] = ()
    report: str
    findings: tuple[str, ...]
