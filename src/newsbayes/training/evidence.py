"""What a plan knows besides its labels: the recent crawl, the audits, and shared addresses."""

import polars as pl

from newsbayes.labels.audit import random_answers
from newsbayes.models.crawl.evidence import choose_crawl, with_audit_weights
from newsbayes.models.folds import with_links
from newsbayes.settings import Settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest


def with_evidence(
    workspace: Workspace,
    manifest: Manifest,
    settings: Settings,
    labels: pl.DataFrame,
    unlabelled: pl.DataFrame,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`labels` with their `link` and `audit_weight`, and the crawl: the recent `unlabelled` rows.

    Ages count back from the latest article and not from today, so that a night on which nothing
    arrived repeats its model.
    """
    articles = tables.articles(workspace, manifest)
    in_use = pl.concat([labels["article_id"], unlabelled["article_id"]])
    day = pl.col("ingested_at").dt.convert_time_zone(settings.schedule.timezone).dt.date()
    ages = (
        articles.join(in_use.to_frame().lazy(), on="article_id", how="semi")
        .select("article_id", age=(day.max() - day).dt.total_days())
        .collect()
    )
    audited = random_answers(workspace, settings, manifest)["article_id"].implode()
    labels = with_audit_weights(labels, ages.filter(pl.col("article_id").is_in(audited)))

    addresses = tables.stored(workspace, manifest, "rows").select("article_id", "url").drop_nulls()
    titles = articles.select("article_id", "title").filter(pl.col("title") != "")
    shared = pl.concat([addresses, titles], how="diagonal")
    shared = shared.join(labels.lazy(), on="article_id", how="semi")
    labels = with_links(labels, shared.collect(engine="streaming"))
    return labels, choose_crawl(unlabelled.join(ages, on="article_id"))
