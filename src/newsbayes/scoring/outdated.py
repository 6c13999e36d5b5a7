"""Which stored predictions are to be replaced."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.labels.catalogue import open_catalogue
from newsbayes.labels.classes import ClassList
from newsbayes.models.card import ModelCard
from newsbayes.text.class_names import children_of
from newsbayes.workspace.cache.lookup import matching
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import (
    day_of,
    prediction_files,
    scan_predictions,
)
from newsbayes.workspace.store import tables

_CHILDREN = "children"  # each parent's, and since when its predictions are due to be divided


@dataclass(frozen=True)
class Outdated:
    """Predictions in one file that another model made."""

    file: Path
    ids: pl.DataFrame  # article_id, shard
    chars: int


def check_days(again: bool, first: date | None, last: date | None) -> None:
    """Refuses a range of days that could not be what was meant."""
    if (first or last) and not again:
        raise UserError(_("A range of days chooses what to score again. Add --again."))
    if first and last and first > last:
        raise UserError(
            _("The first day, {first}, is after the last, {last}. Swap them.").format(
                first=first, last=last
            )
        )


def outdated_files(
    workspace: Workspace, version: str, first: date | None, last: date | None
) -> list[Outdated]:
    """The files of these days that another model scored. None leaves an end of the range open."""
    files = prediction_files(workspace)
    files = [file for file in files if (first or date.min) <= day_of(file) <= (last or date.max)]
    return _outdated(workspace, files, pl.col("model_version") != version)


def of_changed_classes(workspace: Workspace, card: ModelCard, classes: ClassList) -> list[Outdated]:
    """The predictions of classes that were dropped or split, once the live model can do better."""
    catalogue = open_catalogue(workspace, classes)
    today = classes.today(catalogue.totals["predicted"].drop_nulls().unique())
    gone = [name for name, now in today.items() if not now and name not in card.classes]
    split = _split_classes(workspace, card)
    is_due = pl.col("predicted").is_in(gone)
    for name, now in today.items():
        if now in split:
            is_earlier = (pl.col("scored_at") < split[now]).fill_null(True)
            is_due |= (pl.col("predicted") == name) & is_earlier
    names = [*gone, *(name for name, now in today.items() if now in split)]
    ids = catalogue.ids(pl.col("predicted").is_in(names) & pl.col("label").is_null())
    files, is_wanted = matching(workspace, prediction_files(workspace), {"article_id": ids})
    found = _outdated(
        workspace, files, is_wanted & is_due & (pl.col("model_version") != card.version)
    )
    if split and not found:
        with workspace.database(write=True) as database:
            known = database.state(_CHILDREN)
            database.set_state(
                _CHILDREN, {name: [names, None] for name, (names, _since) in known.items()}
            )
    return found


def _split_classes(workspace: Workspace, card: ModelCard) -> dict[str, datetime]:
    """The parents with a new child that their predictions may lack, and since when."""
    with workspace.database() as database:
        known = database.state(_CHILDREN) or {}
    now = datetime.now(UTC).isoformat()
    new = {
        parent: (children, now)
        for parent, children in children_of(card.classes).items()
        if not set(children) <= set(known.get(parent, [()])[0])
    }
    if new:
        with workspace.database(write=True) as database:
            database.set_state(_CHILDREN, known | new)
    return {
        name: datetime.fromisoformat(since)
        for name, (_names, since) in (known | new).items()
        if since
    }


def _outdated(workspace: Workspace, files: Sequence[Path], is_due: pl.Expr) -> list[Outdated]:
    manifest, found = workspace.manifest(), []
    sizes = {shard.name: shard.chars / shard.articles for shard in manifest.articles}
    for file in files:
        due = scan_predictions([file]).filter(is_due).select("article_id").collect().to_series()
        if (ids := tables.article_shards(workspace, manifest, due)).height:
            chars = ids["shard"].replace_strict(sizes, return_dtype=pl.Float64).sum()
            found.append(Outdated(file, ids, int(chars)))
    return found
