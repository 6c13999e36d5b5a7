"""The recent articles that fit no class, in groups, and one answer for a whole group."""

from contextlib import suppress
from itertools import islice
from zoneinfo import ZoneInfo

import polars as pl
from pydantic import BaseModel

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.labels.answers import save_group_answer
from newsbayes.labels.catalogue import Catalogue, open_catalogue
from newsbayes.labels.classes import ClassList
from newsbayes.labels.editing import add_keywords, check_stays
from newsbayes.labels.effective import effective_labels
from newsbayes.results.classes import ArticleGroup, GroupAnswer
from newsbayes.settings import Settings
from newsbayes.text.class_names import class_key
from newsbayes.workspace.cache.files import DamagedCache, read_table, write_table
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import live_version, open_card, open_model
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.store.rows import rows

_RECENT_ARTICLES = 5_000
_GROWTH = 0.2  # of the articles that were grouped; a scoring of fewer new ones keeps the groups
_MOST_KEPT = 200  # groups


class _Listing(BaseModel):
    """The groups that were last found."""

    version: str = ""
    outdated_at: float = 0  # the number of articles that have arrived
    groups: list[ArticleGroup] = []
    members: dict[str, tuple[str, ...]] = {}
    """By id, the latest first. Earlier groups stay here, so that a late answer finds its own."""


def find_groups(workspace: Workspace, settings: Settings) -> list[ArticleGroup]:
    """The groups among the latest unlabelled articles, largest first. They are kept for answers."""
    from newsbayes.models.crawl.groups import misfit_groups
    from newsbayes.workspace.cache.segment import with_tokens
    from newsbayes.workspace.cache.token_cache import TokenCache

    model = open_model(workspace)
    catalogue = open_catalogue(workspace, ClassList.of(workspace, settings))
    recent, groups = _recent(catalogue), []
    if recent.height:
        titles = tables.articles(workspace, catalogue.manifest, article_id=recent["article_id"])
        titles = titles.select("article_id", "title")
        tokens = with_tokens(TokenCache.of(workspace, model.card.text), recent)
        found = misfit_groups(model, tokens.join(titles.collect(), on="article_id"))
        groups = [ArticleGroup(**vars(group), size=group.size) for group in found]
    members = {group.id: group.article_ids for group in groups} | _read(workspace).members
    listing = _Listing(
        version=model.version,
        outdated_at=_arrived(catalogue.manifest) + _GROWTH * recent.height,
        groups=groups,
        members=dict(islice(members.items(), _MOST_KEPT)),
    )
    _write(workspace, listing)
    return groups


def _recent(catalogue: Catalogue) -> pl.DataFrame:
    """The `article_id` and `shard` of the latest articles that have no label, nor are withdrawn."""
    manifest, has_none = catalogue.manifest, pl.col("label").is_null()
    is_withdrawn = pl.col("file_id").is_in(manifest.withdrawn).all().over("article_id")
    parts = [pl.DataFrame(schema={"article_id": pl.String, "shard": pl.String})]
    for shard in reversed(catalogue.shards(has_none)):
        found = catalogue.lines(shard, has_none, "article_id")
        if manifest.withdrawn:
            own = rows(catalogue.workspace, manifest, article_id=found["article_id"])
            gone = own.filter(is_withdrawn).select("article_id").collect()
            found = found.join(gone, on="article_id", how="anti", maintain_order="left")
        parts.insert(0, found.with_columns(shard=pl.lit(shard)))
        if sum(map(len, parts)) >= _RECENT_ARTICLES:
            break
    return pl.concat(parts).tail(_RECENT_ARTICLES)


def refresh_groups(workspace: Workspace, settings: Settings) -> None:
    """Finds them anew for another model, or once enough articles have arrived."""
    listing, arrived = _read(workspace), _arrived(workspace.manifest())
    if listing.version != live_version(workspace) or arrived > listing.outdated_at:
        find_groups(workspace, settings)


def _arrived(manifest: Manifest) -> int:
    """Not the stored articles, whose number a retention keeps level."""
    return sum(batch.added for batch in manifest.batches)


def forget_groups(workspace: Workspace, ids: pl.Series) -> None:
    """Stops showing the groups that hold any of these articles, until they are found anew."""
    listing, gone = _read(workspace), set(ids)
    whole = [group for group in listing.groups if gone.isdisjoint(group.article_ids)]
    if whole != listing.groups:
        _write(workspace, _Listing(groups=whole, members=listing.members))


def shown_groups(workspace: Workspace) -> list[ArticleGroup]:
    """Those that were last found, and have no answer yet."""
    return _read(workspace).groups


def answer_group(
    workspace: Workspace,
    settings: Settings,
    group_id: str,
    name: str,
    *,
    is_new: bool = False,
    editor: str | None = None,
) -> GroupAnswer:
    """Gives an editor's answer to each member that still has no label."""
    listing, classes = _read(workspace), ClassList.of(workspace, settings)
    if group_id not in listing.members:
        message = _("There is no group {id}. `newsbayes groups` lists them.")
        raise UserError(message.format(id=group_id))
    choices = classes.choices(open_card(workspace).classes)
    known = next((each for each in choices if class_key(each) == class_key(name)), None)
    if not known:
        if not is_new or not class_key(name):
            message = _("{name} is not one of {names}. To make it a new class, add --new.")
            raise UserError(message.format(name=name, names=", ".join(choices)))
        check_stays(workspace, classes, "", name)

    manifest, members = workspace.manifest(), pl.Series(listing.members[group_id])
    labels = effective_labels(workspace, manifest, classes, among=members)
    stored = tables.articles(workspace, manifest, article_id=members).select("article_id").collect()
    ids = stored.join(labels, on="article_id", how="anti")["article_id"].to_list()
    if not ids:
        raise UserError(_("Every article of the group {id} has a label.").format(id=group_id))
    if not known and classes.listed:
        add_keywords(workspace, name, [])
    zone = ZoneInfo(settings.schedule.timezone)
    save_group_answer(workspace, ids, known or name, editor or f"group-{group_id}", zone)
    listing.groups = [each for each in listing.groups if each.id != group_id]
    _write(workspace, listing)
    saved = effective_labels(workspace, workspace.manifest(), ClassList(), among=pl.Series(ids[:1]))
    return GroupAnswer(label=known or name, articles=len(ids), file_id=saved["file_id"][0])


def _read(workspace: Workspace) -> _Listing:
    with suppress(DamagedCache):
        return _Listing.model_validate_json(read_table(workspace.groups_file, ["listing"]).item())
    return _Listing()


def _write(workspace: Workspace, listing: _Listing) -> None:
    write_table(pl.DataFrame({"listing": [listing.model_dump_json()]}), workspace.groups_file)
