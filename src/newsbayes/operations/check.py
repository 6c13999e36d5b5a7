"""Verifying a workspace: each damaged file, the way out, and the repair of what is derivable."""

from contextlib import ExitStack

from newsbayes.errors import DamagedFileError, UserError
from newsbayes.i18n import _, mark
from newsbayes.operations.integrity import Role, StoredFile, foundations, stored_files
from newsbayes.results.check import CheckResult, Damage
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.migrations import migrate

_WAYS_OUT: dict[Role, str] = {
    "stamp": mark("{file} is missing or damaged. --repair writes it again."),
    "table": mark(
        "{file} is missing or damaged. Restore it from a backup. Without one, read your files and "
        "sources into a new workspace."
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
    "cache": mark("{file} is damaged. --repair deletes it, and later runs do without it."),
}
_REPAIRS: dict[Role, str] = {
    "stamp": mark("{file} was written again."),
    "model": mark("{file} was damaged, so its model was set aside. Run `newsbayes train`."),
    "predictions": mark("{file} was damaged, so it was set aside. Run `newsbayes score`."),
    "cache": mark("{file} was damaged, so it was deleted."),
}


def check(workspace: Workspace, *, repair: bool = False) -> CheckResult:
    """Reads the whole workspace, once no run is writing to it. Only `repair` changes it."""
    if not workspace.database_file.exists():
        workspace.require()
    try:
        migrate(workspace.root)
    except DamagedFileError as error:
        if error.path != workspace.manifest_file or not workspace.database_file.exists():
            raise UserError(_(_WAYS_OUT["table"]).format(file=error.path)) from None
    count = len(first := foundations(workspace))
    found = [_damage(file, repair) for file in first if not file.is_sound()]
    if all(damage.repaired for damage in found):
        with ExitStack() as stack:
            for name in ("train", "study", "score", "feed", "stories", "store", "catalogue"):
                stack.enter_context(workspace.lock(name))
            for file in stored_files(workspace):
                count += 1
                if not file.is_sound():
                    found.append(_damage(file, repair))
    try:
        load_settings(workspace.root)
    except UserError as error:
        found.append(Damage(file=str(workspace.settings_file), message=str(error)))
    ok = all(damage.repaired for damage in found)
    return CheckResult(files_checked=count, damaged=tuple(found), ok=ok)


def _damage(file: StoredFile, repair: bool) -> Damage:
    message = _WAYS_OUT[file.role]
    if repair and file.mend:
        file.mend()
        message = _REPAIRS[file.role]
    return Damage(
        file=str(file.path),
        message=_(message).format(file=file.path),
        repairable=bool(file.mend),
        repaired=repair and bool(file.mend),
    )
