"""The workspace's classes, and the class that a label or a prediction stands for."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import polars as pl

from newsbayes.errors import UserError
from newsbayes.features.labels import OTHERS, telling, with_labels
from newsbayes.models.recipes import NONE
from newsbayes.settings import Settings
from newsbayes.settings.sources import Source
from newsbayes.text.class_names import children_of, class_key, class_names, todays_names
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import open_card


@dataclass(frozen=True)
class ClassList:
    """With nothing `listed`, every label is a class. Otherwise the list is closed."""

    listed: tuple[str, ...] = ()
    live: tuple[str, ...] = ()
    """The live model's classes, which stay until they are renamed or dropped."""
    none: str = NONE
    mapping: Mapping[str, str] = field(default_factory=dict)
    sources: tuple[Source, ...] = ()
    """Those that have a map of their own."""

    @classmethod
    def of(cls, workspace: Workspace, settings: Settings) -> Self:
        live: tuple[str, ...] = ()
        with suppress(UserError):  # no model yet, or a damaged one, which is a problem of its own
            live = open_card(workspace).classes if settings.classes else ()
        return cls.beside(live, settings)

    @classmethod
    def beside(cls, live: tuple[str, ...], settings: Settings) -> Self:
        """The list as it is while a model with these classes is live."""
        sources = tuple(source for source in settings.sources if source.map)
        return cls(
            tuple(settings.classes), live, settings.labels.none, settings.labels.map, sources
        )

    @property
    def names(self) -> list[str]:
        """Today's names of the listed classes, then of the other live ones, and none."""
        return self.choices(self.live)

    @property
    def unlisted(self) -> list[str]:
        """The classes that stay only because they are live."""
        listed = self._spellings.values()
        return [name for name in self.names if name not in listed]

    def choices(self, predictable: Iterable[str]) -> list[str]:
        """What an editor may answer, where a model can predict these classes."""
        known = [*self.listed, *predictable]
        names = dict.fromkeys(todays_names(known, known, self.mapping).values())
        return [*(name for name in names if not self.is_none(name)), self.none]

    def is_none(self, name: str) -> bool:
        return class_key(name) == class_key(self.none)

    def today(self, predicted: Iterable[str], labels: Iterable[str] = ()) -> dict[str, str | None]:
        """Today's name for each class that a model predicted, or None for one that is gone.

        One that is not listed is spelled as among `labels`, or else as it is first `predicted`.
        """
        predicted = list(predicted)
        # Dropping a site's channel of that name does not take the answer away.
        renamed = {name: name for name in predicted if self.is_none(name)}
        renamed |= todays_names(predicted, [*labels, *predicted], self.mapping)
        classes = self._admitted(renamed.values())
        return {name: classes.get(renamed.get(name, "")) for name in predicted}

    def classify(self, events: pl.DataFrame) -> pl.DataFrame:
        """Label events (`label`, `file`, `kind`) with their main `class` and their `other_labels`.

        Those come from the `labels` of an event that has several, as far as they are classes. None
        does not stand beside a class, nor a parent beside its child.
        """
        each = self.classify_each(events.with_row_index("event"))
        if each.height == events.height:
            others = pl.lit(None, pl.List(pl.String)).alias(OTHERS)
            return each.drop("event", "unknown").with_columns(others)
        lists = each.group_by("event", maintain_order=True).agg("class")
        found = with_labels(lists.select("event"), telling(lists["class"], self.none))
        return events.with_columns(found[OTHERS], found["label"].alias("class"))

    def classify_each(self, events: pl.DataFrame) -> pl.DataFrame:
        """A row for each label of these events, with its `class`, or else the `unknown` label.

        The class is null for a label that is unknown, and for one that a map drops. But an editor
        who names a dropped class has said that the article is none of the others.
        """
        if "labels" in events and (is_several := events["labels"].list.len() > 1).any():
            lists = pl.when(is_several).then("labels").otherwise(pl.concat_list("label"))
            events = events.with_columns(label=lists).explode("label")
        is_answer = pl.col("kind") == "review"
        by_source = events.with_columns(self._by_source(events))
        # A tick in a review only repeats a model's spelling, so the files' spelling comes first.
        weight = pl.len() + (~is_answer).sum().cast(pl.Int64) * events.height
        uses = by_source.drop_nulls("label").group_by("label").agg(weight)
        names, mapped = class_names(dict(uses.iter_rows()), self.mapping), by_source["label"]
        named = mapped.replace_strict(names, default=None, return_dtype=pl.String)
        found = named.replace_strict(
            self._admitted(names.values()), default=None, return_dtype=pl.String
        )
        is_none = is_answer & pl.col("label").is_not_null() & pl.lit(named.is_null())
        return events.with_columns(
            pl.when(is_none).then(pl.lit(self.none)).otherwise(found).alias("class"),
            unknown=pl.when(named.is_not_null() & found.is_null()).then(mapped),
        )

    def key_of(self, label: str, file: str = "") -> str:
        """The `class_key` of the class that a source's label stands for, or "" if there is none."""
        key = class_key(label)
        for source in self.sources:
            if source.holds(file):
                key = _by_keys(source.map).get(class_key(label), key)
        key = self._targets.get(key, key)
        return key if not self.listed or key in self._keys else ""

    def _by_source(self, events: pl.DataFrame) -> pl.Expr:
        """Each label through the map of its own source. A later source wins over an earlier."""
        label = mapped = pl.col("label")
        for source in self.sources:
            files = [file for file in events["file"].unique() if source.holds(file)]
            targets = {class_key(old): new for old, new in source.map.items()}
            spellings = events["label"].drop_nulls().unique()
            own = {old: targets[class_key(old)] for old in spellings if class_key(old) in targets}
            applies = pl.col("file").is_in(files) & label.is_in(list(own))
            applies &= pl.col("kind") != "review"
            mapped = pl.when(applies).then(label.replace(own)).otherwise(mapped)
        return mapped.alias("label")

    def _admitted(self, names: Iterable[str | None]) -> dict[str, str]:
        """Those of these names that are classes, each with the list's spelling."""
        return {
            name: self._spellings.get(class_key(name), name)
            for name in filter(None, names)
            if not self.listed or class_key(name) in self._keys
        }

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """Of the listed classes, and of their parents, which need no listing."""
        listed = self.choices(())
        return {class_key(name): name for name in (*children_of(listed), *listed)}

    @cached_property
    def _keys(self) -> set[str]:
        return {*map(class_key, self.names), *self._spellings}

    @cached_property
    def _targets(self) -> dict[str, str]:
        return _by_keys(self.mapping)


def _by_keys(mapping: Mapping[str, str]) -> dict[str, str]:
    return {class_key(old): class_key(new) for old, new in mapping.items()}
