"""Listing the files under a prefix, each with its size and something that stands for its version.

fsspec's `find` does it for object stores. It follows no link in a folder, gives no version on a
web server, and is silent about a subfolder that it cannot list, so those two are walked here.
"""

import hashlib
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import urlsplit

from newsbayes.formats.files import is_clutter
from newsbayes.sources.remote import is_refusal

Entry = dict[str, Any]

# What file systems call an object's version. The first that an entry has is taken.
_VERSION_KEYS = (
    *("ETag", "etag", "mtime", "LastModified", "Last-Modified"),
    *("last_modified", "modify", "created", "digest"),
)


def listing(system: Any, prefix: str, unlisted: list[Exception]) -> dict[str, Entry]:
    """The entries by path. The errors of what is forbidden or gone below go to `unlisted`."""
    if "file" in system.protocol:
        return dict(_walk(system, prefix, _on_disk, set(), unlisted))
    if "http" in system.protocol:
        # An index page need not end in a slash, nor be sent on to an address that does.
        is_named_as_folder = not PurePosixPath(urlsplit(prefix).path).suffix
        look = partial(_on_the_web, index=prefix if is_named_as_folder else None)
        return dict(_walk(system, prefix, look, set(), unlisted))
    found: dict[str, Entry] = system.find(prefix, detail=True)
    # Object stores have no empty folders. Elsewhere, `find` is silent about a missing one.
    if not found and "s3" not in system.protocol:
        system.ls(prefix)
    return {path: entry or system.info(path) for path, entry in found.items()}


def version_of(entry: Entry) -> object:
    return next((entry[name] for name in _VERSION_KEYS if entry.get(name)), None)


def _walk(
    system: Any,
    path: str,
    look: Callable[[Any, str], Entry],
    visited: set[str],
    unlisted: list[Exception],
) -> Iterator[tuple[str, Entry]]:
    entry = look(system, path)
    if entry["type"] == "file":
        yield path, entry
    elif entry["type"] == "directory" and entry["place"] not in visited:
        visited.add(entry["place"])
        # Links come last, so that a folder which has both is known by its own name.
        children = system.ls(path, detail=True)
        for child in sorted(children, key=lambda e: (e.get("islink", False), e["name"])):
            name = child["name"].rstrip("/").rpartition("/")[2]
            # An index page also links to itself in other orders, as ?C=N;O=D.
            if is_clutter(name) or (look is not _on_disk and name.startswith(("?", "#"))):
                continue
            try:
                yield from _walk(system, child["name"], look, visited, unlisted)
            except Exception as error:
                if not is_refusal(error):
                    raise
                unlisted.append(error)


def _on_disk(system: Any, path: str) -> Entry:
    if os.path.islink(path) and not os.path.exists(path):  # noqa: PTH110, PTH114
        return {"type": "dead link"}
    entry: Entry = system.info(path)
    return entry | {"place": os.path.realpath(path)} if entry["type"] == "directory" else entry


def _on_the_web(system: Any, url: str, index: str | None) -> Entry:
    try:
        entry: Entry = system.info(url)
    except FileNotFoundError as error:  # whatever went wrong
        raise error.__cause__ or error from None
    is_page = entry.get("mimetype", "text/html") == "text/html"
    if is_page and (url == index or url.endswith("/") or entry["url"].endswith("/")):
        return {"type": "directory", "place": entry["url"]}
    if not version_of(entry):  # then only its content can tell
        with TemporaryFile() as copy:
            system.get_file(url, copy)
            copy.seek(0)
            entry["digest"] = hashlib.file_digest(copy, "sha256").hexdigest()
    return entry
