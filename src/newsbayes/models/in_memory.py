"""Train without a workspace, from texts or from tokens, to the model that a night would make."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from newsbayes.features.counts import by_class
from newsbayes.features.pruning import Pruner, most_terms
from newsbayes.features.shard_counts import count_table
from newsbayes.features.sketches import sketch_column
from newsbayes.features.views import WORDS, View
from newsbayes.features.vocabulary import Vocabulary
from newsbayes.fingerprint import article_id, fingerprint
from newsbayes.models.fit import Fit, fit
from newsbayes.models.folds import assign_folds
from newsbayes.models.recipes import Recipe
from newsbayes.models.thresholds import target_classes
from newsbayes.models.training import Training, check_classes, in_fold_order, version_of
from newsbayes.text.class_names import class_key
from newsbayes.text.spec import TextSpec
from newsbayes.text.tokens import segment


def fit_texts(
    texts: Sequence[str],
    labels: Sequence[str | None],
    recipe: Recipe,
    text: TextSpec,
    *,
    keywords: Mapping[str, Sequence[str]] | None = None,
    workers: int = 1,
) -> Fit:
    """The fit of a workspace that holds these texts as one file. None is no label."""
    return fit_tokens(
        article_tokens(texts, labels, text), recipe, text, keywords=keywords, workers=workers
    )


def article_tokens(
    texts: Sequence[str], labels: Sequence[str | None], text: TextSpec
) -> pl.DataFrame:
    """A row a distinct text: its tokens, `article_id`, `label`, `chars` and `sketch`.

    Where copies disagree, a fixed hash chooses among their labels, as in a workspace.
    """
    ids = [article_id("", body) for body in texts]
    lots = [
        None if label is None else fingerprint(article, class_key(label))
        for article, label in zip(ids, labels, strict=True)
    ]
    columns = {"article_id": ids, "body": list(texts), "label": list(labels), "lot": lots}
    rows = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    rows = rows.sort("article_id", "lot", nulls_last=True)
    rows = rows.unique("article_id", keep="first", maintain_order=True)
    tokens = segment(rows["body"], text)
    return tokens.with_columns(
        sketch_column(tokens),
        rows["article_id"],
        rows["label"],
        chars=pl.col("text").str.len_chars(),
    )


def fit_tokens(
    articles: pl.DataFrame,
    recipe: Recipe,
    text: TextSpec,
    *,
    keywords: Mapping[str, Sequence[str]] | None = None,
    workers: int = 1,
) -> Fit:
    """The fit of a table from `article_tokens`. One that has a `fold` is its own sample."""
    labelled = articles.drop_nulls("label").sort("article_id")
    classes = tuple(labelled["label"].unique().sort())
    check_classes(classes)
    target_classes(recipe.targets, classes)
    sample = labelled
    if "fold" not in labelled.columns:
        sample = assign_folds(labelled, recipe).filter("in_sample")
    counts = _count(
        labelled, classes, recipe.views(), text.stop_words, recipe.bounds.terms_per_view
    )
    training = Training(
        version=version_of(recipe, text, labelled),
        recipe=recipe,
        text=text,
        classes=classes,
        vocabularies={view: vocabulary for view, (vocabulary, _) in counts.items()},
        unseen_words=counts[WORDS][1],
        sample=in_fold_order(sample, classes),
    )
    return fit(training, workers=workers)


def count_in_memory(
    table: pl.DataFrame,
    classes: Sequence[str],
    views: Sequence[View],
    stop_words: tuple[str, ...],
    terms_per_view: int,
) -> dict[View, Vocabulary]:
    """The vocabularies that a workspace would merge from these labelled tokens."""
    counts = _count(table, classes, views, stop_words, terms_per_view)
    return {view: vocabulary for view, (vocabulary, _) in counts.items()}


def _count(
    table: pl.DataFrame,
    classes: Sequence[str],
    views: Sequence[View],
    stop_words: tuple[str, ...],
    terms_per_view: int,
) -> dict[View, tuple[Vocabulary, float]]:
    """Each view's vocabulary, and the share of a new article's terms that it will lack."""
    table = by_class(table, classes)
    sizes = np.bincount(table["class"].to_numpy(), minlength=len(classes))
    found = {}
    for view, counts in count_table(table, views, stop_words, spell=False).items():
        pruner = Pruner(most_terms(terms_per_view, len(classes)))
        pruner.add(counts.cells)
        found[view] = Vocabulary.of(pruner.cells(), sizes, pruner.min_df), pruner.unseen_share()
    return found
