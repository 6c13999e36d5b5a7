"""What a model is fitted from, and the name that follows from it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.errors import UserError
from newsbayes.features.labels import (
    OTHERS,
    has_several,
    joined,
    keeping,
    label_counts,
    members,
    with_classes,
)
from newsbayes.features.sample_counts import ViewCounts
from newsbayes.features.views import View
from newsbayes.fingerprint import fingerprint
from newsbayes.i18n import _
from newsbayes.models.encoder.weights import Encoder
from newsbayes.models.recipes import Recipe
from newsbayes.models.thresholds import class_targets
from newsbayes.models.unlabelled.pool import Keywords, from_the_crawl
from newsbayes.text.class_names import MOST_LABELS, children_of, class_key
from newsbayes.text.spec import TextSpec

# Raise this when the same data and settings come to give another model, so that the next night
# trains it.
METHOD_VERSION = 2


@dataclass(frozen=True)
class Training:
    """The inputs of `fit`, from a workspace or from memory."""

    version: str
    recipe: Recipe
    text: TextSpec
    class_sizes: Mapping[str, int]
    """The articles of each class that has labels, in the order of the names."""
    counts: Mapping[View, ViewCounts]
    """Of every labelled article, the sample included."""
    sample: pl.DataFrame
    """The articles to score out of fold, as `in_fold_order` gives them."""
    pool: pl.DataFrame
    """The tokens of the unlabelled articles to learn from, if any, in the order of their ids."""
    keywords: Keywords
    crawl: pl.DataFrame
    """The tokens of recent unlabelled articles, if any, to hold the thresholds against."""
    none: str
    """The name of "none of these"."""
    encoder: Encoder | None = None

    @cached_property
    def none_index(self) -> int | None:
        """Its place in `all_classes`, where it is one of them."""
        keys = [class_key(name) for name in self.all_classes]
        return keys.index(class_key(self.none)) if class_key(self.none) in keys else None

    @cached_property
    def all_classes(self) -> tuple[str, ...]:
        """Those that the counts and the pool know."""
        pooled = self.pool_keywords if self.pool.height else ()
        return tuple(sorted({*self.classes, *pooled}))

    @cached_property
    def model_classes(self) -> tuple[str, ...]:
        """`all_classes`, and after them the children that only their parent's division knows."""
        children = (name for names in self.divisions.values() for name in names)
        return tuple(dict.fromkeys((*self.all_classes, *children)))

    @cached_property
    def pool_keywords(self) -> Keywords:
        return from_the_crawl(self.keywords, self.class_sizes)

    @cached_property
    def divisions(self) -> dict[str, list[str]]:
        """The children of each parent that has labels of its own."""
        children = children_of(sorted({*self.classes, *self.keywords}))
        return {parent: names for parent, names in children.items() if parent in self.class_sizes}

    @property
    def classes(self) -> tuple[str, ...]:
        """Those that have labels."""
        return tuple(self.class_sizes)

    @cached_property
    def members(self) -> NDArray[np.bool_]:
        """(n_articles, n_classes) All of the sample's labels, among `model_classes`."""
        return members(self.sample, self.model_classes)

    @cached_property
    def true(self) -> NDArray[np.int64]:
        """The sample's main labels, as places in `all_classes`."""
        return with_classes(self.sample.select("label"), self.all_classes)["class"].to_numpy()


def model_classes(
    class_sizes: Mapping[str, int], keywords: Keywords, pool: pl.DataFrame
) -> tuple[str, ...]:
    """The labelled classes, and the listed ones that a pool or a parent's articles can teach."""
    waiting = () if pool.height else from_the_crawl(keywords, class_sizes)
    return tuple(sorted({*class_sizes, *(name for name in keywords if name not in waiting)}))


def learnable(
    labels: pl.DataFrame, listed: Collection[str], fewest: int, most_classes: int
) -> pl.DataFrame:
    """The labels, less those besides an article's first that would make no good class.

    One that is never first and is not `listed` must have `fewest` articles, and a place within
    `most_classes`. The commonest go first.
    """
    if not has_several(labels):
        return labels
    others = pl.col(OTHERS)
    labels = labels.with_columns(pl.when(others.list.len() < MOST_LABELS).then(others))
    sizes, keys = label_counts(labels), set(map(class_key, listed))
    kept = {*labels["label"].drop_nulls(), *(name for name in sizes if class_key(name) in keys)}
    rest = [name for name in sizes if name not in kept and sizes[name] >= fewest]
    room = max(most_classes - len(keys | set(map(class_key, kept))), 0)
    return keeping(labels, [*kept, *sorted(rest, key=lambda name: -sizes[name])[:room]])


def in_fold_order(sample: pl.DataFrame, classes: tuple[str, ...]) -> pl.DataFrame:
    """Tokens with `article_id`, `label` and `fold`, given their `class` and sorted for `fit`."""
    return with_classes(sample, classes).sort("fold", "class", "article_id")


def is_fair(rows: pl.DataFrame) -> NDArray[np.bool_]:
    """Which labelled rows are a fair sample: all but those that `is_hard` marks, if it is there."""
    return ~rows["is_hard"].to_numpy() if "is_hard" in rows else np.ones(rows.height, np.bool_)


def audit_weights(rows: pl.DataFrame) -> NDArray[np.float64]:
    """The `audit_weight` of labelled rows, if it is there. It is 0 for all but audits' answers."""
    return rows["audit_weight"].to_numpy() if "audit_weight" in rows else np.zeros(rows.height)


def version_of(
    recipe: Recipe,
    text: TextSpec,
    labels: pl.DataFrame,
    pool: pl.DataFrame,
    keywords: Keywords,
    crawl: pl.DataFrame,
    none: str,
) -> str:
    """The name of a model. The same articles, labels and settings give the same one."""
    listed = {name: sorted(words) for name, words in keywords.items()}
    pooled = [pool["article_id"].str.join().item(), listed] if pool.height else []
    # Earlier releases made another model of names with two levels.
    has_levels = children_of([*label_counts(labels), *keywords])
    weights, links = audit_weights(labels), []
    answers = [labels["article_id"].filter(weights > 0).to_list(), weights[weights > 0].tolist()]
    crawled = [crawl["article_id"].str.join().item(), answers, class_key(none)]
    if "link" in labels and labels["link"].count():
        links = [
            labels.drop_nulls("link").select(pl.concat_str("article_id", "link").str.join()).item()
        ]
    inputs = fingerprint(
        METHOD_VERSION,
        labels_fingerprint(labels),
        recipe.model_dump(),
        text.token_fingerprint(),
        text.stop_words,
        *pooled,
        *(["scored with recall targets"] if recipe.targets.recall else []),
        *(crawled if crawl.height or weights.any() else []),
        *links,
        *([listed] if has_levels else []),
    )
    return f"{recipe.name}-{inputs[:10]}"


def version_with(encoder: Encoder | None, version: str) -> str:
    """The name of that model when it has this encoder."""
    if not encoder:
        return version
    return f"{version.partition('-')[0]}-{fingerprint(version, encoder.spec.model_dump())[:10]}"


def labels_fingerprint(labels: pl.DataFrame) -> str:
    """The fingerprint of `article_id` and its labels, in the order of the ids."""
    labels = joined(labels)
    lines = pl.concat_str("article_id", "label").str.join("\n")
    return fingerprint([piece.select(lines).item() for piece in labels.iter_slices(1_000_000)])


def check_classes(classes: Sequence[str], keywords: Keywords, recipe: Recipe) -> None:
    """Raises UserError unless a model of these classes can be trained."""
    if len(classes) > 1:
        class_targets(recipe.targets.precision | recipe.targets.recall, classes)
        return
    if len(keywords) > 1 and not recipe.method.uses_pool:
        message = _(
            "The {recipe} recipe cannot learn from the names of classes.\n"
            "Give `train` labelled news, or use the bayes recipe."
        )
    elif len(keywords) > 1:
        message = _(
            "The classes are named, but there is no unlabelled news to learn them from.\n"
            "Put a crawl in the inbox, or give it to `train`."
        )
    elif classes and not keywords:
        message = _(
            "Every labelled article is in the one class {label!r}.\n"
            "Add articles of at least one more class."
        )
    elif keywords:
        message = _("Only one class is named.\nList at least two under [classes].")
    else:
        message = _(
            "No article has a label, so there is nothing to learn from.\n"
            "Give `train` labelled news (--label-column or --label-from says where the labels "
            "are), or name the classes under [classes] in newsbayes.toml."
        )
    raise UserError(message.format(recipe=recipe.name, label="".join(classes)))
