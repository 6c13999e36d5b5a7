"""The workspace at a glance, in an operator's words."""

from pathlib import Path

from newsbayes.i18n import _
from newsbayes.reports.in_force import in_force_lines
from newsbayes.reports.summaries.review_summary import accuracy_lines
from newsbayes.reports.summary import problem_lines
from newsbayes.results.status import Status


def _size(status: Status) -> str:
    size, growth = status.size_bytes / 1e6, status.daily_growth_bytes
    if growth is None:
        return _("Size         {size:,.1f} MB; its growth shows after a second day").format(
            size=size
        )
    line = _("Size         {size:,.1f} MB, and lately {growth:+,.1f} MB a day")
    return line.format(size=size, growth=growth / 1e6)


def narrate_status(status: Status, workspace: Path) -> str:
    facts, live = dict(status), status.live_model
    lines = [*problem_lines(status.problems), ""] if status.problems else []
    if not all(problem.id in (problem.command or "") for problem in status.problems):
        lines += [_("`newsbayes dismiss ID` takes a problem off the list."), ""]
    classes = ", ".join(f"{name} {count:,}" for name, count in status.classes.items())
    lines += [
        _("Workspace    {path}").format(path=workspace),
        *([] if status.problems else [_("Problems     none")]),
        _(
            "Files        {files:,} read, {files_withdrawn:,} withdrawn; rejected rows: "
            "{rejected:,}"
        ).format(**facts),
        _(
            "Articles     {articles:,}, of which {labelled:,} labelled and {waiting:,} waiting to "
            "be scored"
        ).format(**facts),
        _("Classes      {classes}").format(classes=classes) if classes else _("Classes      none"),
        _("Predictions  {predictions:,}, of which {needs_review:,} wait for review").format(
            **facts
        ),
        _size(status),
    ]
    if live is None:
        lines.append(_("Live model   none yet"))
    elif live.accuracy is None:
        lines.append(_("Live model   {version}: no accuracy is known yet").format(**dict(live)))
    elif live.accuracy_interval:
        low, high = live.accuracy_interval
        line = _(
            "Live model   {version}: accuracy {accuracy:.3f} ({low:.3f} to {high:.3f}) and macro "
            "F1 {macro_f1:.3f}, out of fold on its labels"
        )
        lines.append(line.format(**dict(live), low=low, high=high))
    else:
        line = _(
            "Live model   {version}: accuracy {accuracy:.3f} and macro F1 {macro_f1:.3f}, out of "
            "fold on its labels"
        )
        lines.append(line.format(**dict(live)))
    if live and live.basis and live.accuracy is not None:
        lines.append(f"  {live.basis}")
    lines += in_force_lines(status.in_force)
    return "\n".join([*lines, *accuracy_lines(status.production)])
