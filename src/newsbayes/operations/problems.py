"""The one list of what needs a person: what runs have noted, and what the store shows."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.labels.channels import unknown_labels
from newsbayes.labels.classes import ClassList
from newsbayes.operations.audits import audit_problems
from newsbayes.operations.service import missed_schedules
from newsbayes.reports import classes as class_words
from newsbayes.reports import problems as words
from newsbayes.reports.summary import command
from newsbayes.results.problems import Problem
from newsbayes.settings import Settings, load_settings
from newsbayes.text.class_names import class_key
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.nights import read_nights
from newsbayes.workspace.problems import ProblemLog, editing_problem_log, read_problem_log
from newsbayes.workspace.registry import read_registry
from newsbayes.workspace.store import tables
from newsbayes.workspace.versions import unreadable_file


def open_problems(workspace: Workspace) -> tuple[Problem, ...]:
    """Those whose cause is still there and that nobody has dismissed, oldest first."""
    log = read_problem_log(workspace)
    return _listed(workspace, log, _found(workspace, log))


def refresh_problems(workspace: Workspace) -> tuple[Problem, ...]:
    """The same, and the log forgets the others, so that one that comes back is new again."""
    if not workspace.manifest_file.exists():
        return ()
    found = _found(workspace, before := read_problem_log(workspace))
    with editing_problem_log(workspace) as log:
        found += [problem for problem in log.noted if problem not in before.noted]
        log.keep_only(found)
    return _listed(workspace, log, found)


def dismiss(workspace: Workspace, names: Sequence[str]) -> list[Problem]:
    """Takes problems off the list, each named by its id, its subject or its kind."""
    problems = open_problems(workspace)
    chosen: dict[str, Problem] = {}
    for name in names:
        if not (named := [p for p in problems if name in (p.id, p.subject, p.kind)]):
            message = _("No open problem is called {name}. `newsbayes status` lists them.")
            raise UserError(message.format(name=name))
        chosen |= {problem.id: problem for problem in named}
    with editing_problem_log(workspace) as log:
        log.dismissed += chosen
    return list(chosen.values())


def readable_settings(workspace: Workspace) -> Settings:
    """The settings or, while they have a slip, the defaults: the list must outlast that too."""
    try:
        return load_settings(workspace.root)
    except UserError:
        return Settings.model_construct()


def file_instance(file: str) -> str:
    """What tells one state of a file from the next. It is empty for a file that is not there."""
    try:
        stat = Path(file).stat()
    except OSError:
        return ""
    return f"{stat.st_size} {stat.st_mtime_ns}"


def _found(workspace: Workspace, log: ProblemLog) -> list[Problem]:
    manifest, settings = workspace.manifest(), readable_settings(workspace)
    ledger = tables.ledger(workspace, manifest).collect()
    return [
        *(problem for problem in log.noted if not _is_gone(problem, ledger, settings)),
        *_rejected_files(workspace, ledger),
        *_held_back(workspace, ledger),
        *_damaged_models(workspace),
        *_outside_the_list(workspace, settings),
        *audit_problems(workspace, settings),
        *_set_aside(workspace),
        *missed_schedules(workspace, datetime.now(UTC)),
    ]


def _listed(workspace: Workspace, log: ProblemLog, found: list[Problem]) -> tuple[Problem, ...]:
    listed = [
        problem.model_copy(
            update={
                "since": min(problem.since, log.first_seen.get(problem.id, problem.since)),
                "command": problem.command or command(workspace.root, "dismiss", problem.id),
            }
        )
        for problem in found
        if problem.id not in log.dismissed
    ]
    return tuple(sorted(listed, key=lambda problem: problem.since))


def _is_gone(problem: Problem, ledger: pl.DataFrame, settings: Settings) -> bool:
    """Whether the cause has been mended since the run that noted it."""
    later = pl.col("ingested_at") > problem.since
    if problem.kind == "unread_file":
        is_removed = bool(problem.instance) and not file_instance(problem.subject)
        return is_removed or not ledger.filter(later, file=problem.subject).is_empty()
    if problem.kind == "silent_crawler":
        return not ledger.filter(later, pl.col("rows_read") > pl.col("rejected")).is_empty()
    if problem.kind == "waiting_class":
        return class_key(problem.subject) in map(class_key, settings.labels.map)
    return False


def _rejected_files(workspace: Workspace, ledger: pl.DataFrame) -> Iterator[Problem]:
    """The files that are still there, and whose latest reading gave no usable row."""
    latest = ledger.filter(pl.col("rows_read") > 0).sort("sequence").unique("file", keep="last")
    bad = latest.filter(~pl.col("withdrawn"), pl.col("rows_read") == pl.col("rejected"))
    if bad.is_empty():
        return
    reasons = tables.stored(workspace, workspace.manifest(), "rejected")
    reasons = reasons.join(bad.lazy(), on="sequence", how="semi")
    usual = reasons.group_by("sequence").agg(pl.col("reason").mode().min()).collect()
    for row in bad.join(usual, on="sequence", how="left").sort("sequence").iter_rows(named=True):
        if not Path(row["file"]).is_absolute() or file_instance(row["file"]):
            yield words.rejected_file(
                row["file"], row["rows_read"], row["reason"] or ""
            ).model_copy(update={"since": row["ingested_at"], "instance": row["file_id"]})


def _held_back(workspace: Workspace, ledger: pl.DataFrame) -> Iterator[Problem]:
    """The latest candidate, until it is promoted or the labels that it was blamed on are gone."""
    registry = read_registry(workspace)
    if not registry.versions or not (entry := registry.versions[-1]).held_back:
        return
    blamed = list(entry.gate.to_withdraw) if entry.gate else []
    standing = [name for name in blamed if name not in workspace.manifest().withdrawn]
    if blamed and (not standing or _are_withdrawn(standing, ledger)):
        return
    since = entry.created_at
    for night in reversed(read_nights(workspace)):
        if night.live_version != registry.live or night.live_version == night.version:
            break
        since = min(since, night.time)
    problem = words.held_back(workspace.root, entry.version, entry.held_back, entry.gate)
    yield problem.model_copy(update={"since": since})


def _damaged_models(workspace: Workspace) -> Iterator[Problem]:
    """Of those that scoring and the gate open: the live one and the reference."""
    registry = read_registry(workspace)
    if registry.lost and not registry.live:
        yield words.lost_model(workspace.root, registry.lost.version)
    reference = registry.reference.version if registry.reference else None
    for version in dict.fromkeys(filter(None, (registry.live, reference))):
        if file := unreadable_file(workspace, version):
            yield words.damaged_model(workspace.root, version, file)


def _outside_the_list(workspace: Workspace, settings: Settings) -> Iterator[Problem]:
    classes = ClassList.of(workspace, settings)
    if unknown := unknown_labels(workspace, classes):
        yield class_words.unknown_labels(workspace.root, unknown)
    if classes.unlisted:
        yield class_words.unlisted_classes(classes.unlisted)


def _are_withdrawn(names: list[str], ledger: pl.DataFrame) -> bool:
    """Each name is a file_id, a file or a folder."""
    file = pl.col("file")
    in_folder = file.str.find_many([f"{name}/" for name in names]).list.contains(0)
    named = ledger.filter(pl.col("file_id").is_in(names) | file.is_in(names) | in_folder)
    is_editors = any(name.startswith(tables.EDITOR) for name in names)
    return bool(named.height and named["withdrawn"].all()) and not is_editors


def _set_aside(workspace: Workspace) -> Iterator[Problem]:
    if names := sorted(map(workspace.relative, workspace.set_aside.glob("*"))):
        yield words.set_aside(workspace.set_aside, names)
