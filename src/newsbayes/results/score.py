"""What scoring and evaluating return."""

from typing import Literal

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
    alarms: tuple[str, ...]


class ScoreResult(Result):
    state: Literal["Scored", "Drift", "Nothing new", "Empty inbox"]
    scored: int
    needs_review: int
    model_version: str
    output: str
    unlabelled: int = 0
    """Rows of a given file that got a reason in place of a prediction."""
    files_failed: tuple[FileFault, ...] = ()
    drift: Drift | None = None
    ingest: IngestResult | None = None
    seconds: dict[str, float] = {}


class EvaluateResult(Result):
    model_version: str
    articles: int
    accuracy: float
    macro_f1: float
    ece: float
    copies_of_training: int
    accuracy_without_copies: float | None
    left_out: int
    """Rows that were rejected or have no label."""
    files_failed: tuple[FileFault, ...]
    report: str
    findings: tuple[str, ...]
