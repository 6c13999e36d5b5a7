"""Settings that a model was trained with in place of the workspace's, as nested TOML tables."""

from collections.abc import Mapping
from typing import Any

from newsbayes.settings import Settings

# The settings that decide a model. The others, such as alerts' URLs, are never recorded.
_OF_A_MODEL = {"recipe", "classes", "text", "labels", "targets", "bayes", "paper", "bounds"}


def overrides(settings: Settings, usual: Settings) -> dict[str, Any]:
    """What has to be laid over `usual` to train the model that `settings` trains."""
    return _differences(
        *(s.model_dump(mode="json", include=_OF_A_MODEL) for s in (settings, usual))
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
