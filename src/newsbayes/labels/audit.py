"""Audits: drawing recent predictions at random, and which of the answers are a fair sample."""

import polars as pl

from newsbayes.features.labels import agrees, label_lists, with_labels
from newsbayes.labels.classes import ClassList
from newsbayes.labels.draws import answers, desk_draws, draws
from newsbayes.settings import Settings
from newsbayes.settings.service import AUDIT_DAYS
from newsbayes.text.class_names import levels_of
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import all_predictions
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest

_SKIPPED = 0.2  # the share of rows that an editor may pass over, as too hard or not to be read
_ANSWERS = pl.Schema(
    {
        **dict.fromkeys(("article_id", "label", "predicted"), pl.String()),
        **dict.fromkeys(("needs_review", "is_right"), pl.Boolean()),
        **dict.fromkeys(("drawn_at", "recorded_at"), pl.Datetime("us", "UTC")),
    }
)


def audit_population(workspace: Workspace, classes: ClassList) -> pl.DataFrame:
    """The recent predictions, from which an audit draws.

    Articles that have a label by now take part too. They are mostly the doubtful ones, and
    a sample without them would flatter the model.
    """
    return as_made(workspace, classes, AUDIT_DAYS).drop("by_source").sort("article_id")


def draw_audit(population: pl.DataFrame, count: int, seed: int | None = None) -> pl.DataFrame:
    """A random sample in random order, so that a workbook's first rows are a random sample too."""
    sample = population.sample(min(count, population.height), shuffle=True, seed=seed)
    return sample.with_columns(chosen=pl.lit("audit"))


def counted_audits(
    workspace: Workspace, settings: Settings, manifest: Manifest | None = None
) -> tuple[list[pl.DataFrame], str | None]:
    """The answers of each audit that counts, and the workbook of a later one that does not.

    The oldest is first. Each has the columns of `answers`, `is_right`, and how many were `drawn`.
    """
    drawn = draws(workspace, "audit")
    sizes = dict(drawn.group_by("drawn_at").len().iter_rows())
    audits: list[pl.DataFrame] = []
    unconfirmed = None
    if not sizes:
        return audits, unconfirmed
    classes = ClassList.of(workspace, settings)
    given = answers(workspace, manifest).filter(chosen="audit")
    judged = judge(given.unique(["drawn_at", "article_id"], keep="last"), classes)
    for rows in judged.sort("drawn_at").partition_by("drawn_at"):
        drawn_at = rows["drawn_at"][0]
        if not _is_fair(rows, drawn.filter(drawn_at=drawn_at)["article_id"]):
            unconfirmed = _returned_as(workspace, rows)
        else:
            audits.append(rows.with_columns(drawn=sizes[drawn_at]))
            unconfirmed = None
    return audits, unconfirmed


def _is_fair(answered: pl.DataFrame, drawn: pl.Series) -> bool:
    """Whether these answers to a draw, which is in random order, are a random sample too.

    They are if the editor stopped early, and not if the editor picked rows. Whoever corrects the
    wrong rows and leaves the right ones blank would measure zero.
    """
    if answered.height == len(drawn):
        return True
    reached = drawn.is_in(answered["article_id"].implode()).arg_true()[-1] + 1
    return bool(answered["is_right"].any() and answered.height >= (1 - _SKIPPED) * reached)


def _returned_as(workspace: Workspace, answered: pl.DataFrame) -> str:
    """The file that brought the latest of these answers."""
    ledger = tables.ledger(workspace, workspace.manifest())
    files = ledger.filter(pl.col("sequence") <= answered["sequence"].max()).select("file")
    return str(files.last().collect().item())


def desk_weeks(
    workspace: Workspace, settings: Settings, manifest: Manifest | None = None
) -> list[pl.DataFrame]:
    """The desk's draws, by the week of their predictions, oldest first.

    `is_right` is null for a draw that was skipped or still waits. One that an editor is
    reading for the first time is left out.
    """
    if (drawn := desk_draws(workspace)).is_empty():
        return []
    latest = answers(workspace, manifest).unique("article_id", keep="last")
    latest = latest.select("article_id", "label", "labels", "recorded_at")
    given = drawn.filter(is_unread=False).join(latest, on="article_id")
    judged = judge(given, ClassList.of(workspace, settings))
    judged = judged.select("article_id", "label", "recorded_at", "is_right", "is_parent_right")
    week = (pl.col("date") - pl.col("date").max()).dt.total_days().abs() // AUDIT_DAYS
    rows = drawn.with_columns(week=week).join(judged, on="article_id", how="left")
    rows = rows.filter(pl.col("is_right").is_not_null() | ~pl.col("is_open"))
    return rows.sort("week", descending=True).partition_by("week")


def random_answers(
    workspace: Workspace, settings: Settings, manifest: Manifest | None = None
) -> pl.DataFrame:
    """The answers that are a fair sample of the crawl, from workbooks and from the desk."""
    weeks = [
        rows.drop_nulls("is_right")
        for rows in desk_weeks(workspace, settings, manifest)
        if rows["is_right"].null_count() <= _SKIPPED * rows.height
    ]
    parts = (*counted_audits(workspace, settings, manifest)[0], *weeks)
    return pl.concat(
        [_ANSWERS.to_frame(), *(rows.select(_ANSWERS.names()).cast(_ANSWERS) for rows in parts)]
    )


def as_made(
    workspace: Workspace, classes: ClassList, days: int, among: pl.Series | None = None
) -> pl.DataFrame:
    """Each article's last prediction before its first label. A later model may have learnt it."""
    made = all_predictions(workspace, among, days=days).drop("title", "url").collect()
    events = tables.labels(workspace, workspace.manifest(), article_id=made["article_id"]).select(
        "article_id", "label", "labels", "file", "kind", "recorded_at"
    )
    labelled_at = (
        classes.classify(events.collect())
        .lazy()
        .drop_nulls("class")
        .group_by("article_id")
        .agg(pl.col("recorded_at").min(), by_source=(pl.col("kind") != "review").any())
    )
    return (
        made.lazy()
        .join(labelled_at, on="article_id", how="left", maintain_order="left")
        .filter((pl.col("scored_at") < pl.col("recorded_at")).fill_null(True))
        .unique("article_id", keep="last")
        .drop("scored_at", "recorded_at")
        .collect(engine="streaming")
    )


def judge(rows: pl.DataFrame, classes: ClassList) -> pl.DataFrame:
    """The rows with `is_right`: whether the prediction is among the `labels`, or a child of one.

    A class that was renamed since is still that class. One that is gone, or was never on the list,
    is none.
    """
    labels = rows.select(pl.coalesce("labels", pl.concat_list("label"))).to_series()
    today = classes.today(
        {*labels.explode(empty_as_null=False).unique(), *rows["predicted"].unique()}
    )
    names = {old: new or classes.none for old, new in today.items()}
    named = rows.select(pl.col("predicted").replace(names))
    named = with_labels(named, labels.list.eval(pl.element().replace(names)))
    tops = {name: levels_of(name)[0] for name in names.values()}
    parents = with_labels(
        named.select(pl.col("predicted").replace(tops)),
        label_lists(named).list.eval(pl.element().replace(tops)),
    )
    has_levels = any(name != top for name, top in tops.items())
    is_parent_right = agrees(parents, "predicted") if has_levels else pl.lit(None, pl.Boolean)
    return rows.with_columns(is_right=agrees(named, "predicted"), is_parent_right=is_parent_right)
