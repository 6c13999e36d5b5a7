"""The problems that the workspace itself shows, in an operator's words."""

from collections.abc import Sequence
from pathlib import Path

from newsbayes.fingerprint import fingerprint
from newsbayes.i18n import _, lines_of, mark, ngettext
from newsbayes.models.card import CrawlCard
from newsbayes.reports.promise import advice, measured_models
from newsbayes.reports.summary import command
from newsbayes.results.audit import Audit
from newsbayes.results.ingest import FileFault
from newsbayes.results.problems import Problem
from newsbayes.results.train import GateResult, Weakness

_FILES_NAMED = 20
_AUDIT_SIZE = 300
_TITLES = {
    "damaged_model": mark("A model is damaged"),
    "dead_service": mark("The service has ended"),
    "drift": mark("Drift"),
    "failed_alert": mark("An alert did not get through"),
    "failed_run": mark("A run did not finish"),
    "feed_undelivered": mark("The feed was not delivered"),
    "held_back": mark("Held back"),
    "low_accuracy": mark("Accuracy is below its target"),
    "missed_schedule": mark("A scheduled run did not start"),
    "needs_audit": mark("The crawl needs an audit"),
    "no_encoder": mark("The encoder cannot be used"),
    "rejected_file": mark("A file has no usable row"),
    "server_outage": mark("The Prefect server does not answer"),
    "set_aside": mark("Unknown files were set aside"),
    "silent_crawler": mark("No article has arrived"),
    "thin_class": mark("A class found too little"),
    "unconfirmed_audit": mark("An audit cannot be counted"),
    "unknown_labels": mark("Labels are not on the list of classes"),
    "unlisted_classes": mark("Live classes are not on the list"),
    "unread_file": mark("A file cannot be read"),
    "unread_source": mark("A source cannot be read"),
    "waiting_class": mark("A new class waits"),
}


def title(problem: Problem) -> str:
    """The problem in a few words, for an alert's title."""
    return _(_TITLES.get(problem.kind, mark("A problem needs a person")))


def unread_file(fault: FileFault) -> Problem:
    message = _(
        "A file could not be read, so none of its rows count.\n{cause}\n"
        "Mend, replace or remove the file. To leave it as it is:"
    )
    return Problem(
        kind="unread_file", subject=fault.file, message=message.format(cause=fault.message)
    )


def rejected_file(file: str, rows: int, reason: str) -> Problem:
    message = ngettext(
        "The one row read from {file} was rejected ({reason}).",
        "All {rows:,} rows read from {file} were rejected, mostly as: {reason}.",
        rows,
    )
    advice = _("Check the crawler and the file's columns, then replace or remove the file.")
    return Problem(
        kind="rejected_file",
        subject=file,
        message="\n".join(
            [message.format(rows=rows, file=file, reason=reason), advice, _("To go on without it:")]
        ),
    )


def held_back(
    workspace: Path, version: str, reasons: Sequence[str], gate: GateResult | None
) -> Problem:
    """Its command withdraws wrong labels, and promotes only where the change may be meant."""
    lines = [_("The candidate {version} is held back.").format(version=version), *reasons]
    mend = None
    if gate and gate.to_withdraw:
        named = [suspect for suspect in gate.suspects if suspect.withdraw_as in gate.to_withdraw]
        line = _(
            "{file}: the live model disputes {disagreement:.0%} of its {articles:,} new labels."
        )
        lines += [line.format(**dict(suspect)) for suspect in named[:_FILES_NAMED]]
        if len(named) > _FILES_NAMED:
            lines.append(_("The command names all {n:,} files.").format(n=len(named)))
        lines.append(_("Look at these labels. If they are wrong, withdraw them:"))
        mend = command(workspace, "withdraw", *gate.to_withdraw)
    elif gate and gate.may_be_meant:
        lines.append(_("If that is as it should be, put the candidate live:"))
        mend = command(workspace, "models", "promote", version)
    else:
        lines.append(
            _(
                "No file is to blame. If you changed a setting, change it back and train again, or "
                "accept the candidate with `newsbayes models promote {version}`. To keep the live "
                "model:"
            ).format(version=version)
        )
    return Problem(kind="held_back", subject=version, message="\n".join(lines), command=mend)


def damaged_model(workspace: Path, version: str, file: Path) -> Problem:
    message = _(
        "The model {version} is in use, and its file {file} is missing or cannot be read. Restore "
        "the file from a backup, or set the model aside:"
    )
    return Problem(
        kind="damaged_model",
        subject=version,
        message=message.format(version=version, file=file),
        command=command(workspace, "check", "--repair"),
        instance=file.name,
    )


def lost_model(workspace: Path, version: str) -> Problem:
    message = _("No model is live, since {version} was damaged and set aside. To train one again:")
    return Problem(
        kind="damaged_model",
        subject=version,
        message=message.format(version=version),
        command=command(workspace, "train"),
    )


def no_encoder(flow: str, cause: str) -> Problem:
    message = (
        _("The last training went on without the encoder.\n{cause}\nTo go on without it:")
        if flow == "train"
        else _(
            "The counts scored alone, at their own thresholds.\n{cause}\nOnce that is mended, "
            "`newsbayes score --again` replaces those predictions. To go on without it:"
        )
    )
    return Problem(kind="no_encoder", subject=flow, message=message.format(cause=cause))


def waiting_class(
    workspace: Path,
    name: str,
    *,
    file: str,
    articles: int,
    needed: int,
    reads_like: str,
    spelled_like: str | None,
) -> Problem:
    waits = _(
        "The new class {name}, from {file}, waits: it has {articles:,} of the {needed:,} articles "
        "that it needs."
    ).format(name=name, file=file, articles=articles, needed=needed)
    if spelled_like:
        advice = _("Check the spelling: did you mean {other}? If so:").format(other=spelled_like)
    else:
        advice = _(
            "Its articles read most like {other}; `newsbayes rename` can merge the two. To let it "
            "wait for more:"
        ).format(other=reads_like)
    mend = command(workspace, "rename", names=[name, spelled_like]) if spelled_like else None
    return Problem(kind="waiting_class", subject=name, message=f"{waits}\n{advice}", command=mend)


def thin_class(name: str, articles: int) -> Problem:
    message = _(
        "The class {name} found too little in the crawl. Articles that its name and keywords "
        "point to: {articles:,}. Give it more keywords under [classes], or label some of its "
        "articles. If it is that rare:"
    )
    return Problem(
        kind="thin_class", subject=name, message=message.format(name=name, articles=articles)
    )


def low_accuracy(
    workspace: Path, audit: Audit, target: float, cause: Weakness | None, *, is_learned: bool
) -> Problem:
    """With `is_learned`, the live model was trained on the audit's answers."""
    message = _(
        "In the audit of {date}, {accuracy:.1%} ({low:.1%} to {high:.1%}) of the articles that "
        "{models} accepted without review were right, and the target is {target:.1%}."
    ).format(
        date=audit.date,
        target=target,
        models=measured_models(audit),
        **dict(audit.accepted or audit.all),
    )
    if is_learned:
        step = _("The live model has moved its threshold by these answers. To see what it holds:")
        mend = command(workspace, "review", "--audit", str(_AUDIT_SIZE))
    else:
        step = _("Training learns from these answers, and moves the threshold by them:")
        mend = command(workspace, "train")
    return Problem(
        kind="low_accuracy",
        subject=str(audit.date),
        message="\n".join([message, *([advice(cause)] if cause else []), step]),
        command=mend,
    )


def needs_audit(workspace: Path, crawl: CrawlCard, none: str) -> Problem:
    message = _(
        "The crawl is unlike the labelled articles. It may hold subjects that no class has, or "
        "only be newer. To be safe, about {share:.0%} of it goes to review.\n"
        "One audit settles it. Answer {none} for an article that fits no class:"
    )
    return Problem(
        kind="needs_audit",
        subject="crawl",
        message=message.format(share=crawl.review_share, none=none),
        command=command(workspace, "review", "--audit", str(_AUDIT_SIZE)),
    )


def unconfirmed_audit(workspace: Path, file: str) -> Problem:
    message = _(
        "The audit {file} cannot be counted, since rows were left blank between its answers, or "
        "only corrections were filled in. Answer the blank rows, the right ones too, and read it "
        "again:"
    )
    return Problem(
        kind="unconfirmed_audit",
        subject=file,
        message=message.format(file=file),
        command=command(workspace, "ingest", file),
    )


def set_aside(folder: Path, names: Sequence[str]) -> Problem:
    message = _(
        "Files that the store does not know were moved to {folder}. Look at them, then delete or "
        "move them. To leave them there:"
    )
    return Problem(
        kind="set_aside",
        subject=str(folder),
        message=message.format(folder=folder),
        instance=fingerprint(names),
    )


def drift(workspace: Path, version: str, alarms: Sequence[str]) -> Problem:
    lines = [
        _("The latest articles differ from those that {version} was trained on.").format(
            version=version
        ),
        *alarms,
        _("Check the crawler. If the news has moved, label some of it so that the model follows:"),
    ]
    return Problem(
        kind="drift",
        subject="score",
        message=lines_of(lines),
        command=command(workspace, "review"),
    )


def silent_crawler(inbox: Path) -> Problem:
    message = _(
        "No article arrived for the last scoring. Check that the crawler runs, and that it writes "
        "to {inbox} or to a source in the settings. If the pause is meant:"
    )
    return Problem(kind="silent_crawler", subject=str(inbox), message=message.format(inbox=inbox))


def failed_run(workspace: Path, flow: str, cause: str) -> Problem:
    message = _("The last {flow} run did not finish.\n{cause}\nOnce that is mended, run it again:")
    return Problem(
        kind="failed_run",
        subject=flow,
        message=message.format(flow=flow, cause=cause),
        command=command(workspace, flow),
        instance=fingerprint(cause),
    )
