"""The five questions to ask of a confusion matrix, answered in plain text."""

import numpy as np
import polars as pl

from newsbayes.evaluation.causes import DOUBTFUL, enough_articles
from newsbayes.evaluation.diagnosis import Diagnosis
from newsbayes.models.intervals import Estimate

_NO_ERRORS = "There are no errors."
_NAMED = 5


def answers(diagnosis: Diagnosis) -> dict[str, str]:
    questions = {
        "Which two classes are confused most?": most_confused,
        "Is a class nearly always taken for another?": _swallowed,
        "Are the small classes ignored?": _small_classes,
        "Do errors gather around similar wording?": _wording,
        "Is it the model or the labels?": _model_or_labels,
    }
    has_errors = diagnosis.errors.height > 0
    return {text: ask(diagnosis) if has_errors else _NO_ERRORS for text, ask in questions.items()}


def most_confused(diagnosis: Diagnosis) -> str:
    matrix, classes = diagnosis.matrix, diagnosis.judged.classes
    first, second = divmod(int(np.triu(matrix + matrix.T, 1).argmax()), len(classes))
    if matrix[first, second] < matrix[second, first]:
        first, second = second, first
    there, back = matrix[first, second], matrix[second, first]
    split = f"{there:,} of {classes[first]} taken for {classes[second]}, and {back:,} the other way"
    if len(classes) == 2:
        return f"The errors are {split}."
    return (
        f"{classes[first]} and {classes[second]} are confused most, with "
        f"{(there + back) / diagnosis.errors.height:.0%} of all errors: {split}."
    )


def swallowed_pairs(diagnosis: Diagnosis) -> pl.DataFrame:
    """Where more than half of a class goes to one other class."""
    return diagnosis.pairs.filter(2 * pl.col("errors") > pl.col("support"))


def describe_pair(label: str, predicted: str, errors: int, support: int) -> str:
    return f"{errors:,} of {support:,} {label} ({errors / support:.0%}) taken for {predicted}"


def _swallowed(diagnosis: Diagnosis) -> str:
    if (pairs := swallowed_pairs(diagnosis)).height:
        return f"Yes: {'; '.join(describe_pair(*row) for row in pairs.head(_NAMED).iter_rows())}."
    shares = diagnosis.pairs.select(pl.col("errors") / pl.col("support")).to_series()
    worst = diagnosis.pairs.row(int(shares.to_numpy().argmax()))
    return f"No. The largest share is {describe_pair(*worst)}."


def _small_classes(diagnosis: Diagnosis) -> str:
    judged, enough = diagnosis.judged, enough_articles(diagnosis.judged)
    small = np.flatnonzero(np.array(judged.card.class_sizes) < enough)
    is_small, right = np.isin(judged.true, small), judged.true == judged.predicted
    if not is_small.any():
        return f"No. Every class here has at least {enough:,} training articles, half the mean."
    ours, others = Estimate.of_mask(right[is_small]), Estimate.of_mask(right[~is_small])
    verdict = "They fall behind" if others.is_above(ours) else "Not clearly"
    if others.is_above(ours) and ours.value < others.value / 2:
        verdict = "Yes"
    return (
        f"{verdict}. Classes with under {enough:,} training articles ({len(small)} of "
        f"{len(judged.card.classes)}) have a recall of {ours.value:.3f}, and the others "
        f"{others.value:.3f}."
    )


def _wording(diagnosis: Diagnosis) -> str:
    found = diagnosis.wording.head(2 * _NAMED).select("word", "errors", "articles")
    if not found.height:
        return "No. No opening word goes with errors beyond chance."
    words = ", ".join(f"{word[:20]} ({k:,} of {n:,})" for word, k, n in found.iter_rows())
    usual = 1 - diagnosis.scores.accuracy
    return f"Yes. Against {usual:.0%} overall, articles err often when they open with: {words}."


def _model_or_labels(diagnosis: Diagnosis) -> str:
    errors, doubtful = diagnosis.errors.height, diagnosis.cause_counts[DOUBTFUL.key]
    verdict = "Mostly the labels" if 2 * doubtful > errors else "Mostly the model"
    text = f"{verdict}, it seems: {doubtful:,} of {errors:,} errors have a doubtful label."
    if len(diagnosis.judged.card.classes) > 2:
        text += (
            f" In {diagnosis.runner_up_is_right().value:.0%} of all errors the label was the "
            "model's second choice; a high share means that classes overlap."
        )
    return text
