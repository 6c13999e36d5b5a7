"""The model versions side by side, and a person's choice of which is live."""

import polars as pl

from newsbayes.results.models import ListedModel, ModelList
from newsbayes.settings import Settings
from newsbayes.text.class_names import respell
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import editing_registry, live_version, open_model, read_registry
from newsbayes.workspace.versions import read_out_of_fold


def list_models(workspace: Workspace, settings: Settings) -> ModelList:
    """Each version's own scores are on its own labels. `common_accuracy` can be compared."""
    registry = read_registry(workspace)
    scored = [entry.version for entry in registry.versions if entry.accuracy is not None]
    right = pl.DataFrame()
    if registry.live in scored:
        right = read_out_of_fold(workspace, registry.live).select("article_id", "label")
        classes = right["label"].unique().to_list()
        for version in scored:
            theirs = read_out_of_fold(workspace, version).select("article_id", "predicted")
            today = respell(theirs["predicted"].unique(), classes, settings.labels.map)
            names = {old: new or "" for old, new in today.items() if old not in classes}
            is_right = pl.col("predicted").replace(names) == pl.col("label")
            right = right.join(theirs, on="article_id").with_columns(is_right.alias(version))
            right = right.drop("predicted")
    reference = registry.reference_or_live()
    return ModelList(
        live_version=registry.live,
        reference_version=reference.version if reference else None,
        common_articles=right.height,
        models=tuple(
            ListedModel(
                **entry.model_dump(exclude={"gate", "overrides"}),
                state=registry.state(entry.version),
                promoted_by_hand=bool(entry.gate and entry.gate.reasons and not entry.held_back),
                common_accuracy=right.select(pl.col(entry.version).mean()).item()
                if entry.version in right.columns
                else None,
            )
            for entry in registry.versions
        ),
    )


def promote(workspace: Workspace, version: str) -> None:
    """Puts the version live whatever the gate said, and makes it the reference."""
    open_model(workspace, version)
    with editing_registry(workspace) as registry:
        registry.promote(version)


def roll_back(workspace: Workspace) -> str:
    """Returns the version that is live again."""
    live_version(workspace)
    with editing_registry(workspace) as registry:
        registry.roll_back()
        return open_model(workspace, registry.live).version
