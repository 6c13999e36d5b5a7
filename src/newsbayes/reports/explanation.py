"""Why an article gets its class, and what is stored of it, for a terminal."""

from newsbayes.i18n import _, mark
from newsbayes.models.model import Explanation
from newsbayes.reports.wording import series
from newsbayes.results.explain import StoredArticle, StoredLabel, StoredPrediction, StoredRow

_SHOWN = 20
_EXCERPT_CHARS = 80
_FINAL = {
    "review": mark("Its class is {label}, from a person's review."),
    "source": mark("Its class is {label}, from its source's label."),
    "prediction": mark("Its class is {label}, from the latest prediction."),
    None: mark("It has no class yet, and waits to be scored."),
}


def explanation_text(explanation: Explanation, asked: str, stored: StoredArticle | None) -> str:
    """What `explain` prints."""
    found = explanation.prediction
    verdict = (
        _("{label}, with confidence {confidence:.2f}; then {other}, {rest:.2f}. It needs review.")
        if found.needs_review
        else _("{label}, with confidence {confidence:.2f}; then {other}, {rest:.2f}.")
    )
    lines = [
        verdict.format(
            label=found.predicted,
            confidence=found.confidence,
            other=found.runner_up,
            rest=found.runner_up_confidence,
        )
    ]
    if len(found.classes) > 1:
        pairs = zip(found.classes[1:], found.class_confidences[1:], strict=True)
        others = ", ".join(f"{name} {confidence:.2f}" for name, confidence in pairs)
        lines.append(_("It also belongs to: {classes}.").format(classes=others))
    if found.parent != found.predicted:
        line = (
            _("Its parent is {label}, with confidence {confidence:.2f}. That needs review too.")
            if found.parent_needs_review
            else _("Its parent is {label}, with confidence {confidence:.2f}.")
        )
        lines.append(line.format(label=found.parent, confidence=found.parent_confidence))
    for label, sign in ((found.predicted, 1), (found.runner_up, -1)):
        weights = ((e.term, round(e.weight * sign, 2)) for e in explanation.terms)
        terms = ", ".join(f"{term} {weight:.2f}" for term, weight in weights if weight > 0)
        line = _("For {label}: {terms}") if terms else _("For {label}: no known term")
        lines.append(line.format(label=label, terms=terms))
    if alone := explanation.without_encoder:
        heard = (
            _("The encoder was heard. The counts alone say {label}, {confidence:.2f}, for review.")
            if alone.needs_review
            else _("The encoder was heard. The counts alone say {label}, {confidence:.2f}.")
        )
        lines.insert(1, heard.format(label=alone.predicted, confidence=alone.confidence))
    if stored:
        title = _("The live model, {version}, says now").format(version=found.model_version)
        lines = [*_stored(stored), "", title, *(f"  {line}" for line in lines)]
    elif asked.isascii() and " " not in asked:
        lines.insert(0, _("No stored article has this id, so it was read as a text."))
    return "\n".join(lines)


def _stored(article: StoredArticle) -> list[str]:
    lines = [
        _("Article {id}").format(id=article.article_id),
        f"  {' '.join((article.title or article.body)[:_EXCERPT_CHARS].split())}",
        "  " + _(_FINAL[article.final_label_from]).format(label=series(article.final_labels or ())),
    ]
    sections = {
        _("Its rows"): [_row(row) for row in article.rows],
        _("Its labels"): [_label(label) for label in article.labels],
        _("Its predictions"): [_prediction(made) for made in article.predictions],
        _("Earlier articles with the same id or URL"): list(reversed(article.other_articles)),
    }
    for title, facts in sections.items():
        if len(facts) > _SHOWN:
            more = _("These are the last {shown} of {n:,}; --json gives all.")
            facts = [*facts[-_SHOWN:], more.format(shown=_SHOWN, n=len(facts))]
        lines += ["", title, *(f"  {fact}" for fact in facts)] if facts else []
    return lines


def _row(row: StoredRow) -> str:
    place = f"{row.source_name}:{row.position}" if row.position else row.source_name
    return "  ".join(filter(None, (f"{row.ingested_at:%Y-%m-%d}", place, row.source_id, row.url)))


def _label(label: StoredLabel) -> str:
    line = (
        _("{recorded_at:%Y-%m-%d}  {label}, from {file} (withdrawn)")
        if label.withdrawn
        else _("{recorded_at:%Y-%m-%d}  {label}, from {file}")
    )
    return line.format(**dict(label) | {"label": series(label.labels or [label.label])})


def _prediction(made: StoredPrediction) -> str:
    line = (
        _("{date}  {predicted} {confidence:.2f}, by {model_version}, sent to review")
        if made.needs_review
        else _("{date}  {predicted} {confidence:.2f}, by {model_version}")
    )
    return line.format(**dict(made))
