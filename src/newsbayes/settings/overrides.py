"""Settings that a model was trained with in place of the workspace's, as nested TOML tables."""

from collections.abc import Mapping
from typing import Any

import tomlkit

from newsbayes.settings import Settings

# The settings that decide a model. The others, such as alerts' URLs, are never recorded.
_OF_A_MODEL = {
    "recipe",
    "classes",
    "text",
    "labels",
    "targets",
    "bayes",
    "paper",
    "encoder",
    "bounds",
}


def overrides(settings: Settings, usual: Settings) -> dict[str, Any]:
    """What has to be laid over `usual` to train the model that `settings` trains."""
    return _differences(of_a_model(settings), of_a_model(usual))


def of_a_model(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(mode="json", include=_OF_A_MODEL)


def flattened(tables: Mapping[str, Any]) -> dict[tuple[str, ...], Any]:
    """Each value, by its key and those of the tables that it lies in."""
    flat: dict[tuple[str, ...], Any] = {}
    for key, value in tables.items():
        inner = flattened(value) if isinstance(value, Mapping) else {(): value}
        flat |= {(key, *keys): each for keys, each in inner.items()}
    return flat


def as_lines(flat: Mapping[tuple[str, ...], Any]) -> tuple[str, ...]:
    """As TOML with dotted keys."""
    return tuple(
        f"{tomlkit.key(keys).as_string()} = {tomlkit.item(value).as_string()}"
        for keys, value in sorted(flat.items())
    )


def merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Both, table by table. Where both have a value, `over` wins."""
    tables = {
        key: merged(under[key], value)
        for key, value in over.items()
        if isinstance(value, Mapping) and isinstance(under.get(key), Mapping)
    }
    return {**under, **over, **tables}


def _differences(ours: Mapping[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _differences(value, usual[key]) if isinstance(usual.get(key), Mapping) else value
        for key, value in ours.items()
        if value != usual.get(key) and value is not None
    }
