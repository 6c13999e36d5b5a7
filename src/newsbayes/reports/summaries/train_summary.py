"""A night in an operator's words. Why a candidate is held back is among the problems."""

from pathlib import Path

from newsbayes.i18n import _
from newsbayes.reports.filing import filing_lines
from newsbayes.reports.promise import advice
from newsbayes.reports.summaries.ingest_summary import arrivals
from newsbayes.reports.summary import Link, Step, Summary, command
from newsbayes.reports.wording import paragraph
from newsbayes.results.train import TrainResult

_WEAK = 0.5  # macro F1
_VAGUE = 0.1  # the width of an interval whose middle would mislead in a headline
_WORDS_A_CLASS = 8


def narrate_train(result: TrainResult, workspace: Path) -> Summary:
    version, is_live = result.model_version, result.model_version == result.live_version
    steps = []
    if result.macro_f1 is None:
        ask = _("Label a hundred articles, to measure the model and to improve it:")
        steps.append(Step(ask, command(workspace, "review", "--learn")))
    elif result.weakness and is_live:
        if result.macro_f1 < _WEAK:
            steps.append(Step(paragraph([_("The model is weak."), advice(result.weakness)])))
        elif result.weakness.cause == "labels":
            steps.append(Step(advice(result.weakness)))
    promote = command(workspace, "models", "promote", version)
    if not is_live and result.gate and (files := result.gate.to_withdraw):
        steps.append(Step(_("Withdraw the wrong labels:"), command(workspace, "withdraw", *files)))
        text = _("If the labels are right after all, put {version} live:")
        steps.append(Step(text.format(version=version), promote))
    elif not is_live:
        steps.append(
            Step(_("To put {version} live all the same:").format(version=version), promote)
        )
    sections = {
        **arrivals(result.ingest),
        _("The model"): [*_scores(result), *_comparison(result), *_work(result)],
        _("What each class has drawn"): _drawn(result),
        _("Findings"): [f for f in result.findings if is_live and f not in result.targets],
        _("In force"): list(result.targets) if is_live else [],
    }
    link = Link(_("Where and why the model errs"), result.report)
    return Summary(result.state, _headline(result), sections, steps, links=[link])


def _headline(result: TrainResult) -> str:
    low, high = result.accuracy_interval or (0, 0)
    if result.state == "Held back":
        message = _("The new model {version} may be worse, so {live} stays live.")
    elif result.is_earlier_model and result.promoted:
        message = _("Labels and settings are back to those of {version}, which is live again.")
    elif result.is_earlier_model:
        message = _("Labels and settings are back to those of the live model {version} again.")
    elif result.promoted and result.accuracy is None:
        message = _(
            "The new model {version} is live. It has no labels, so no accuracy is known yet, and "
            "every prediction goes to review."
        )
    elif result.promoted and high - low > _VAGUE:
        message = _(
            "The new model {version} is live. With so few labels, its accuracy may be anything "
            "from {low:.2f} to {high:.2f}."
        )
    elif result.promoted:
        message = _(
            "The new model {version} is live, with accuracy {accuracy:.3f} and macro F1 "
            "{macro_f1:.3f} out of fold."
        )
    elif result.model_version == result.live_version:
        message = _("Labels and settings are as they were for {version}, which stays live.")
    else:
        message = _(
            "Labels and settings are as they were for {version}, which is not live. {live} stays."
        )
    return message.format(
        version=result.model_version,
        live=result.live_version,
        accuracy=result.accuracy,
        macro_f1=result.macro_f1,
        low=low,
        high=high,
    )


def _scores(result: TrainResult) -> list[str]:
    if not result.accuracy_interval:
        return []
    low, high = result.accuracy_interval
    message = _(
        "{model_version}: {articles:,} labelled articles, accuracy {accuracy:.3f} "
        "({low:.3f} to {high:.3f}) and macro F1 {macro_f1:.3f} out of fold."
    )
    lines = [message.format(**dict(result), low=low, high=high)]
    if result.scored < result.articles:
        part = _("These scores are from a random {scored:,} of the labels.")
        lines.append(part.format(scored=result.scored))
    return [*lines, *filing_lines(result.levels, result.several), result.basis]


def _comparison(result: TrainResult) -> list[str]:
    gate, lines = result.gate, []
    if gate and gate.live_macro_f1 is not None and gate.candidate_macro_f1 is not None:
        message = _(
            "On the same {articles:,} articles, judged by today's labels, right or wrong, macro F1 "
            "is {live_macro_f1:.3f} for {live_version} and {candidate_macro_f1:.3f} for the new "
            "model ({change:+.3f})."
        )
        change = gate.candidate_macro_f1 - gate.live_macro_f1
        lines.append(message.format(**dict(gate), change=change))
    if gate and gate.new_classes:
        lines.append(_("New classes: {names}.").format(names=", ".join(gate.new_classes[:20])))
    return lines


def _work(result: TrainResult) -> list[str]:
    work = _("Articles segmented in this run: {segmented:,}; counted: {counted:,}.")
    lines = [work.format(**dict(result))]
    if result.pool and result.pool.weight:
        pool = _("It also learned from {articles:,} unlabelled articles.")
        lines.append(pool.format(articles=result.pool.articles))
    if result.encoder:
        embedded = _("Articles embedded by {model} in this run: {embedded:,}.")
        lines.append(embedded.format(model=result.encoder.model, embedded=result.embedded))
    if result.encoder and result.encoder.asked_share is not None:
        heard = _(
            "The encoder is asked about {asked_share:.0%} of the articles. Without it, accuracy "
            "would be {accuracy_without:.3f}."
        )
        lines.append(heard.format(**dict(result.encoder)))
    return lines


def _drawn(result: TrainResult) -> list[str]:
    """Only the classes that the settings list, since their keywords can be mended."""
    line = _("{label}, {articles:,} articles: {words}")
    return [
        line.format(label=c.label, articles=c.articles, words=" ".join(c.words[:_WORDS_A_CLASS]))
        for c in (result.drawn if result.state != "Nothing new" else ())
        if c.keywords
    ]
