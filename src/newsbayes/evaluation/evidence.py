"""A decision's evidence as a reader sees it: the words and phrases of the text, and a remainder.

A model also counts characters and their pairs, which tell a reader nothing. So each term's weight
is shared out evenly among the places where it occurs, and summed for each phrase.
"""

import sys

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.evaluation.judged import Judged
from newsbayes.evaluation.words import GRAMMAR, lead_words
from newsbayes.models.model import counted_as

_PHRASE_CHARS = (2, 16)
_LEAST_WEIGHT = 0.005  # what would be shown as zero


def explain_errors(judged: Judged, rows: NDArray[np.intp], *, chars: int, top: int) -> pl.DataFrame:
    """For each `row`, the `margin` of its prediction's score over its label's, and its `phrases`.

    They are up to `top` of each sign within the first `chars` characters, strongest first: the
    `phrase`, its `weight` and the `starts` at which it stands. A positive weight speaks for the
    prediction. Where the model does not know the label, the runner-up takes its place.
    """
    tokens, predicted = judged.table[rows], judged.predicted[rows]
    known = judged.true[rows] < len(judged.card.classes)
    rivals = np.where(known, judged.true[rows], judged.decisions.runner_up[rows])
    predicted, rivals = counted_as(judged.card)[np.stack([predicted, rivals])]
    margins = np.zeros(len(rows))
    terms = [pl.DataFrame(schema={"row": pl.Int64, "term": pl.String, "weight": pl.Float32})]
    folds = tokens["fold"].to_numpy()
    for fold in np.unique(folds).tolist():
        own = np.flatnonzero(folds == fold)
        model = judged.model_for(fold, rows[own])
        logits, each = model.logits(tokens[own])[0], np.arange(len(own))
        margins[own] = logits[each, predicted[own]] - logits[each, rivals[own]]
        found = model.evidence(tokens[own], predicted[own], rivals[own], top=sys.maxsize)
        terms.append(found.with_columns(row=own.astype(np.int64)[found["row"].to_numpy()]))

    longest = max((e.view.n for e in judged.card.views if e.view.unit == "char"), default=0)
    weight = pl.col("weight")
    phrases = (
        weigh_phrases(tokens, pl.concat(terms), longest)
        .with_columns(
            pl.col("starts").list.eval(pl.element().filter(pl.element() < chars)),
            size=pl.col("phrase").str.len_chars(),
        )
        .filter(pl.col("starts").list.first() + pl.col("size") <= chars)
        .filter(pl.col("size").is_between(*_PHRASE_CHARS), weight.abs() >= _LEAST_WEIGHT)
        .sort("row", weight.abs(), "phrase", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("row", weight > 0) < top)
        .group_by("row")
        .agg(phrases=pl.struct("phrase", "weight", "starts"))
    )
    explained = pl.DataFrame({"row": np.arange(len(rows)), "margin": margins})
    explained = explained.join(phrases, on="row", how="left", maintain_order="left")
    return explained.with_columns(row=rows.astype(np.int64))


def weigh_phrases(tokens: pl.DataFrame, terms: pl.DataFrame, char_ngrams: int) -> pl.DataFrame:
    """`row`, `phrase`, `starts` and `weight`, from the `row`, `term` and `weight` of `terms`.

    A phrase is a word with the single characters that follow it, such as a name that was cut up.
    """
    word, size = pl.col("word"), pl.col("word").str.len_chars().cast(pl.Int64)
    has_content = word.str.contains(r"^[\p{L}\p{N}]") & ~pl.col("tag").is_in(GRAMMAR)
    follows = has_content.shift() & (pl.col("row") == pl.col("row").shift())
    continues = (has_content & word.str.contains(r"^\p{Han}$") & follows).fill_null(False)
    words = lead_words(tokens, 2**31).with_columns(
        place=(~continues).cum_sum(), start=(size.cum_sum() - size).over("row")
    )
    letters = words.select("row", "place", letter=word.str.split("")).explode("letter")
    occurrences = [words.filter(size > char_ngrams).select("row", "place", piece="word")]
    for n in range(1, char_ngrams + 1):
        piece = pl.concat_str(pl.col("letter").shift(-offset) for offset in range(n))
        piece = pl.when(pl.col("row") == pl.col("row").shift(1 - n)).then(piece)
        occurrences += [
            letters.select("row", pl.col("place").shift(-offset), piece=piece)
            for offset in range(n)
        ]
    pieces = (
        terms.with_columns(piece=pl.col("term").str.split(" "))  # a run of words, word by word
        .with_columns(pl.col("weight") / pl.col("piece").list.len())
        .explode("piece")
        .group_by("row", "piece")
        .agg(pl.sum("weight"))
        .with_row_index("number")
    )
    weights = (
        pl.concat(occurrences)
        .join(pieces, on=["row", "piece"])
        .with_columns(pl.col("weight") / pl.len().over("number"))
        .group_by("place")
        .agg(pl.sum("weight"))
    )
    return (
        words.group_by("place")
        .agg(pl.first("row", "start"), phrase=word.str.join())
        .join(weights, on="place")
        .group_by("row", "phrase")
        .agg(pl.sum("weight"), starts=pl.col("start").sort())
        .filter(pl.col("phrase").str.contains(r"^[\p{L}\p{N}]"))
    )
