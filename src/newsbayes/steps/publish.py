"""Save a candidate and enter it in the registry."""

from pathlib import Path

from newsbayes.steps.estimate import Candidate
from newsbayes.store.registry import Entry, editing_registry


def publish(candidate: Candidate, report: Path, held_back: tuple[str, ...]) -> None:
    """The registry is written last: until then, the run might as well not have happened."""
    workspace, card = candidate.plan.workspace, candidate.model.card
    candidate.save()
    with editing_registry(workspace) as registry:
        registry.record(
            Entry(
                version=card.version,
                created_at=card.created_at,
                recipe=card.recipe.name,
                articles=sum(card.class_sizes),
                accuracy=card.scores.accuracy,
                macro_f1=card.scores.macro_f1,
                report=report.relative_to(workspace.root).as_posix(),
                held_back=held_back,
            )
        )
