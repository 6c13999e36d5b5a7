"""model.json: everything about a model that is not a large array."""

from datetime import datetime
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from newsbayes.features.views import PartsOfSpeech, View
from newsbayes.features.weighting import Weighting
from newsbayes.models.calibration import Calibration
from newsbayes.models.familiar import Familiar
from newsbayes.models.intervals import Estimate
from newsbayes.models.metrics import Metrics, calibration_error, confusion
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
    """Scores on real labels: in training, out of fold and with the recall targets.

    With no `articles`, no accuracy is known, and the figures are zero.
    """

    articles: int
    accuracy: float
    macro_f1: float
    ece: float

    @classmethod
    def of(
        cls,
        true: NDArray[np.integer],
        predicted: NDArray[np.integer],
        confidence: NDArray[np.floating],
        n_classes: int,
    ) -> Self:
        metrics = Metrics.of(confusion(true, predicted, n_classes))
        return cls(
            articles=len(true),
            accuracy=float(metrics.accuracy),
            macro_f1=float(metrics.macro_f1),
            ece=calibration_error(confidence, true == predicted),
        )

    @property
    def interval(self) -> Estimate:
        """The accuracy with its 95% interval."""
        return Estimate.of_share(round(self.accuracy * self.articles), self.articles)


class DrawnClass(_Part):
    """What a class has drawn from the unlabelled pool."""

    label: str
    keywords: tuple[str, ...]
    """Its name and its keywords, where the settings list the class."""
    matches: int
    """The articles in which most keywords are this class's."""
    articles: int
    """The articles that the model gives it."""
    words: tuple[str, ...]
    """The words that speak most for it, best first."""
    examples: tuple[str, ...]
    """The ids of a few of its articles."""
    found_too_little: bool


class PoolCard(_Part):
    """The unlabelled articles that training read."""

    articles: int
    weight: float
    """The pool's share in the model's scores, from 0 to 1."""
    classes: tuple[DrawnClass, ...]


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
    """The labelled articles of each class. A class that is known by its name alone has none."""
    views: tuple[ViewCard, ...]
    scorers: tuple[ScorerCard, ...]
    weighting: Weighting
    parts_of_speech: PartsOfSpeech
    bias: tuple[float, ...]
    calibration: Calibration
    thresholds: tuple[Threshold, ...]
    scores: Scores
    baseline: Baseline
    pool: PoolCard | None = None
    familiar: Familiar = Familiar()
