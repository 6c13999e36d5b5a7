"""Finding a stored article by any of its names, with all that is known of it."""

import re

import polars as pl

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.labels.classes import ClassList
from newsbayes.labels.stories import covering_labels
from newsbayes.results.explain import StoredArticle
from newsbayes.scoring.feed import with_final_label
from newsbayes.settings import Settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import all_predictions
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.store.rows import rows

_SURELY_A_NAME = re.compile(r"https?://\S+|[0-9a-f]{32}")


def find_article(workspace: Workspace, settings: Settings, name: str) -> StoredArticle | None:
    """The latest article with this id, source's id or URL, or None if the name may be a text."""
    manifest, name = workspace.manifest(), tables.stored_name(name).strip()
    if ids := _named(workspace, manifest, name):
        return _describe(workspace, manifest, ClassList.of(workspace, settings), *reversed(ids))
    if _SURELY_A_NAME.fullmatch(name):
        raise UserError(
            _(
                "No stored article has the id or URL {name}.\n"
                "Ingest its file first, or give the article's text."
            ).format(name=name)
        )
    return None


def _named(workspace: Workspace, manifest: Manifest, name: str) -> list[str]:
    """The ids of the articles, in the order of their latest delivery."""
    wanted = dict.fromkeys(("article_id", "source_id", "url"), pl.Series([name]))
    places = tables.articles(workspace, manifest, **wanted), rows(workspace, manifest, **wanted)
    found = pl.concat(table.select("article_id") for table in places)
    return found.unique(keep="last", maintain_order=True).collect()["article_id"].to_list()


def _describe(
    workspace: Workspace,
    manifest: Manifest,
    classes: ClassList,
    article: str,
    *others: str,
) -> StoredArticle:
    one = pl.Series([article])
    made = all_predictions(workspace, one).collect()
    final = with_final_label(
        tables.articles(workspace, manifest, article_id=one),
        covering_labels(workspace, manifest, classes, among=one),
        made.lazy().select("article_id", "predicted", "classes").tail(1),
        classes,
    )
    delivered = rows(workspace, manifest, article_id=one)
    labels = tables.labels(workspace, manifest, article_id=one).drop_nulls("label")
    labels = labels.with_columns(withdrawn=pl.col("file_id").is_in(manifest.withdrawn))
    return StoredArticle.model_validate(
        {
            **final.collect().row(0, named=True),
            "rows": delivered.rename({"source": "source_name"}).collect().to_dicts(),
            "labels": labels.sort("sequence", "position").collect().to_dicts(),
            "predictions": made.to_dicts(),
            "other_articles": others,
        }
    )
