"""What a plan knows besides its labels: the recent crawl, the audits, and shared addresses."""

import polars as pl

from newsbayes.labels.audit import random_answers
from newsbayes.models.crawl.evidence import choose_crawl, with_audit_weights
from newsbayes.models.folds import with_links
from newsbayes.settings import Settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.columns import ARTICLES
from newsbayes.workspace.store.manifest import Manifest

_INGESTED, _TIME = pl.col("ingested_at"), ARTICLES["ingested_at"]


def with_evidence(
    workspace: Workspace,
    manifest: Manifest,
    settings: Settings,
    labels: pl.DataFrame,
    unlabelled: pl.DataFrame,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`labels` with their `link` and `audit_weight`, and the crawl: the recent `unlabelled` rows.

    Both tables come with `ingested_at`. Ages count back from the latest article and not from today,
    so that a night on which nothing arrived repeats its model.
    """
    articles = tables.articles(workspace, manifest)
    audited = random_answers(workspace, settings, manifest)["article_id"].implode()
    latest = pl.concat([labels["ingested_at"], unlabelled["ingested_at"]]).max()
    zone = settings.schedule.timezone
    days = [at.dt.convert_time_zone(zone).dt.date() for at in (pl.lit(latest, _TIME), _INGESTED)]
    age = (days[0] - days[1]).dt.total_days()
    answers = labels.filter(pl.col("article_id").is_in(audited)).select("article_id", age=age)
    labels = with_audit_weights(labels.drop("ingested_at"), answers)

    addresses = (
        tables.stored(workspace, manifest, "rows")
        .select("article_id", "url")
        .filter(pl.col("url") != "")
    )
    titles = articles.select("article_id", "title").filter(pl.col("title") != "")
    shared = pl.concat([addresses, titles], how="diagonal")
    if unlabelled.height > labels.height:  # which saves more memory than it costs time
        shared = shared.join(labels.lazy(), on="article_id", how="semi")
    hashes = (pl.when(pl.col(n).is_not_null()).then(pl.col(n).hash()) for n in ("url", "title"))
    labels = with_links(labels, shared.with_columns(hashes).collect(engine="streaming"))
    return labels, choose_crawl(unlabelled.select("article_id", "shard", age=age))
