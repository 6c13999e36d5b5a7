"""The classes that the live model lacks, and that have too few articles to join it."""

import polars as pl

from newsbayes.settings import Settings
from newsbayes.text.class_names import class_key
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import open_card, read_registry


def waiting_classes(workspace: Workspace, labels: pl.Series, settings: Settings) -> dict[str, int]:
    """The number of articles of each. A class that the settings name was asked for, and joins."""
    small = labels.value_counts().filter(pl.col("count") < settings.labels.min_articles)
    if not small.height or not read_registry(workspace).live:
        return {}
    asked = (*settings.labels.map.values(), *settings.classes, settings.labels.none)
    known = set(map(class_key, (*open_card(workspace).classes, *asked)))
    return {name: n for name, n in small.sort("label").iter_rows() if class_key(name) not in known}
