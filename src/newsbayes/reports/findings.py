"""What a reader of the error report should know first."""

from collections.abc import Iterator, Mapping

from newsbayes.evaluation import causes
from newsbayes.evaluation.diagnosis import Diagnosis
from newsbayes.evaluation.scorecard import SMALL_SUPPORT, Scorecard
from newsbayes.evaluation.targets import Outcome
from newsbayes.reports.questions import describe_pair, most_confused, swallowed_pairs

_ALARM = 2.0  # outranks any share of the errors
_ADVICE = {
    causes.SHORT: "are texts too short to judge. Give the model more of each article.",
    causes.DOUBTFUL: "have a doubtful label. Review those labels.",
    causes.THIN: "are in thinly covered classes ({thin}). Label more articles of those.",
    causes.CUT: "hold a domain word that is cut apart. Try the suggested dictionary.",
    causes.NEGATION: "turn on a negation that is a stop word. Try keeping negations.",
}


def top_findings(diagnosis: Diagnosis, baselines: Mapping[str, Scorecard]) -> tuple[str, ...]:
    """Three: broken promises first, and then what touches the largest share of the errors."""
    found = [*_alarms(diagnosis, baselines), *_errors(diagnosis), *_always(diagnosis)]
    return tuple(text for _, text in sorted(found, key=lambda entry: -entry[0])[:3])


def describe_outcome(outcome: Outcome) -> str:
    name = f"The target of {outcome.target:g} for the {outcome.name}"
    cost = f"{outcome.cost_measure} goes from {outcome.cost_before:.3f} to {outcome.cost_after:.3f}"
    if not outcome.reachable:
        effect = {
            "accuracy": f"so a confidence under {outcome.threshold} goes to review",
            "precision": "so all that is predicted as this class goes to review",
            "recall": "so it has no effect",
        }[outcome.measure]
        return f"{name} could not be reached on the training data, {effect}; {cost}."
    verdict = "is missed, at" if outcome.is_missed else "gives"
    return f"{name} {verdict} {outcome.achieved}; {cost}."


def _alarms(d: Diagnosis, baselines: Mapping[str, Scorecard]) -> Iterator[tuple[float, str]]:
    ours = d.scorecard
    plain = (d.judged.decisions.probabilities.argmax(axis=1) == d.judged.true).mean()
    for name, theirs in baselines.items():
        if theirs.accuracy.value >= ours.accuracy.value:
            scores = f"{ours.accuracy.value:.3f} against {theirs.accuracy.value:.3f}"
            if round(plain, 3) > round(ours.accuracy.value, 3):
                scores += f". Without its recall targets it would have {plain:.3f}"
            yield _ALARM, f"The model is no more accurate than the {name}: {scores}."
    if unknown := d.judged.classes[len(d.judged.card.classes) :]:
        names = ", ".join(unknown[:5])
        yield _ALARM, f"The model does not know these labels, so it gets them all wrong: {names}."
    for outcome in d.targets:
        if outcome.label and (outcome.is_missed or not outcome.reachable):
            yield _ALARM, describe_outcome(outcome)
    if (fresh := d.without_copies()) and ours.accuracy.value > fresh.accuracy.high:
        without = f"without them it is {fresh.accuracy.value:.3f}"
        yield _ALARM, f"Copies of training articles flatter the accuracy: {without}."


def _errors(d: Diagnosis) -> Iterator[tuple[float, str]]:
    if not (errors := d.errors.height):
        yield 1, f"All {d.scores.articles:,} articles are right: accuracy {d.scorecard.accuracy}."
        return
    for row in swallowed_pairs(d).head(1).iter_rows():
        yield 2 * row[2] / errors, f"A class is mostly lost: {describe_pair(*row)}."
    yield d.pairs["errors"][0] / errors, most_confused(d)
    for cause, advice in _ADVICE.items():
        if count := d.cause_counts[cause.key]:
            advice = advice.format(thin=", ".join(list(d.thin_classes)[:5]))
            # A known cause has a remedy, which makes it worth more than its share.
            yield 2 * count / errors, f"{count:,} of {errors:,} errors {advice}"
    if conflicts := d.conflicts.height:
        yield conflicts / errors / 2, f"{conflicts:,} articles have a copy with another label."


def _always(d: Diagnosis) -> Iterator[tuple[float, str]]:
    kept = [outcome for outcome in d.targets if outcome.reachable and not outcome.is_missed]
    for outcome in d.targets:
        if outcome.label is None:
            yield (0.05 if outcome in kept else 0.3), describe_outcome(outcome)
    if of_classes := [outcome for outcome in kept if outcome.label]:
        yield 0.5, describe_outcome(max(of_classes, key=lambda o: o.cost_before - o.cost_after))
    if d.errors.height:
        weakest = min(d.scorecard.weakest_first(), key=lambda line: line.support < SMALL_SUPPORT)
        among = "class" if weakest is d.scorecard.weakest_first()[0] else "well-supported class"
        scores = f"precision {weakest.precision.value:.3f} and recall {weakest.recall.value:.3f}"
        yield 0.06, f"The weakest {among} is {weakest.label}, with {scores}."
    else:
        least = min(d.scorecard.weakest_first(), key=lambda line: line.support)
        yield 0, f"The least is known of {least.label}, whose recall is {least.recall}."
