"""Verifying a workspace: each damaged file, the way out, and the repair of what is derivable."""

from contextlib import ExitStack, suppress

from newsbayes.errors import UserError
from newsbayes.i18n import _, mark
from newsbayes.operations.integrity import Role, StoredFile, stored_files
from newsbayes.results.check import CheckResult, Damage
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.writing import mismatches

_RESTORE = mark(
    "{file} is missing or damaged. Restore it from a backup. Without one, read your files and "
    "sources into a new workspace."
)
_WAYS_OUT: dict[Role, str] = {
    "manifest": mark("{file} is missing or damaged. --repair restores it from its copy."),
    "table": _RESTORE,
    "registry": mark(
        "{file} is damaged. Restore it from a backup. Without one, move its folder away and run "
        "`newsbayes train`."
    ),
    "model": mark(
        "{file} is missing or damaged. Restore it from a backup, or let --repair set that model "
        "aside. If it is live, the one before it takes over until `newsbayes train` has run."
    ),
    "predictions": mark(
        "{file} is damaged. Restore it from a backup, or let --repair set it aside; "
        "`newsbayes score` then labels its articles again."
    ),
    "feed": mark(
        "{file} is damaged. Restore it from a backup. Without one, delete the workspace's folder "
        "feed/, and start each consumer again from a full feed."
    ),
    "record": mark(
        "{file} is damaged. Restore it from a backup, or delete it: only the history that it "
        "held is lost."
    ),
    "problems": mark(
        "{file} is damaged. --repair deletes it, and the next runs find the open problems again."
    ),
    "cache": mark("{file} is damaged. --repair deletes it, and later runs do without it."),
}
_REPAIRS: dict[Role, str] = {
    "manifest": mark("{file} was restored from its copy."),
    "model": mark("{file} was damaged, so its model was set aside. Run `newsbayes train`."),
    "predictions": mark("{file} was damaged, so it was set aside. Run `newsbayes score`."),
    "problems": mark("{file} was damaged, so it was deleted."),
    "cache": mark("{file} was damaged, so it was deleted."),
}


def check(workspace: Workspace, *, repair: bool = False) -> CheckResult:
    """Reads the whole workspace, once no run is writing to it. Only `repair` changes it."""
    if not workspace.manifest_copy.exists():
        workspace.require()
    count, found = 0, []
    with ExitStack() as stack:
        for name in ("train", "study", "score", "feed", "store"):
            stack.enter_context(workspace.lock(name))
        for file in stored_files(workspace):
            count += 1
            if not file.is_sound():
                found.append(_damage(file, repair))
        found = _with_mismatches(workspace, found)
    try:
        load_settings(workspace.root)
    except UserError as error:
        found.append(Damage(file=str(workspace.settings_file), message=str(error)))
    ok = all(damage.repaired for damage in found)
    return CheckResult(files_checked=count, damaged=tuple(found), ok=ok)


def _damage(file: StoredFile, repair: bool) -> Damage:
    message = _WAYS_OUT[file.role] if file.mend or file.role != "manifest" else _RESTORE
    if repair and file.mend:
        file.mend()
        message = _REPAIRS[file.role]
    return Damage(
        file=str(file.path),
        message=_(message).format(file=file.path),
        repairable=bool(file.mend),
        repaired=repair and bool(file.mend),
    )


def _with_mismatches(workspace: Workspace, found: list[Damage]) -> list[Damage]:
    """The findings after the mismatches, less those that speak of a file named already."""
    messages = []
    with suppress(UserError):  # a damaged manifest, which `found` names already
        messages = mismatches(workspace) if workspace.manifest_file.exists() else []
    named = [damage.file for damage in found if damage.file]
    new = [text for text in messages if not text.startswith(tuple(named))]
    return [*(Damage(file=None, message=text) for text in new), *found]
