"""Fields inside a record's objects and lists, named by a path such as `data.text`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

GROUP = "list_key"
"""The column for the key of the list in which a record stands, as in {"体育": […], "财经": […]}."""
_MAX_DEPTH = 8


class Lifted(dict[str, object]):
    """A record with the fields of its inner object at the top. `own` is the record as it came."""

    def __init__(self, cells: Mapping[str, object], own: dict[str, object]) -> None:
        super().__init__(cells)
        self.own = own
        self.group_column: str | None = None
        """The label's column, where the record has it from the group that encloses it."""


def own_cells(cells: dict[str, object]) -> dict[str, object]:
    return cells.own if isinstance(cells, Lifted) else cells


def field(cells: dict[str, object], name: str) -> object:
    """The cell of a column, or else the value at a path, or None."""
    if name in cells:
        return cells[name]
    value = follow(own_cells(cells), path := name.split("."))
    return follow(cells, path) if value is None and isinstance(cells, Lifted) else value


def decoded(value: object) -> object:
    """The object or list that a text holds as JSON, as in CSV and SQL, or else the value."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def follow(value: object, path: Sequence[str]) -> object:
    """The value at the path. In a list, a number from 0 takes one item and a name takes all."""
    if not path:
        return value
    value = decoded(value)
    if isinstance(value, dict):
        return follow(value.get(path[0]), path[1:])
    if not isinstance(value, list):
        return None
    if path[0].isdecimal():
        return follow(value[int(path[0])], path[1:]) if int(path[0]) < len(value) else None
    found = [follow(item, path) for item in value if isinstance(item, dict)]
    items = [item for each in found for item in (each if isinstance(each, list) else [each])]
    return [item for item in items if item is not None] or None


def leaves(cells: Mapping[str, object], depth: int = 0) -> Iterator[tuple[str, object]]:
    """Each path that ends in a plain value or a list of them, with that value."""
    for name, value in cells.items():
        items = value if isinstance(value, list) else [value]
        objects = [item for item in items if isinstance(item, dict)]
        if not objects or depth == _MAX_DEPTH:
            yield name, value
            continue
        for item in objects:
            yield from ((f"{name}.{path}", leaf) for path, leaf in leaves(item, depth + 1))
