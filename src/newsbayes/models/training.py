"""What a model is fitted from, and the name that follows from it."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from newsbayes.errors import UserError
from newsbayes.features.views import View
from newsbayes.features.vocabulary import Vocabulary
from newsbayes.fingerprint import fingerprint
from newsbayes.i18n import _
from newsbayes.models.recipes import Recipe
from newsbayes.text.spec import TextSpec

# Raise this when the same data and settings come to give another model, so that the next night
# trains it.
METHOD_VERSION = 1


@dataclass(frozen=True)
class Training:
    """The inputs of `fit`, from a workspace or from memory."""

    version: str
    recipe: Recipe
    text: TextSpec
    classes: tuple[str, ...]
    vocabularies: Mapping[View, Vocabulary]
    """The counts of every labelled article, the sample included."""
    unseen_words: float
    """The share of a new article's words that those counts are expected to lack."""
    sample: pl.DataFrame
    """The articles to score out of fold, as `in_fold_order` gives them."""


def in_fold_order(sample: pl.DataFrame, classes: tuple[str, ...]) -> pl.DataFrame:
    """Tokens with `article_id`, `label` and `fold`, given their `class` and sorted for `fit`."""
    index = pl.col("label").cast(pl.Enum(classes)).to_physical().cast(pl.Int64)
    return sample.with_columns(index.alias("class")).sort("fold", "class", "article_id")


def version_of(recipe: Recipe, text: TextSpec, labels: pl.DataFrame) -> str:
    """The name of a model. The same articles, labels and settings give the same one."""
    inputs = fingerprint(
        METHOD_VERSION,
        labels_fingerprint(labels),
        recipe.model_dump(),
        text.token_fingerprint(),
        text.stop_words,
    )
    return f"{recipe.name}-{inputs[:10]}"


def labels_fingerprint(labels: pl.DataFrame) -> str:
    """The fingerprint of `article_id` and `label`, in the order of the ids."""
    lines = pl.concat_str("article_id", "label").str.join("\n")
    return fingerprint([piece.select(lines).item() for piece in labels.iter_slices(1_000_000)])


def check_classes(classes: tuple[str, ...]) -> None:
    """Raises UserError unless there are two classes or more."""
    if not classes:
        raise UserError(
            _(
                "No article has a label, so there is nothing to learn from.\n"
                "Give `train` labelled news (--label-column or --label-from says where the labels "
                "are), or name the classes under [classes] in newsbayes.toml."
            )
        )
    if len(classes) == 1:
        raise UserError(
            _(
                "Every labelled article is in the one class {label!r}.\n"
                "Add articles of at least one more class."
            ).format(label=classes[0])
        )
