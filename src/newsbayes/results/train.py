"""What a training run returns, and the gate's verdict in it."""

from typing import Literal, Self

from newsbayes.i18n import Text
from newsbayes.models.card import DrawnClass, LevelScores, ModelCard, PoolCard, SetScores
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
    reasons: tuple[Text, ...] = ()
    """Why the candidate is held back; none if it passes."""
    suspects: tuple[Suspect, ...] = ()
    reference_version: str | None = None
    to_withdraw: tuple[str, ...] = ()
    """What `withdraw` takes to remove the labels that the harm is traced to."""
    may_be_meant: bool = False
    """Whether the harm follows from a withdrawal, a rollback or a class that has become rare."""


class Reference(Result):
    """The model that candidates meet besides the live one, so that small falls cannot add up."""

    version: str
    best: dict[str, float] = {}
    """How far each class's recall has stood above the reference's own, in any live model."""


class Weakness(Result):
    """What is behind most of a weak model's errors, or a failed audit's."""

    cause: Literal["labels", "foreign", "few_labels"]
    """Labels that do not follow from the text, subjects that no class has, or too few labels."""
    errors: int
    explained: int
    """How many of the errors have this cause."""
    classes: tuple[str, ...] = ()
    """Those that it touches most."""


class EncoderUse(Result):
    """What the encoder does for a model, out of fold. Without labels, nothing is known of that."""

    model: str
    asked_share: float | None
    accuracy_without: float | None

    @classmethod
    def of(cls, card: ModelCard) -> Self | None:
        if not card.encoder:
            return None
        is_known = card.scores.articles > 0
        return cls(
            model=card.encoder.spec.model,
            asked_share=card.encoder.asked_share if is_known else None,
            accuracy_without=card.alone.scores.accuracy if is_known else None,
        )


class TrainResult(Result):
    state: Literal["Promoted", "Held back", "Nothing new"]
    model_version: str
    promoted: bool
    is_earlier_model: bool = False
    """Whether labels and settings are back to those of a model that has been live."""
    live_version: str
    segmented: int
    counted: int
    embedded: int = 0
    articles: int
    accuracy: float | None
    """Out of fold. It is None for a model that was trained on no labels."""
    accuracy_interval: tuple[float, float] | None = None
    scored: int = 0
    """How many of the labelled articles those scores rest on."""
    macro_f1: float | None
    report: str
    findings: tuple[str, ...]
    targets: tuple[str, ...] = ()
    """What each class's target achieves and costs, out of fold."""
    gate: GateResult | None
    levels: LevelScores | None = None
    several: SetScores | None = None
    drawn: tuple[DrawnClass, ...] = ()
    """What each class has drawn from the pool, and each child from its parent."""
    pool: PoolCard | None = None
    encoder: EncoderUse | None = None
    basis: str = ""
    """What the threshold for review rests on, in a sentence or two."""
    weakness: Weakness | None = None
    """The main cause of the errors out of fold."""
    ingest: IngestResult
    seconds: dict[str, float] = {}


class DemoResult(Result):
    report: str
    train: TrainResult
    score: ScoreResult
