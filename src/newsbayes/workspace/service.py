"""service/: what `serve` leaves for other processes, such as its addresses and its schedules."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel

from newsbayes import atomic
from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.versioned import read_versioned
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.report_folders import overview_file

_FORMAT_VERSION = 1


class ServiceRecord(BaseModel):
    """The workspace's latest `serve`. It holds no password."""

    format_version: int = _FORMAT_VERSION
    machine: str
    api_url: str
    is_own_server: bool
    reports_url: str
    reports_port: int
    due: dict[str, list[datetime]]
    """For each scheduled flow, the times that no run has met yet, earliest first."""
    is_stopped: bool = False
    """Whether it was asked to stop, and did."""


def read_service(workspace: Workspace) -> ServiceRecord | None:
    """The record, unless it is missing or damaged. The next `serve` writes it anew."""
    with suppress(OSError, UserError):
        return read_versioned(_file(workspace, "serve.json"), ServiceRecord, _FORMAT_VERSION)
    return None


def write_service(workspace: Workspace, record: ServiceRecord) -> None:
    atomic.write_text(_file(workspace, "serve.json"), record.model_dump_json(indent=1))


@contextmanager
def serving(workspace: Workspace) -> Iterator[None]:
    """Holds the `serve` lock. It tries for a second, since `is_served` takes it for a moment."""
    for _attempt in range(10):
        with workspace.lock_if_free("serve") as is_free:
            if is_free:
                workspace.reports.mkdir(exist_ok=True)
                yield
                return
        time.sleep(0.1)
    message = _("{workspace} is being served already. Stop that `serve` first.")
    raise UserError(message.format(workspace=workspace.root))


def is_served(workspace: Workspace) -> bool:
    """Whether a `serve` holds the workspace's lock. A user who may only read it cannot tell."""
    with suppress(OSError), workspace.lock_if_free("serve") as is_free:
        return not is_free
    return True


def running_service(workspace: Workspace) -> ServiceRecord | None:
    """The record of the `serve` that is running now."""
    record = read_service(workspace)
    return record if record and not record.is_stopped and is_served(workspace) else None


def password_file(workspace: Workspace) -> Path:
    return _file(workspace, "password")


def own_password(workspace: Workspace) -> str:
    """The USER:PASSWORD of a `serve` that was given none. It is made once, and is private."""
    (file := password_file(workspace)).parent.mkdir(exist_ok=True)
    file.touch(0o600)
    file.chmod(0o600)  # a backup may have brought it back open to all
    if not (password := read_password(workspace)):
        password = f"newsbayes:{secrets.token_urlsafe(18)}"
        file.write_text(f"{password}\n", "utf-8")
    return password


def read_password(workspace: Workspace) -> str | None:
    with suppress(OSError, ValueError):
        return password_file(workspace).read_text("utf-8").strip() or None
    return None


def drop_password(workspace: Workspace) -> None:
    password_file(workspace).unlink(missing_ok=True)


def report_url(workspace: Workspace, path: Path | str | None = None) -> str | None:
    """The address of a file under reports/, or of the overview, while `serve` runs."""
    file = workspace.root / (path or overview_file(workspace))
    service = running_service(workspace)
    if not service or not file.is_relative_to(workspace.reports):
        return None
    return f"{service.reports_url}/{quote(file.relative_to(workspace.reports).as_posix())}"


def note_time(workspace: Workspace, event: str) -> None:
    """Keeps the present time as that of the latest `event`, such as the start of a flow."""
    atomic.write_text(_file(workspace, f"last-{event}"), datetime.now(UTC).isoformat())


def last_time(workspace: Workspace, event: str) -> datetime | None:
    with suppress(OSError, ValueError):
        return datetime.fromisoformat(_file(workspace, f"last-{event}").read_text("utf-8"))
    return None


def last_change(workspace: Workspace) -> float:
    """When a run or a command last wrote the overview."""
    return file.stat().st_mtime if (file := overview_file(workspace)).exists() else 0


def _file(workspace: Workspace, name: str) -> Path:
    return workspace.root / "service" / name
