"""Which texts are unlike any news that a model knows. They are never accepted without review."""

from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from newsbayes.models.scorers.calibration import Familiarity

_OPENING = 200  # characters, which tell the script
_RAREST, _MARGIN = 0.005, 0.5  # a limit is half of what all but one in 200 articles reach
_PLAINLY_CHINESE = 0.2  # a headline full of product names has no more


class Familiar(BaseModel):
    """The least that a text must have in common with training. The defaults ask one known word."""

    model_config = ConfigDict(frozen=True)

    chinese: float = 0
    """The share of its letters that are Chinese characters."""
    coverage: tuple[float, ...] = ()
    """For each view, the share of its weight that lies on known terms."""

    @classmethod
    def of(cls, texts: pl.Series, familiarity: Familiarity) -> Self:
        """The limits that follow from articles whose terms the model did not count."""
        if texts.is_empty():
            return cls()
        least = _MARGIN * np.quantile(familiarity.coverage, _RAREST, axis=0)
        # A crawl's own few foreign articles must not make foreign text familiar.
        chinese = min(_PLAINLY_CHINESE, _MARGIN * float(np.quantile(_chinese_share(texts), 0.1)))
        return cls(chinese=chinese, coverage=least.tolist())

    def unfamiliar(self, texts: pl.Series, familiarity: Familiarity) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = familiarity.known_words == 0
        if self.coverage:
            found |= (familiarity.coverage < self.coverage).any(axis=1)
            found |= _chinese_share(texts) < self.chinese
        return found


def _chinese_share(texts: pl.Series) -> NDArray[np.float64]:
    letters = texts.str.head(_OPENING).str.replace_all(r"\P{L}+", "")
    chinese = letters.str.replace_all(r"\P{Han}+", "").str.len_chars().to_numpy()
    return np.asarray(chinese / np.maximum(letters.str.len_chars().to_numpy(), 1))
