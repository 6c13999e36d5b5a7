"""What a run returns. `--json` prints these, so their field names are public."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Result(BaseModel):
    model_config = ConfigDict(frozen=True)


class FileFault(Result):
    file: str
    message: str


class Rejection(Result):
    file: str
    reason: str
    rows: int


class IngestResult(Result):
    """rows_read = added + updated + duplicates + rejected"""

    rows_read: int
    added: int
    updated: int
    duplicates: int
    rejected: int
    labelled: int
    files_read: int
    files_known: int
    files_failed: tuple[FileFault, ...]
    files_waiting: tuple[str, ...]
    rejections: tuple[Rejection, ...]
    """The most frequent; rejected/ has every row."""


class Suspect(Result):
    """A file, or a folder of one-article files, whose labels are new since the live model."""

    file: str
    withdraw_as: str
    articles: int
    disagreement: float
    """The share of its labels that the live model predicts otherwise."""


class GateResult(Result):
    """Both models on the same articles and labels, which neither had seen."""

    live_version: str
    articles: int
    live_macro_f1: float | None = None
    candidate_macro_f1: float | None = None
    live_error_rate: float | None = None
    new_classes: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    """Why the candidate is held back; none if it passes."""
    suspects: tuple[Suspect, ...] = ()


class TrainResult(Result):
    state: Literal["Promoted", "Held back", "Nothing new"]
    model_version: str
    promoted: bool
    live_version: str
    segmented: int
    counted: int
    articles: int
    accuracy: float
    macro_f1: float
    report: str
    findings: tuple[str, ...]
    gate: GateResult | None
    ingest: IngestResult
    seconds: dict[str, float] = {}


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


class DemoResult(Result):
    report: str
    train: TrainResult
    score: ScoreResult
