"""The model versions in an operator's words."""

from newsbayes.i18n import _, mark
from newsbayes.results.models import ListedModel, ModelList

_STATES = {
    "live": mark("live: it passed the gate"),
    "retired": mark("retired: another version went live after it"),
    "rolled back": mark("rolled back: a person took it out of service"),
    "held back": mark("held back by the gate:"),
}


def narrate_models(found: ModelList) -> str:
    if not found.models:
        return _("No model has been trained.")
    title = _(
        "Accuracy is out of fold, on the {n:,} articles that all versions share, by the live "
        "model's labels."
    )
    lines = [title.format(n=found.common_articles)] if found.common_articles else []
    for model in found.models:
        line = _("{version}  {created_at:%Y-%m-%d %H:%M} UTC  {articles:>9,} articles  {score}")
        score = _("accuracy {accuracy:.3f}").format(accuracy=model.common_accuracy or 0)
        if model.common_accuracy is None:
            score = _("no common score")
        lines.append(f"{line.format(**dict(model), score=score)}  {_why(model)}")
        lines += [f"    {reason}" for reason in model.held_back]
        if model.version == found.reference_version:
            lines.append("    " + _("It is the reference, which every candidate also meets."))
    return "\n".join(lines)


def _why(model: ListedModel) -> str:
    if model.state == "live" and model.promoted_by_hand:
        return _("live: a person promoted it")
    return _(_STATES[model.state])
