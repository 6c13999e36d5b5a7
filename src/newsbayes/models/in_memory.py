"""Train without a workspace, from texts or from tokens, to the model that a night would make."""

from collections.abc import Sequence

import polars as pl

from newsbayes.features.counts import by_class
from newsbayes.features.labels import OTHERS, label_counts, telling, with_labels
from newsbayes.features.pruning import most_terms
from newsbayes.features.sample_counts import count_sample, count_totals
from newsbayes.features.sketches import sketched
from newsbayes.features.views import View
from newsbayes.features.vocabulary import Vocabulary
from newsbayes.fingerprint import article_id
from newsbayes.formats.records.options import Limits
from newsbayes.models.crawl.evidence import choose_crawl, with_audit_weights
from newsbayes.models.encoder.weights import Encoder, sampling
from newsbayes.models.fit import Fit, fit
from newsbayes.models.folds import FOLDS, assign_folds, with_links
from newsbayes.models.recipes import FEWEST_ARTICLES, NONE, Recipe
from newsbayes.models.training import (
    Training,
    check_classes,
    in_fold_order,
    learnable,
    model_classes,
    version_of,
    version_with,
)
from newsbayes.models.unlabelled.keywords import listed_classes
from newsbayes.models.unlabelled.pool import Keywords, choose_pool, distinct_pool
from newsbayes.text.spec import TextSpec
from newsbayes.text.tokens import segment

Labels = str | Sequence[str] | None
"""An article's one label, or its several with the main one first, or none."""


def fit_texts(
    texts: Sequence[str],
    labels: Sequence[Labels],
    recipe: Recipe,
    text: TextSpec,
    *,
    keywords: Keywords | None = None,
    ids: Sequence[str] | None = None,
    titles: Sequence[str] | None = None,
    audited: Sequence[bool] | None = None,
    none: str = NONE,
    encoder: Encoder | None = None,
    workers: int = 1,
) -> Fit:
    """The fit of a workspace that holds these texts as one file. None is no label.

    `audited` marks the rows whose labels are a fresh audit's answers.
    """
    ids = list(ids or (article_id("", body) for body in texts))
    articles, rows = (
        article_tokens(texts, labels, text, ids, none),
        pl.DataFrame({"article_id": ids}, {"article_id": pl.String}),
    )
    labelled = articles.drop_nulls("label").select("article_id")
    if titles:
        labelled = with_links(labelled, rows.with_columns(title=pl.Series(titles)))
    if audited:
        labelled = with_audit_weights(labelled, rows.filter(pl.Series(audited)).with_columns(age=0))
    articles = articles.join(labelled, on="article_id", how="left", maintain_order="left")
    return fit_tokens(
        articles, recipe, text, keywords=keywords, none=none, encoder=encoder, workers=workers
    )


def article_tokens(
    texts: Sequence[str],
    labels: Sequence[Labels],
    text: TextSpec,
    ids: Sequence[str] | None = None,
    none: str = NONE,
) -> pl.DataFrame:
    """A row a distinct text: its tokens, `article_id`, labels, `chars` and `sketch`.

    Where copies disagree, the last label counts, as in a workspace. `ids` are for texts that a
    workspace would store as a title and a body.
    """
    ids = list(ids or (article_id("", body) for body in texts))
    rows = pl.DataFrame(
        {"article_id": ids, "body": list(texts)}, dict.fromkeys(("article_id", "body"), pl.String)
    )
    lists = [[own] if isinstance(own, str) else list(own or ()) for own in labels]
    rows = with_labels(rows, telling(pl.Series(lists, dtype=pl.List(pl.String)), none))
    rows = rows.sort("article_id", pl.col("label").is_not_null(), maintain_order=True)
    rows = rows.unique("article_id", keep="last", maintain_order=True)
    return sketched(segment(rows["body"], text)).hstack(rows.select("article_id", "label", OTHERS))


def fit_tokens(
    articles: pl.DataFrame,
    recipe: Recipe,
    text: TextSpec,
    *,
    keywords: Keywords | None = None,
    none: str = NONE,
    encoder: Encoder | None = None,
    workers: int = 1,
) -> Fit:
    """The fit of a table from `article_tokens`."""
    training = training_of(articles, recipe, text, keywords, none, encoder, workers)
    return fit(training, workers=workers)


def training_of(
    articles: pl.DataFrame,
    recipe: Recipe,
    text: TextSpec,
    keywords: Keywords | None = None,
    none: str = NONE,
    encoder: Encoder | None = None,
    workers: int = 1,
) -> Training:
    """What to fit, from a table from `article_tokens`. One that has a `fold` is its own sample.

    Its labelled rows may have a `link` and an `audit_weight`, and the others an `age`.
    """
    labelled = articles.drop_nulls("label").sort("article_id")
    labelled = learnable(labelled, keywords or (), FEWEST_ARTICLES, Limits().classes)
    sizes = label_counts(labelled)
    classes, keywords = tuple(sizes), listed_classes(keywords or {}, list(sizes))
    unlabelled = articles.filter(pl.col("label").is_null())
    pool, crawl = choose_pool(unlabelled.lazy(), sizes, keywords, recipe), choose_crawl(unlabelled)
    check_classes(model_classes(sizes, keywords, pool), keywords, recipe)
    sample = labelled
    if "fold" not in labelled.columns:
        sample = assign_folds(labelled, sampling(recipe, encoder)).filter("in_sample")
    sample = in_fold_order(sample, classes)
    views, limit = recipe.views(), most_terms(recipe.bounds.terms_per_view, len(classes))
    totals = None
    if sample.height < labelled.height:
        table = by_class(labelled, classes)
        totals = count_totals(table, views, text.stop_words, n_classes=len(classes), limit=limit)
    counts = count_sample(
        sample,
        views,
        text.stop_words,
        folds=FOLDS,
        n_classes=len(classes),
        limit=limit,
        totals=totals,
        parts_of_speech=recipe.options.parts_of_speech,
        workers=workers,
    )
    version = version_with(encoder, version_of(recipe, text, labelled, pool, keywords, crawl, none))
    pool, crawl = (distinct_pool(rows, labelled, recipe) for rows in (pool, crawl))
    return Training(
        version, recipe, text, sizes, counts, sample, pool, keywords, crawl, none, encoder
    )


def count_in_memory(
    table: pl.DataFrame,
    classes: Sequence[str],
    views: Sequence[View],
    stop_words: tuple[str, ...],
    terms_per_view: int,
) -> dict[View, Vocabulary]:
    """The vocabularies that a workspace would merge from these labelled tokens."""
    limit = most_terms(terms_per_view, len(classes))
    totals = count_totals(
        by_class(table, classes), views, stop_words, n_classes=len(classes), limit=limit
    )
    return {view: part.vocabulary for view, part in totals.items()}
