"""The targets and settings that predictions follow, in an operator's words."""

from newsbayes.i18n import _
from newsbayes.reports.wording import series
from newsbayes.results.models import InForce


def in_force_lines(found: InForce | None) -> list[str]:
    """The live model's targets, and how its settings differ from the workspace's."""
    if found is None:
        return []
    targets = {_("Accuracy of what is accepted"): found.targets.accuracy}
    for name, by_class in (
        (_("Precision of {label}"), found.targets.precision),
        (_("Recall of {label}"), found.targets.recall),
    ):
        targets |= {name.format(label=label): value for label, value in by_class.items()}
    listed = series([f"{name} {value:g}" for name, value in targets.items()])
    return [_("The live model's targets: {targets}.").format(targets=listed), *differences(found)]


def differences(found: InForce) -> list[str]:
    once = _(
        "The live model was trained with {settings}, which newsbayes.toml does not say, so the "
        "next training undoes that. `newsbayes models keep` makes it last."
    )
    waiting = _(
        "In newsbayes.toml, but not in force: {settings}. That takes a training whose model goes "
        "live."
    )
    return [
        message.format(settings=", ".join(lines))
        for message, lines in ((once, found.once), (waiting, found.waiting))
        if lines
    ]
