"""Whether a candidate would undo a person's rollback.

The gate passed the model that was rolled back. So it would pass the next one from the same causes.
"""

import polars as pl

from newsbayes.training.plan import Plan
from newsbayes.workspace.registry import Registry, open_card
from newsbayes.workspace.versions import read_training, unreadable_file

_LABEL = ("article_id", "label")


def repeated_version(plan: Plan, registry: Registry, live: str) -> str | None:
    """The earliest model that was rolled back, if nothing that it was made of has been mended.

    Another setting is a mend. So is the loss of most of the labels that some file brought to it.
    """
    since = registry.entry(live).created_at
    later = (entry.version for entry in registry.versions if entry.created_at > since)
    for version in (version for version in later if version in registry.set_aside):
        if unreadable_file(plan.workspace, version):
            continue
        card = open_card(plan.workspace, version)
        brought = read_training(plan.workspace, version).join(
            read_training(plan.workspace, live), on=_LABEL, how="anti"
        )
        found = brought.join(plan.labels.select(*_LABEL, stays=True), on=_LABEL, how="left")
        by_file = found.group_by("file_id").agg(is_mended=pl.col("stays").is_null().mean() > 0.5)
        if (card.recipe, card.text) == (plan.recipe, plan.text) and not by_file["is_mended"].any():
            return version
    return None
