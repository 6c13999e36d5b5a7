"""model.json: everything about a model that is not a large array."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict

from newsbayes.features.views import PartsOfSpeech, View
from newsbayes.features.weighting import Weighting
from newsbayes.models.calibration import Calibration
from newsbayes.models.recipes import Recipe
from newsbayes.models.thresholds import Threshold
from newsbayes.text.spec import TextSpec

MODEL_FORMAT_VERSION = 1


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class ViewCard(_Part):
    view: View
    terms: int
    min_df: int
    """The pruning that the data called for: rarer terms did not fit `bounds.terms_per_view`."""


class ScorerCard(_Part):
    """How much the combiner takes of one scorer."""

    name: str
    smoothing: float | None
    weight: float


class Scores(_Part):
    """Out of fold, before any recall target."""

    articles: int
    accuracy: float
    macro_f1: float
    ece: float


class Baseline(_Part):
    """What the training data leads one to expect of new articles. Drift is measured from here."""

    unseen_words: float
    mean_confidence: float
    class_shares: tuple[float, ...]


class ModelCard(_Part):
    format_version: int = MODEL_FORMAT_VERSION
    version: str
    created_at: datetime
    libraries: dict[str, str]
    recipe: Recipe
    text: TextSpec
    classes: tuple[str, ...]
    class_sizes: tuple[int, ...]
    views: tuple[ViewCard, ...]
    scorers: tuple[ScorerCard, ...]
    weighting: Weighting
    parts_of_speech: PartsOfSpeech
    bias: tuple[float, ...]
    calibration: Calibration
    thresholds: tuple[Threshold, ...]
    scores: Scores
    baseline: Baseline
