"""The classes that the live model lacks, and that have too few articles to join it."""

from collections.abc import Mapping

from newsbayes.settings import Settings
from newsbayes.text.class_names import children_of, class_key
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import open_card, read_registry


def waiting_classes(
    workspace: Workspace, sizes: Mapping[str, int], settings: Settings
) -> dict[str, int]:
    """The number of articles of each. A class that the settings name was asked for, and joins."""
    small = {name: size for name, size in sizes.items() if size < settings.labels.min_articles}
    if not small or not read_registry(workspace).live:
        return {}
    asked = (*settings.labels.map.values(), *settings.classes, settings.labels.none)
    names = (*open_card(workspace).classes, *asked)
    known = set(map(class_key, (*names, *children_of(names))))
    return {name: n for name, n in small.items() if class_key(name) not in known}
