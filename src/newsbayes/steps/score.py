"""Score the stored articles that wait. What waits follows from the data, not from the calendar."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import polars as pl

from newsbayes.evaluation.drift import Observed, observe
from newsbayes.models.model import Model
from newsbayes.store import tables
from newsbayes.store.labels import effective_labels
from newsbayes.store.predictions import predictions, write_predictions
from newsbayes.store.token_cache import TokenCache
from newsbayes.store.workspace import Shard, Workspace


@dataclass(frozen=True)
class Waiting:
    shard: Shard
    ids: pl.DataFrame  # article_id


def waiting_articles(workspace: Workspace, label_map: Mapping[str, str]) -> list[Waiting]:
    """Those with neither a label nor a prediction, shard by shard."""
    manifest = workspace.manifest()
    unscored = tables.article_shards(workspace, manifest).join(
        predictions(workspace).select("article_id").collect(), on="article_id", how="anti"
    )
    labelled = effective_labels(workspace, manifest, label_map)
    by_shard = unscored.join(labelled, on="article_id", how="anti").partition_by(
        "shard", as_dict=True
    )
    return [
        Waiting(shard, by_shard[shard.name,].select("article_id"))
        for shard in manifest.articles
        if (shard.name,) in by_shard
    ]


def score(item: Waiting, workspace: Workspace, version: str, day: date) -> Observed:
    """Writes one file of predictions. Run again, as by a retry, it writes the same file."""
    model = Model.load(workspace.models / version)
    cache, shard = TokenCache.of(workspace, model.card.text), item.shard.name
    if not cache.file(shard).exists():
        cache.fill(shard)
    articles = tables.read(workspace.part("articles", shard), ["title", "url"])
    is_waiting = pl.col("article_id").is_in(item.ids["article_id"].implode())
    tokens = cache.read(shard).hstack(articles).filter(is_waiting)
    decisions = model.classify(tokens)
    write_predictions(workspace, day, tokens.hstack(model.table(decisions)))
    return observe(model, tokens, decisions)


def added_from_inbox(workspace: Workspace, day: date, timezone: str) -> int:
    """By any run of that day: the night's training may have been first to read the inbox."""
    entries = tables.ledger(workspace, workspace.manifest()).filter(
        pl.col("file").str.starts_with(f"{tables.stored_name(workspace.inbox)}/"),
        pl.col("ingested_at").dt.convert_time_zone(timezone).dt.date() == day,
    )
    return int(entries.select(pl.col("added").sum()).collect().item())
