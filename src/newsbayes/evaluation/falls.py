"""Whether one model really does worse than another on the same articles."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from newsbayes.models.metrics import Metrics

_RESAMPLES = 400
# A night makes some twenty comparisons, and a year has 365 nights.
_STANDARD_ERRORS = 3.0


@dataclass(frozen=True)
class Change:
    before: float
    after: float
    standard_error: float

    def is_fall(self, allowed: float) -> bool:
        return self.before - self.after > max(allowed, _STANDARD_ERRORS * self.standard_error)

    def is_gain(self, needed: float) -> bool:
        return self.after - self.before > max(needed, _STANDARD_ERRORS * self.standard_error)


def changes(
    true: NDArray[np.integer],
    before: NDArray[np.integer],
    after: NDArray[np.integer],
    n_classes: int,
) -> list[Change]:
    """Macro F1 first, then each class's recall, with errors from a paired bootstrap."""
    shape = (n_classes,) * 3
    each = np.ravel_multi_index((true, before, after), shape)
    codes, counts = np.unique(each, return_counts=True)
    kinds = np.column_stack(np.unravel_index(codes, shape))
    draws = np.random.default_rng(0).multinomial(len(true), counts / len(true), _RESAMPLES)
    draws = np.vstack([counts, draws]).astype(np.float64)  # the first is the data itself
    one_hot = np.eye(n_classes)

    def measures(predicted: NDArray[np.integer]) -> NDArray[np.float64]:
        of_true = one_hot[kinds[:, 0]]
        right = of_true * (predicted == kinds[:, 0])[:, None]
        sums = ((draws @ part).astype(np.int64) for part in (right, of_true, one_hot[predicted]))
        metrics = Metrics(*sums)
        # Over the classes that have articles, so that both models average over the same ones.
        macro = metrics.f1[:, metrics.support[0] > 0].mean(axis=1)
        return np.column_stack([macro, metrics.recall])

    old, new = measures(kinds[:, 1]), measures(kinds[:, 2])
    errors = (new - old)[1:].std(axis=0)
    return list(map(Change, old[0].tolist(), new[0].tolist(), errors.tolist()))
