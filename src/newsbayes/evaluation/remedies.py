"""What could mend a diagnosis's errors. Settings are drawn from the suggesting articles alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from newsbayes.evaluation.causes import enough_articles, stopped_negations
from newsbayes.evaluation.diagnosis import Diagnosis, suggesting
from newsbayes.evaluation.findings import Finding
from newsbayes.models.encoder.options import SUGGESTED
from newsbayes.models.intervals import wilson
from newsbayes.models.metrics import confusion
from newsbayes.settings import Settings

_DICTIONARY_WORDS = 500
_REVIEW_ROWS = 1_000
_TANGLED = 0.1  # the share of two classes' articles that clearly go to the other one
_LONGEST_USEFUL_RUN = 2  # of words or characters; in the ablation, triples added nothing
_STRONGER = {"paper": "bayes", "bayes": "nbsvm"}


@dataclass(frozen=True)
class Remedy:
    name: str
    """Of its file, without the ending."""
    reason: Finding
    settings: dict[str, Any] = field(default_factory=dict)
    """The settings to try, as TOML tables."""
    rows: pl.DataFrame | None = None
    """The articles to review, the classes to enlarge or the dictionary's entries."""


def suggest_remedies(diagnosis: Diagnosis, settings: Settings) -> list[Remedy]:
    """The remedies that can help, for a model that was trained with `settings`."""
    remedies = [*_review(diagnosis), *_more_labels(diagnosis)]
    if diagnosis.errors.height:
        remedies += [*_negations(diagnosis, settings), *_merger(diagnosis, settings)]
        remedies += [*_recipes(diagnosis), *_encoder(diagnosis), *_dictionary(diagnosis)]
    return remedies


def _review(d: Diagnosis) -> Iterator[Remedy]:
    rows = pl.concat([d.blamed_on("doubtful_label"), d.conflicts], how="diagonal")
    rows = rows.unique("article_id", keep="first", maintain_order=True)
    if rows.height:
        kind = "review_stored" if d.judged.kind == "train" else "review_given"
        reason = Finding.of(kind, count=rows.height, listed=min(rows.height, _REVIEW_ROWS))
        yield Remedy("review", reason, rows=rows.head(_REVIEW_ROWS))


def _more_labels(d: Diagnosis) -> Iterator[Remedy]:
    if thin := d.thin_classes:
        enough = enough_articles(d.judged)
        rows = pl.DataFrame({"class": list(thin), "articles": list(thin.values())})
        sizes = [Finding.of("class_size", label=label, size=n) for label, n in thin.items()]
        reason = Finding.of("more_labels", enough=enough, classes=sizes[:10])
        yield Remedy(
            "samples-needed", reason, rows=rows.with_columns(to_add=enough - pl.col("articles"))
        )


def _negations(d: Diagnosis, settings: Settings) -> Iterator[Remedy]:
    if d.cause_counts["lost_negation"]:
        lost = stopped_negations(d.judged)
        change = {"text": {"keep_words": sorted({*lost, *settings.text.keep_words})}}
        yield Remedy("keep-words", Finding.of("keep_negations", words=lost), change)


def _merger(d: Diagnosis, settings: Settings) -> Iterator[Remedy]:
    judged, card = d.judged, d.judged.card
    rows, known = suggesting(d.articles)["row"].to_numpy(), len(card.classes)
    matrix = confusion(judged.true[rows], judged.predicted[rows], len(judged.classes))
    support, matrix = matrix.sum(axis=1)[:known], matrix[:known, :known]
    tangled = wilson(np.triu(matrix + matrix.T, 1), support[:, None] + support)[0]
    if known < 3 or tangled.max() < _TANGLED:
        return
    pair = sorted(divmod(int(tangled.argmax()), known), key=card.class_sizes.__getitem__)
    small, large = (card.classes[index] for index in pair)
    # A label is mapped once, so those that reach the small class by the map must follow it.
    followers = [old for old, new in settings.labels.map.items() if new == small]
    change = {"labels": {"map": dict.fromkeys([small, *followers], large)}}
    yield Remedy("label-map", Finding.of("merge", small=small, large=large, share=_TANGLED), change)


def _recipes(d: Diagnosis) -> Iterator[Remedy]:
    recipe = d.judged.card.recipe
    runs = {("paper", "ngrams"): recipe.paper.ngrams}
    if recipe.name != "paper":
        runs = {("bayes", key): value for key, value in recipe.bayes}
    for (table, key), n in runs.items():
        if n < _LONGEST_USEFUL_RUN:
            reason = Finding.of("character_pairs" if key == "char_ngrams" else "word_pairs")
            yield Remedy("ngrams", reason, {table: {key: _LONGEST_USEFUL_RUN}})
            break
    # With so few labels that the pool is heard, an SVM has too little to learn from.
    if (stronger := _STRONGER.get(recipe.name)) and not d.judged.card.pool:
        reason = Finding.of("stronger_recipe", stronger=stronger, recipe=recipe.name)
        yield Remedy("recipe", reason, {"recipe": stronger})


def _encoder(d: Diagnosis) -> Iterator[Remedy]:
    if not d.judged.card.encoder:
        yield Remedy("encoder", Finding.of("encoder"), {"encoder": {"model": SUGGESTED}})


def _dictionary(d: Diagnosis) -> Iterator[Remedy]:
    own = d.judged.card.text.dictionary
    found = d.cut_words.unique("word", keep="first", maintain_order=True)
    found = found.filter(~pl.col("word").is_in([e.word for e in own])).head(_DICTIONARY_WORDS)
    if found.height and d.cause_counts["cut_word"]:
        reason = Finding.of(
            "dictionary",
            words=found.height,
            examples=found["pieces"].head(8).to_list(),
            count=d.cause_counts["cut_word"],
            errors=d.errors.height,
        )
        entries = [(word, None, "nz") for word in found["word"]]
        schema = {"word": pl.String, "frequency": pl.Int64, "tag": pl.String}
        rows = [*entries, *((e.word, e.frequency, e.tag) for e in own)]
        yield Remedy("dictionary", reason, rows=pl.DataFrame(rows, schema, orient="row"))
