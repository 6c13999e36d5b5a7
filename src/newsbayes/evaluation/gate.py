"""The gate's rules: the harm that a candidate would do, beside a model that has been live."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import polars as pl

from newsbayes.evaluation import suspects
from newsbayes.evaluation.falls import Change, changes
from newsbayes.models.intervals import wilson
from newsbayes.settings.training import GateOptions

_ENOUGH_ARTICLES, _ENOUGH_SHARE = 500, 0.25  # either makes a comparison
_MOST_TAKEN = 0.2  # the share of the articles it knew that new classes may take from a model
_LEAST_AGREEMENT = 0.5
_FEWEST_LOST = 3  # so that a person can correct a tiny class
_RARER = 0.75  # a class's share of the labels, over its earlier share

Rule = Literal[
    "too_few",
    "unlike",
    "lost_to_files",
    "lost_to_withdrawal",
    "takeover",
    "macro_f1",
    "macro_f1_on_known",
    "recall",
    "recall_on_known",
    "unrelated",
    "slow_macro_f1",
    "slow_recall",
    "dispute",
    "rare",
]


@dataclass(frozen=True)
class Harm:
    """A reason to hold a candidate back, with the facts that its message quotes."""

    rule: Rule
    facts: Mapping[str, object]
    withdraw_as: tuple[str, ...] = ()


@dataclass(frozen=True)
class Comparison:
    """A candidate beside an earlier model, whose classes go by today's names.

    `rows` are labelled articles that neither had seen, as evaluation.suspects describes them, and
    with the candidate's class `among_all`, new ones included. `classes` has a row for each of the
    earlier model's: its `name`, the articles that it `had`, and its size
    `now`. `lost` has the `name`, `source` and `withdraw_as` of each article that a file or a
    withdrawal took from a class that kept under half; the source is null for a withdrawal.
    """

    version: str
    rows: pl.DataFrame
    classes: pl.DataFrame
    lost: pl.DataFrame
    new_classes: tuple[str, ...]
    new_class_rows: pl.DataFrame
    possible: int
    """How many articles could have been compared, had both models the same classes."""
    is_stale: bool
    """Whether the earlier model was trained on labels that a person has since withdrawn."""
    _disputes: dict[str, suspects.Dispute | None] = field(default_factory=dict)

    @cached_property
    def known(self) -> pl.DataFrame:
        """The earlier model's own articles, where the label is as it was."""
        return self.rows.filter(~pl.col("is_new"))

    @cached_property
    def accuracy(self) -> float:
        """The earlier model's."""
        rows = self.known if self.known.height else self.rows
        return float(rows.select((pl.col("before") == pl.col("label")).mean()).item() or 0)

    @cached_property
    def overall(self) -> dict[str | None, Change]:
        return _changes(self.rows)

    @cached_property
    def on_known(self) -> dict[str | None, Change]:
        return _changes(self.known)

    @cached_property
    def sources(self) -> pl.DataFrame:
        return suspects.by_source(self.rows.filter("is_new"), self.accuracy)

    def dispute(self, name: str) -> suspects.Dispute | None:
        if name not in self._disputes:
            self._disputes[name] = suspects.dispute(self.rows, name)
        return self._disputes[name]

    @property
    def is_enough(self) -> bool:
        return self.rows.height >= min(_ENOUGH_ARTICLES, _ENOUGH_SHARE * self.possible)


def too_few(found: Comparison) -> list[Harm]:
    """Unsure means no."""
    facts = {"articles": found.rows.height, "possible": found.possible, "version": found.version}
    return [] if found.is_enough else [Harm("too_few", facts)]


def unlike(found: Comparison, agreement: float | None) -> list[Harm]:
    """For a live model that had no labels: a candidate far from it must show that it is better.

    Labels that the live model gets less often than a guess would contradict the classes' own names.
    A candidate can learn them all the same, so they show nothing.
    """
    macro_f1 = found.overall.get(None)
    is_better = macro_f1 and macro_f1.is_gain(0) and found.accuracy > 1 / (len(found.overall) - 1)
    if agreement is None or agreement >= _LEAST_AGREEMENT or is_better:
        return []
    facts = {"share": 1 - agreement, "version": found.version}
    return [Harm("unlike", facts, tuple(found.sources["withdraw_as"]))]


def lost_classes(found: Comparison) -> Iterator[Harm]:
    """Each class that loses most of its articles without the settings asking for that."""
    for name, had, now in found.classes.select("name", "had", "now").iter_rows():
        lost = found.lost.filter(name=name)
        if lost.height > had / 2 and (lost.height >= _FEWEST_LOST or not now):
            takers = lost.drop_nulls("source")["withdraw_as"].unique(maintain_order=True)
            by_files = lost["source"].null_count() < lost.height / 2
            facts = {"name": name, "lost": lost.height, "had": had}
            rule: Rule = "lost_to_files" if by_files else "lost_to_withdrawal"
            yield Harm(rule, facts, tuple(takers) if by_files else ())


def takeover(found: Comparison) -> list[Harm]:
    """A label such as 未分类, or a site's name, is no topic: it draws from every class."""
    taken = found.known["among_all"].is_in(found.new_classes).to_numpy()
    if wilson(taken.sum(), len(taken))[0] <= _MOST_TAKEN:
        return []
    sources = found.new_class_rows["withdraw_as"].value_counts().sort("count", "withdraw_as")
    large = sources.filter(pl.col("count") >= pl.col("count").max() / 10)["withdraw_as"]
    facts = {"share": float(taken.mean()), "names": ", ".join(found.new_classes[:5])}
    return [Harm("takeover", facts, tuple(large.reverse()))]


def unrelated_labels(found: Comparison) -> Iterator[Harm]:
    for row in suspects.unrelated(found.sources, found.accuracy).iter_rows(named=True):
        facts = {"file": row["source"], "agreement": row["agreement"], "usual": found.accuracy}
        yield Harm("unrelated", facts, (row["withdraw_as"],))


def falls(live: Comparison, options: GateOptions) -> list[Harm]:
    """The scores that fall from the live model's.

    A large, consistently wrong file would outvote the rest: the candidate fits it, and gains. So
    the articles that the live model knew are also judged alone.
    """
    tests: list[tuple[dict[str | None, Change], Rule, Rule]] = [
        (live.overall, "macro_f1", "recall"),
        (live.on_known, "macro_f1_on_known", "recall_on_known"),
    ]
    for measured, of_all, of_class in tests:
        if found := [
            Harm(of_class if name else of_all, _facts(name, change))
            for name, change in measured.items()
            if change.is_fall(options.recall_drop if name else options.macro_f1_drop)
        ]:
            return found
    return []


def slow_falls(
    reference: Comparison, best: Mapping[str, float], options: GateOptions
) -> list[Harm]:
    """The scores that have fallen, on the reference's own articles, from their best.

    Where new labels dispute a class, the cause is known, and half the allowed fall is enough.
    """
    found = []
    for name, change in reference.on_known.items():
        if name is None:
            is_fall = change.is_fall(2 * options.macro_f1_drop)
        else:
            change = replace(change, before=min(change.before + best.get(name, 0), 1))
            is_fall = change.is_fall(options.recall_drop)
            if change.before - change.after > options.recall_drop / 2:
                is_fall = is_fall or reference.dispute(name) is not None
        if is_fall:
            facts = {**_facts(name, change), "version": reference.version}
            found.append(Harm("slow_recall" if name else "slow_macro_f1", facts))
    return found


def causes(found: Comparison, name: str) -> list[Harm]:
    """Why a class's recall fell: wrong labels, or only a smaller share of the news."""
    if disputed := found.dispute(name) or suspects.disputing_reviews(found.rows, name):
        facts = {"name": name, "other": disputed.other, "share": disputed.share}
        return [Harm("dispute", facts, disputed.withdraw_as)]
    shares = found.classes.with_columns(pl.col("had", "now") / pl.col("had", "now").sum())
    return [
        Harm("rare", {"name": name, "before": had, "after": now})
        for had, now in shares.filter(name=name).select("had", "now").iter_rows()
        if now < _RARER * had
    ]


def is_real_gain(reference: Comparison, options: GateOptions) -> bool:
    """Whether the candidate should become the reference. It never does during a dispute."""
    overall, known = reference.overall.get(None), reference.on_known.get(None)
    return (
        overall is not None
        and overall.is_gain(options.macro_f1_drop)
        and (known is None or known.after >= known.before)
        and not any(reference.dispute(name) for name in reference.classes["name"])
    )


def _changes(rows: pl.DataFrame) -> dict[str | None, Change]:
    """Macro F1 under None, then the recall of each class that has articles."""
    if rows.is_empty():
        return {}
    columns = [rows[name] for name in ("label", "before", "after")]
    classes = pl.concat(columns).unique().sort().to_list()
    true, before, after = (c.cast(pl.Enum(classes)).to_physical().to_numpy() for c in columns)
    found = dict(zip([None, *classes], changes(true, before, after, len(classes)), strict=True))
    return {name: found[name] for name in [None, *rows["label"].unique().sort()]}


def _facts(name: str | None, change: Change) -> dict[str, object]:
    return {"name": name, "before": change.before, "after": change.after}
