"""Holding the files of an ingest to the limit on classes, so that the one at fault is named."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from newsbayes.i18n import _
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels, recorded_labels
from newsbayes.settings import Settings
from newsbayes.sources.reading import FileError
from newsbayes.text.class_names import class_key
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store.manifest import Manifest


@dataclass
class ClassLimit:
    """The classes that the workspace had before an ingest, and those that it has added so far."""

    workspace: Workspace
    before: Manifest
    settings: Settings
    accepted: set[str] = field(default_factory=set)

    @cached_property
    def class_list(self) -> ClassList:
        return ClassList.of(self.workspace, self.settings)

    @cached_property
    def known_labels(self) -> set[str]:
        return recorded_labels(self.workspace, self.before)

    def classes_of(self, labels: Iterable[str], name: str, *, replaces: bool) -> set[str]:
        """The classes that a file's labels give. Raises FileError if they are too many."""
        classes: set[str] = set()
        for label in labels:
            classes.update(filter(None, [self.class_list.key_of(label, name)]))
            if len(classes) > self.settings.limits.classes:
                message = _(
                    "{file}: it has over {limit} different labels.\nName the right column "
                    "with --label-column, or raise classes under [limits]."
                )
                raise FileError(message.format(file=name, limit=self.settings.limits.classes))
        if classes:
            self._check_classes(name, classes, replaces=replaces)
        return classes

    def _check_classes(self, name: str, classes: set[str], *, replaces: bool) -> None:
        """Refuses the file that would take the whole workspace past its limit."""
        limit = self.settings.limits.classes
        if len(classes | self.accepted | self._recorded_classes) <= limit:
            return
        others = self._effective.filter(pl.col("file") != name) if replaces else self._effective
        known = self.accepted | set(map(class_key, others["label"].unique()))
        if (new := sorted(classes - known)) and len(known) + len(new) > limit:
            message = _(
                "{file}: with its new label {label} there would be {count} classes, and the limit "
                "is {limit}.\nCorrect the file, merge classes with map under [labels], or raise "
                "classes under [limits]."
            )
            raise FileError(
                message.format(file=name, label=new[0], count=len(known) + len(new), limit=limit)
            )

    @cached_property
    def _recorded_classes(self) -> set[str]:
        return set(map(self.class_list.key_of, self.known_labels))

    @cached_property
    def _effective(self) -> pl.DataFrame:
        labels = effective_labels(self.workspace, self.before, self.class_list)
        return labels.select("file", "label").unique()
