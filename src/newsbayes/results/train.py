"""What a training run returns, and the gate's verdict in it."""

from typing import Literal

from newsbayes.results import Result
from newsbayes.results.ingest import IngestResult
from newsbayes.results.score import ScoreResult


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


class DemoResult(Result):
    report: str
    train: TrainResult
    score: ScoreResult
