"""The settings that a model was trained with, and where newsbayes.toml says otherwise."""

from typing import Any

from newsbayes.errors import UserError
from newsbayes.results.models import InForce
from newsbayes.settings import Settings, load_settings
from newsbayes.settings.overrides import as_lines, flattened, merged, of_a_model
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import live_version, open_card, read_registry
from newsbayes.workspace.settings_changes import change_setting


def model_settings(workspace: Workspace, version: str) -> Settings:
    """The workspace's settings, under the version's recipe and what else it was trained with."""
    own = read_registry(workspace).entry(version).overrides
    return load_settings(workspace.root, flags=merged(own, _recipe(workspace, version)))


def in_force(workspace: Workspace) -> InForce | None:
    """Of the live model. None without one, or while it or the settings cannot be read."""
    try:
        version, usual = live_version(workspace), _usual(workspace)
        targets, once = open_card(workspace).recipe.targets, _once(workspace)
    except (UserError, OSError):  # the list of problems names the cause
        return None
    tables = {**_recipe(workspace, version), "targets": targets.model_dump()}
    trained = flattened(tables)
    waiting = {
        keys: value
        for keys, value in usual.items()
        if keys[0] in tables and keys not in once and value != trained.get(keys)
    }
    return InForce(targets=targets, once=as_lines(once), waiting=as_lines(waiting))


def keep_settings(workspace: Workspace) -> tuple[str, ...]:
    """Writes what the live model was given for one training into newsbayes.toml, and returns it."""
    once = _once(workspace)
    for keys, value in once.items():
        change_setting(workspace.settings_file, keys, value)
    return as_lines(once)


def _recipe(workspace: Workspace, version: str) -> dict[str, Any]:
    recipe = open_card(workspace, version).recipe
    tables = recipe.model_dump(mode="json", include={recipe.method.section, "bounds"})
    return {"recipe": recipe.name, **tables}


def _usual(workspace: Workspace) -> dict[tuple[str, ...], Any]:
    return flattened(of_a_model(load_settings(workspace.root)))


def _once(workspace: Workspace) -> dict[tuple[str, ...], Any]:
    own, usual = (
        read_registry(workspace).entry(live_version(workspace)).overrides,
        _usual(workspace),
    )
    return {keys: value for keys, value in flattened(own).items() if value != usual.get(keys)}
