"""Choose the stored articles whose labels would teach the live model most."""

import polars as pl

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels, unlabelled
from newsbayes.models.unlabelled.keywords import listed_classes
from newsbayes.models.unlabelled.pool import distinct_pool
from newsbayes.models.unlabelled.selection import CANDIDATES, choose_articles, words_to_confirm
from newsbayes.settings import Settings
from newsbayes.workspace.cache.segment import with_sketches, with_tokens
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import open_model
from newsbayes.workspace.store import tables


def choose_for_learning(
    workspace: Workspace, settings: Settings, count: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The articles to label (`article_id`, `chosen`), and words to confirm (`class`, `word`)."""
    model, manifest = open_model(workspace), workspace.manifest()
    cache = TokenCache.of(workspace, model.card.text)
    articles = tables.article_shards(workspace, manifest)
    labels = effective_labels(workspace, manifest, ClassList.of(workspace, settings))
    rows = unlabelled(workspace, manifest, articles, labels).collect()
    rows = rows.bottom_k(max(CANDIDATES, count), by="article_id").sort("article_id")
    labelled = articles.join(labels, on="article_id", how="semi")
    rows = distinct_pool(
        with_sketches(cache, rows), with_sketches(cache, labelled), model.card.recipe
    )
    if rows.is_empty():
        raise UserError(
            _(
                "There is no unlabelled article to choose from.\n"
                "Put a crawl in the inbox, and run `newsbayes score`."
            )
        )
    candidates = with_tokens(cache, rows.drop("sketch"))
    keywords = listed_classes(settings.classes, model.classes, settings.labels.map)
    return choose_articles(model, candidates, count), words_to_confirm(model, candidates, keywords)
