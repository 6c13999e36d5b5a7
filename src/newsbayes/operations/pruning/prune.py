"""Taking aged articles out of the workspace, and leaving the feed's consumers their rows.

One commit removes the articles and their rows. What follows from them goes afterwards, and their
predictions last. So a prediction without its article tells the next run what a killed one left.
"""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import date
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl

from newsbayes import atomic
from newsbayes.errors import UserError
from newsbayes.fingerprint import fingerprint
from newsbayes.i18n import _
from newsbayes.labels.catalogue import open_catalogue
from newsbayes.labels.classes import ClassList
from newsbayes.labels.groups import forget_groups
from newsbayes.operations.pruning.ageing import Aged, aged, with_editors
from newsbayes.operations.removal import parts_without, remove_derived, shards_without
from newsbayes.results.score import Delivery, Pruned
from newsbayes.settings import Settings
from newsbayes.workspace.cache import lookup
from newsbayes.workspace.cache.desk_index import forget_articles
from newsbayes.workspace.feed import forget_entries
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import day_of, prediction_files
from newsbayes.workspace.store import parquet, tables
from newsbayes.workspace.store.manifest import Manifest, write_manifest
from newsbayes.workspace.store.packing import ROW_FORM
from newsbayes.workspace.store.writing import writing


def article_days(settings: Settings) -> int:
    """Refuses where nobody has asked for anything to go."""
    if not (days := settings.retention.article_days):
        message = _("Articles are kept for ever. Under [retention], set article_days first.")
        raise UserError(message)
    return days


def preview_pruning(workspace: Workspace, settings: Settings) -> Pruned:
    """What `prune` would remove."""
    return _counted(_aged(workspace, settings), pruned=False)


def prune(workspace: Workspace, settings: Settings, delivery: Delivery | None) -> Pruned:
    """What was removed, after that delivery of the feed. The caller holds the "score" lock."""
    with ExitStack() as stack:
        is_free = stack.enter_context(workspace.lock_if_free("train", "study"))
        if delivery and delivery.error:
            return Pruned(put_off=_("Nothing was pruned, since the feed is not delivered yet."))
        if not is_free:
            return Pruned(put_off=_("Nothing was pruned, since a training or a study is running."))
        for lock in ("feed", "stories", "desk"):
            stack.enter_context(workspace.lock(lock))
        with writing(workspace) as before:
            found = _aged(workspace, settings)
            if len(found.articles) and not _remove(workspace, before, found):
                return Pruned(put_off=_("Nothing was pruned, since an editor has just answered."))
        result = _counted(found, pruned=True)
        for file in found.history:
            atomic.remove(file)
        _sweep(workspace, found.before)
    return result


def _aged(workspace: Workspace, settings: Settings) -> Aged:
    days, zone = article_days(settings), ZoneInfo(settings.schedule.timezone)
    return aged(open_catalogue(workspace, ClassList.of(workspace, settings)), days, zone)


def _counted(found: Aged, *, pruned: bool) -> Pruned:
    return Pruned(
        pruned=pruned,
        before=found.before,
        articles=len(found.articles),
        rows=len(found.rows),
        replaced_predictions=sum(parquet.read(f, ["article_id"]).height for f in found.history),
    )


def _remove(workspace: Workspace, before: Manifest, found: Aged) -> bool:
    """Whether the tables now lack them. They stay if one has come before an editor meanwhile."""
    update: dict[str, object] = {
        "articles": tuple(shards_without(workspace, before, found.articles)),
        "rows": tuple(parts_without(workspace, before, "rows", row_id=found.rows)),
        "repeats": tuple(parts_without(workspace, before, "repeats", row_id=found.rows)),
    }
    if len(found.rows):
        forms = tables.stored(workspace, before, "rows", row_id=found.rows).select(ROW_FORM)
        name = fingerprint(before.pruned, before.rows)
        parquet.write(forms.collect(engine="streaming"), workspace.part("pruned", name))
        update["pruned"] = (*before.pruned, name)
    after = before.model_copy(update=update)
    # From here on the desk offers none of them.
    outdated = set(workspace.parts(before)) - set(workspace.parts(after))
    forget_articles(workspace, found.articles, (file.stem for file in outdated))
    with workspace.database(write=True) as database:
        if with_editors(database, found.before).is_in(found.articles.implode()).any():
            return False
        write_manifest(database, before, after)
    return True


def _sweep(workspace: Workspace, first: date) -> None:
    """Removes all that is left of the articles that were scored before that day and are gone."""
    shards = workspace.parts(workspace.manifest(), "articles")
    stored = lookup.united(lookup.hashes(workspace, file, "article_id") for file in shards)

    def strays(file: Path) -> Iterator[pl.Series]:
        if not lookup.found_in(stored, lookup.hashes(workspace, file, "article_id")).all():
            ids = parquet.read(file, ["article_id"]).to_series()
            yield ids.filter(~lookup.is_among(ids, stored))

    old = [file for file in prediction_files(workspace) if day_of(file) < first]
    if parts := [part for file in old for part in strays(file)]:
        forget_entries(workspace, ids := pl.concat(parts))
        forget_groups(workspace, ids)
        remove_derived(workspace, ids)
    for folder in list(workspace.root.glob("prediction*/date=*/")):
        with suppress(OSError):  # unless it is empty
            folder.rmdir()
