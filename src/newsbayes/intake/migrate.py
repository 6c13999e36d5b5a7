"""A format-1 workspace to format 2, with one commit: it is either the old one or the new one."""

import logging
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from newsbayes.formats.files import SourceFile
from newsbayes.formats.records.growing import Tail
from newsbayes.formats.records.options import ReadOptions
from newsbayes.i18n import _
from newsbayes.intake import format_1
from newsbayes.intake.digests import checksum
from newsbayes.intake.readings import Reading, standing_readings
from newsbayes.intake.staging import Staging
from newsbayes.settings import Settings
from newsbayes.settings.sources import options_for
from newsbayes.sources.reading import FileError, read_rows
from newsbayes.workspace.folder import FORMAT_VERSION, Workspace
from newsbayes.workspace.writing import scratch, writing

logger = logging.getLogger(__name__)


def migrate(workspace: Workspace, settings: Settings) -> None:
    """Brings the workspace to the present format, if it has an earlier one.

    Format 1 kept no rows, so the files that are still in place are read again for them. No
    article, label, model or prediction changes.
    """
    if workspace.manifest().format_version == FORMAT_VERSION:
        return
    with writing(workspace) as before:
        if before.format_version == FORMAT_VERSION:
            return
        logger.info(_("Converting the workspace to format 2. This happens once."))
        manifest = format_1.with_new_columns(workspace, before)
        staging = Staging(scratch(workspace), settings.storage.shard_chars)
        recovered: list[Reading] = []
        latest = {reading.file: reading for reading in standing_readings(workspace, manifest)}
        for reading in latest.values():
            with format_1.file_as_it_was(workspace, reading) as path:
                if path and (staged := _stage(workspace, reading, path, settings, staging)):
                    recovered.append(staged)
        workspace.commit(format_1.with_rows(workspace, manifest, staging, recovered))


def _stage(
    workspace: Workspace, reading: Reading, path: Path, settings: Settings, staging: Staging
) -> Reading | None:
    """The reading with its bookmark, once its rows are staged; None if they cannot be read."""
    flags = ReadOptions.model_validate_json(reading.flags)
    options = options_for(workspace.inside(reading.file), settings.read, settings.sources, flags)
    file, tail = SourceFile(path, reading.folder_label), Tail()
    try:
        with closing(read_rows(file, options, settings.limits, tail=tail)) as rows:
            for row in rows:
                staging.add(reading.sequence, reading.source, row)
    except FileError:
        staging.drop(reading.sequence)
        return None
    if not tail.reached:
        return reading
    bookmark = tail.reached.model_dump_json()
    return replace(reading, bookmark=bookmark, checksum=checksum(path, tail.reached.offset))
