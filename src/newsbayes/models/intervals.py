"""Figures with their 95% intervals."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from newsbayes.models.metrics import Values

Z_95 = 1.96


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @classmethod
    def of_share(cls, hits: int | np.integer, trials: int | np.integer) -> Self:
        low, high = wilson(hits, trials)
        return cls(float(hits / max(int(trials), 1)), float(low), float(high))

    @classmethod
    def of_mask(cls, hits: NDArray[np.bool_]) -> Self:
        return cls.of_share(hits.sum(), len(hits))

    @classmethod
    def of_draws(cls, draws: Values) -> Self:
        """The first draw is the data itself, and the others are a bootstrap."""
        return cls(float(draws[0]), *np.quantile(draws[1:], [0.025, 0.975]).tolist())

    def is_above(self, other: Self) -> bool:
        """Clearly: the two intervals do not meet."""
        return self.low > other.high

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def wilson(hits: ArrayLike, trials: ArrayLike, z: float = Z_95) -> tuple[Values, Values]:
    """The bounds of a share. With no trials they are 0 and 1."""
    k, n = np.asarray(hits, np.float64), np.asarray(trials, np.float64)
    centre, margin = k + z**2 / 2, z * np.sqrt(k * (1 - k / np.maximum(n, 1)) + z**2 / 4)
    low, high = (centre - margin) / (n + z**2), (centre + margin) / (n + z**2)
    return np.where(k > 0, low, 0), np.where(k < n, high, 1)
