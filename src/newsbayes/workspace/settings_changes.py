"""Changing newsbayes.toml without losing its comments."""

from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from newsbayes import atomic


def change_setting(file: Path, keys: tuple[str | int, ...], value: object, note: str = "") -> None:
    """Sets one key, given with the tables that it lies in. The rest of the file stays as it is.

    The `note` becomes the line's comment, where the table is not written on one line.
    """
    file = file.resolve()
    document = tomlkit.parse(file.read_text("utf-8-sig") if file.exists() else "")
    table: Any = document
    for key in keys[:-1]:
        if isinstance(key, str) and key not in table:
            table[key] = {}
        table = table[key]
    table[keys[-1]] = value
    if note and not isinstance(table, InlineTable):
        table[keys[-1]].comment(" ".join(note.split()))
    atomic.write_text(file, tomlkit.dumps(document))
