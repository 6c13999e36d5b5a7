"""The pool's own articles, of which a model is too sure: each has voted for its own class."""

from collections.abc import Callable
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from newsbayes.features.sketches import opening_keys
from newsbayes.models.scorers.calibration import Calibration, Familiarity
from newsbayes.models.scorers.naive_bayes import Floats

_MOST_ARTICLES = 2_000
_FEWEST_FRESH = 20
_LEAST_FACTOR = 0.05


class Seen(BaseModel):
    """Which articles the pool held, and what brings their confidence down to a new article's."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    openings: bytes
    """Their `opening_keys`, sorted, as little-endian uint32."""
    factor: float

    @classmethod
    def of(
        cls,
        score: Callable[[pl.DataFrame], tuple[Floats, Familiarity]],
        calibration: Calibration,
        pool: pl.DataFrame,
        fresh: pl.DataFrame,
    ) -> Self | None:
        """From the pool that the model read, and articles like those that it did not."""
        from scipy.optimize import brentq

        if fresh.height < _FEWEST_FRESH:
            return None
        usual = calibration.probabilities(*score(fresh)).max(axis=1).mean()
        logits, familiarity = score(pool.head(_MOST_ARTICLES))

        def excess(factor: float) -> float:
            sure = calibration.probabilities(logits * factor, familiarity).max(axis=1)
            return float(sure.mean() - usual)

        if excess(1) <= 0:
            return None
        factor = _LEAST_FACTOR if excess(_LEAST_FACTOR) >= 0 else brentq(excess, _LEAST_FACTOR, 1)
        return cls(openings=np.unique(opening_keys(pool)).astype("<u4").tobytes(), factor=factor)

    def factors(self, tokens: pl.DataFrame) -> NDArray[np.float32]:
        """(n_articles, 1) What to multiply each article's scores by."""
        is_seen = np.isin(opening_keys(tokens), np.frombuffer(self.openings, "<u4"))
        return np.where(is_seen, self.factor, 1).astype(np.float32)[:, None]
