"""Where articles have several classes: each class's yes or no, and the errors that go together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from newsbayes.evaluation.scores import ClassScores, class_scores
from newsbayes.models.filing.judging import Judgement

_PAIRS = 10


@dataclass(frozen=True)
class Pair:
    """In so many `articles`, the class `label` was missed or added where `beside` was right."""

    label: str
    beside: str
    articles: int


@dataclass(frozen=True)
class SetErrors:
    classes: list[ClassScores]
    """Those that have articles, the weakest first."""
    missed: list[Pair]
    added: list[Pair]

    @classmethod
    def of(cls, judgement: Judgement) -> Self:
        sets, members, names = judgement.sets, judgement.members, judgement.classes

        def commonest(is_wrong: NDArray[np.bool_]) -> list[Pair]:
            rows = is_wrong.any(axis=1)
            counts = is_wrong[rows].T.astype(np.float32) @ (sets & members)[rows].astype(np.float32)
            order = np.argsort(-counts.ravel(), kind="stable")[
                : min(_PAIRS, np.count_nonzero(counts))
            ]
            places = zip(*np.unravel_index(order, counts.shape), strict=True)
            return [Pair(names[i], names[j], int(counts[i, j])) for i, j in places]

        lines = class_scores(judgement.set_metrics(np.ones(len(sets), np.bool_)), names)
        weakest_first = sorted((c for c in lines if c.support), key=lambda line: line.f1.value)
        return cls(weakest_first, commonest(members & ~sets), commonest(sets & ~members))
