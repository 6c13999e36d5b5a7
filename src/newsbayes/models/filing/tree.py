"""The two levels of a model's classes, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from newsbayes.text.class_names import parents_of


@dataclass(frozen=True)
class Tree:
    """The arrays are (n_classes,)."""

    parents: tuple[str, ...]
    parent: NDArray[np.intp]  # a place in `parents`
    bare: NDArray[np.intp]  # the class that has the parent's own name, or else the class itself
    is_child: NDArray[np.bool_]

    @classmethod
    def of(cls, classes: Sequence[str]) -> Self:
        of_class, places = parents_of(classes), {name: i for i, name in enumerate(classes)}
        parents, parent = np.unique([of_class[name] for name in classes], return_inverse=True)
        return cls(
            tuple(parents.tolist()),
            parent,
            np.array([places.get(of_class[name], places[name]) for name in classes]),
            np.array([of_class[name] != name for name in classes]),
        )

    @property
    def has_levels(self) -> NDArray[np.bool_]:
        """Which classes are children, or have any."""
        return np.isin(self.parent, self.parent[self.is_child])

    @property
    def is_divided(self) -> NDArray[np.bool_]:
        """Which classes have children."""
        return self.has_levels & ~self.is_child

    def within_parent(
        self, values: NDArray[np.generic], classes: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        """Each row of (n_articles, n_classes), summed over the parent of that row's class."""
        is_within = self.parent == self.parent[classes][:, None]
        return np.asarray(np.sum(values, axis=1, where=is_within, dtype=np.float64))

    def agrees(
        self, members: NDArray[np.bool_], predicted: NDArray[np.integer]
    ) -> NDArray[np.bool_]:
        """Whether each prediction is among its article's labels, or is a child of one."""
        rows = np.arange(len(predicted))
        return np.asarray(members[rows, predicted] | members[rows, self.bare[predicted]])
