"""The list of classes and what lies outside it, in an operator's words."""

from collections.abc import Sequence
from pathlib import Path

from newsbayes.fingerprint import fingerprint
from newsbayes.i18n import _, lines_of
from newsbayes.reports.summary import command
from newsbayes.reports.wording import series
from newsbayes.results.classes import ArticleGroup, GroupAnswer, UnknownLabel
from newsbayes.results.problems import Problem

_LABELS_NAMED, _LABEL_CHARS = 20, 30


def unknown_labels(workspace: Path, labels: Sequence[UnknownLabel]) -> Problem:
    lines = [_("These labels are not under [classes], so their rows count as unlabelled.")]
    lines += map(_describe, labels[:_LABELS_NAMED])
    if labels[_LABELS_NAMED:]:
        lines.append(_("`newsbayes map --dry-run` lists the others."))
    has_model = labels[0].mostly is not None
    lines.append(
        _("To write a proposal for each into the settings, where you can correct it:")
        if has_model
        else _("Once there is a model, `newsbayes map` proposes a class for each. To train one:")
    )
    return Problem(
        kind="unknown_labels",
        subject="labels.map",
        message=lines_of(lines),
        command=command(workspace, "map" if has_model else "train"),
        instance=fingerprint(sorted(each.label for each in labels)),
    )


def unlisted_classes(names: Sequence[str]) -> Problem:
    message = _(
        "The live model has classes that are not under [classes]: {names}. They stay until you "
        'list them, or merge or drop them with `newsbayes rename NAME ""`. To leave it at that:'
    )
    return Problem(
        kind="unlisted_classes",
        subject="classes",
        message=message.format(names=series(names)),
        instance=fingerprint(sorted(names)),
    )


def evidence(found: UnknownLabel) -> str:
    """What a proposal rests on."""
    return _("articles: {articles:,}; {share:.0%} fall in {mostly}").format(**dict(found))


def proposals_text(labels: Sequence[UnknownLabel], file: Path, *, is_written: bool) -> str:
    if not labels:
        return _("No label lies outside [classes].")
    lines = [f'  {each.label} → "{each.proposal}"  # {evidence(each)}' for each in labels]
    end = (
        _(
            'These are now in {file}. Check them: "" leaves the rows to the model, and a class '
            "files them all as that, without review. Then run `newsbayes train`."
        )
        if is_written
        else _("Nothing was written to {file}.")
    )
    return "\n".join([*lines, end.format(file=file)])


def groups_text(groups: Sequence[ArticleGroup], workspace: Path, none: str) -> str:
    if not groups:
        return _("No group of recent articles lies outside the classes.")
    lines = []
    for group in groups:
        title = _("{id}: {size:,} articles on {words}")
        lines.append(title.format(id=group.id, size=group.size, words=series(group.words)))
        lines += [f"  {' '.join(headline.split())}" for headline in group.headlines]
    advice, example = how_to_answer(groups[0], workspace, none)
    return "\n".join([*lines, "", advice, f"  {example}"])


def how_to_answer(group: ArticleGroup, workspace: Path, none: str) -> tuple[str, str]:
    """A sentence, and the command that it leads to."""
    advice = _(
        "One answer labels a whole group: {none} for none of the classes, a class, or with --new "
        "a new class. For example:"
    )
    return advice.format(none=none), command(workspace, "answer", names=[group.id, none])


def answer_text(given: GroupAnswer, workspace: Path) -> str:
    done = _("Labelled as {label}: {articles:,}. The next training learns from them. To undo it:")
    undo = command(workspace, "withdraw", given.file_id)
    return f"{done.format(**dict(given))}\n  {undo}"


def _describe(found: UnknownLabel) -> str:
    line = (
        _("{label}: {articles:,}, of which {share:.0%} fall in {mostly}.")
        if found.mostly
        else _("{label}: {articles:,}.")
    )
    return line.format(**dict(found) | {"label": found.label[:_LABEL_CHARS]})
