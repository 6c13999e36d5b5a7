"""What a reader of the error report should know, as facts. `reports` words them."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from newsbayes.evaluation.causes import enough_articles
from newsbayes.evaluation.diagnosis import Diagnosis
from newsbayes.evaluation.outlook import next_hundred
from newsbayes.evaluation.scores import SMALL_SUPPORT
from newsbayes.evaluation.targets import Outcome
from newsbayes.models.card import ModelCard
from newsbayes.models.intervals import Estimate
from newsbayes.text.class_names import children_of

_LEADING = 3
_NAMED = 5
_ALARM = 2.0  # outranks any share of the errors
_TOO_MUCH_REVIEW = 0.5
_WORTH_LABELLING, _NEGLIGIBLE = 0.01, 0.0005  # gains in accuracy


@dataclass(frozen=True)
class Finding:
    """One fact. Its `kind` names the sentence, and its `values` fill it."""

    kind: str
    values: dict[str, Any]

    @classmethod
    def of(cls, kind: str, **values: object) -> Self:
        return cls(kind, values)


Ranked = Iterator[tuple[float, Finding]]


def leading_findings(diagnosis: Diagnosis) -> list[Finding]:
    """Three findings: alarms first, and then what touches the largest share of the errors."""
    alarms = [*_alarms(diagnosis), *_thin_draws(diagnosis.judged.card)]
    found = [*((_ALARM, alarm) for alarm in alarms), *_errors(diagnosis), *_always(diagnosis)]
    return [finding for _, finding in sorted(found, key=lambda entry: -entry[0])[:_LEADING]]


def findings_without_scores(card: ModelCard) -> list[Finding]:
    """The leading findings of a model that has no fair sample of labels to be scored on."""
    first = Finding.of("only_hard_labels" if any(card.class_sizes) else "no_labels")
    return [first, *_thin_draws(card), Finding.of("first_labels")]


def outlook(card: ModelCard) -> Finding | None:
    """What a hundred more labels should bring, in points of accuracy."""
    if (gain := next_hundred(card)) is None:
        return None
    if gain.value < _NEGLIGIBLE:
        return Finding.of("labels_add_little")
    return Finding("next_hundred", {name: 100 * share for name, share in asdict(gain).items()})


def target_finding(outcome: Outcome) -> Finding:
    state = "unreachable" if not outcome.reachable else "missed" if outcome.is_missed else "met"
    if outcome.measure != "recall" and not outcome.articles and outcome.reachable:
        state = "unused"
    if outcome.measure == "accuracy" and outcome.threshold is None:
        state = "uncalibrated"
    return Finding(f"{outcome.measure}_{state}", vars(outcome))


def answers(diagnosis: Diagnosis) -> dict[str, list[Finding]]:
    """The answers to the five questions that one asks of a confusion matrix with errors."""
    return {
        "pair": [_most_confused(diagnosis)],
        "lost": _lost_classes(diagnosis)[:_NAMED] or [_largest_loss(diagnosis)],
        "small": [_small_classes(diagnosis)],
        "wording": [_wording(diagnosis)],
        "blame": list(_model_or_labels(diagnosis)),
    }


def _alarms(d: Diagnosis) -> Iterator[Finding]:
    ours = d.scorecard.accuracy.value
    recalls = [rule for rule in d.judged.thresholds if rule.measure == "recall"]
    unclaimed = d.judged.judgement.credited(d.judged.without(recalls).predicted)
    plain = (unclaimed == d.judged.true).mean()
    name = max(d.baselines, key=lambda name: d.baselines[name].accuracy.value, default=None)
    if name and (theirs := d.baselines[name].accuracy.value) >= ours:
        kind = "beaten_by_recall_targets" if round(plain, 3) > round(ours, 3) else "beaten"
        yield Finding.of(kind, baseline=name, ours=ours, theirs=theirs, plain=plain)
    if d.review_share > _TOO_MUCH_REVIEW:
        yield Finding.of("much_review", share=d.review_share)
    parents = children_of(d.judged.card.classes)
    if unknown := [c for c in d.judged.classes[len(d.judged.card.classes) :] if c not in parents]:
        yield Finding.of("unknown_labels", labels=list(unknown[:_NAMED]))
    for outcome in d.targets:
        if _is_alarming(outcome):
            yield target_finding(outcome)
    if d.without_copies and ours > d.without_copies.accuracy.high:
        yield Finding.of("flattered", accuracy=d.without_copies.accuracy.value)


def _is_alarming(outcome: Outcome) -> bool:
    if outcome.label:
        return outcome.is_missed or not outcome.reachable
    return bool(outcome.reachable and outcome.articles and outcome.is_missed)


def _thin_draws(card: ModelCard) -> Iterator[Finding]:
    if labels := [entry.label for entry in card.drawn if entry.found_too_little]:
        yield Finding.of("found_too_little", labels=labels[: 2 * _NAMED])


def _errors(d: Diagnosis) -> Ranked:
    if not (errors := d.errors.height):
        yield 1, Finding.of("all_right", articles=d.scores.articles, accuracy=d.scorecard.accuracy)
        return
    for lost in _lost_classes(d)[:1]:
        yield 2 * lost.values["errors"] / errors, lost
    yield d.pairs["errors"][0] / errors, _most_confused(d)
    for cause, count in d.cause_counts.items():
        if count and cause != "unexplained":
            thin = list(d.thin_classes)[:_NAMED]
            # A known cause has a remedy, which makes it worth more than its share.
            yield 2 * count / errors, Finding.of(cause, count=count, errors=errors, labels=thin)
    if conflicts := d.conflicts.height:
        yield conflicts / errors / 2, Finding.of("conflicts", count=conflicts)


def _always(d: Diagnosis) -> Ranked:
    kept = [outcome for outcome in d.targets if outcome.reachable and not outcome.is_missed]
    for outcome in d.targets:
        if not (outcome.label or _is_alarming(outcome)) and d.review_share <= _TOO_MUCH_REVIEW:
            yield max(d.review_share, 0.05 if outcome in kept else 0.3), target_finding(outcome)
    if of_classes := [outcome for outcome in kept if outcome.label]:
        yield 0.5, target_finding(max(of_classes, key=lambda o: o.cost_before - o.cost_after))
    gain = outlook(d.judged.card)
    if gain and gain.values.get("value", 0) >= 100 * _WORTH_LABELLING:
        yield 0.6, gain
    classes = d.scorecard.weakest_first()
    if d.errors.height:
        weakest = min(classes, key=lambda line: line.support < SMALL_SUPPORT)
        kind = "weakest" if weakest is classes[0] else "weakest_of_the_large"
        yield 0.06, Finding(kind, vars(weakest))
    else:
        yield 0, Finding("least_known", vars(min(classes, key=lambda line: line.support)))


def _most_confused(d: Diagnosis) -> Finding:
    matrix, classes = d.matrix, d.judged.classes
    first, second = divmod(int(np.triu(matrix + matrix.T, 1).argmax()), len(classes))
    if matrix[first, second] < matrix[second, first]:
        first, second = second, first
    there, back = int(matrix[first, second]), int(matrix[second, first])
    return Finding.of(
        "most_confused" if len(classes) > 2 else "two_classes",
        first=classes[first],
        second=classes[second],
        there=there,
        back=back,
        share=(there + back) / d.errors.height,
    )


def _losses(d: Diagnosis) -> pl.DataFrame:
    return d.pairs.with_columns(share=pl.col("errors") / pl.col("support"))


def _lost_classes(d: Diagnosis) -> list[Finding]:
    """The classes of which more than half goes to one other class."""
    return [Finding("lost", row) for row in _losses(d).filter(pl.col("share") > 0.5).to_dicts()]


def _largest_loss(d: Diagnosis) -> Finding:
    losses = _losses(d).sort("share", descending=True, maintain_order=True)
    return Finding("none_lost", losses.row(0, named=True))


def _small_classes(d: Diagnosis) -> Finding:
    judged, enough = d.judged, enough_articles(d.judged)
    small = np.flatnonzero(np.array(judged.card.class_sizes) < enough)
    is_small, right = np.isin(judged.true, small), judged.true == judged.predicted
    if not is_small.any():
        return Finding.of("none_small", enough=enough)
    ours, others = Estimate.of_mask(right[is_small]), Estimate.of_mask(right[~is_small])
    kind = "small_keep_up"
    if others.is_above(ours):
        kind = "small_ignored" if ours.value < others.value / 2 else "small_behind"
    return Finding.of(kind, enough=enough, count=len(small), ours=ours.value, others=others.value)


def _wording(d: Diagnosis) -> Finding:
    words = [
        Finding.of("error_word", word=word[:20], errors=errors, articles=articles)
        for word, errors, articles in d.error_words.head(2 * _NAMED)
        .select("word", "errors", "articles")
        .iter_rows()
    ]
    return Finding.of(
        "wording" if words else "no_wording", words=words, usual=1 - d.scores.accuracy
    )


def _model_or_labels(d: Diagnosis) -> Iterator[Finding]:
    errors, doubtful = d.errors.height, d.cause_counts["doubtful_label"]
    kind = "labels_at_fault" if 2 * doubtful > errors else "model_at_fault"
    yield Finding.of(kind, count=doubtful, errors=errors)
    if len(d.judged.card.classes) > 2:
        rows = d.errors["row"].to_numpy()
        is_second = d.judged.decisions.runner_up[rows] == d.judged.true[rows]
        yield Finding.of("second_choice", share=float(is_second.mean()))
