"""The commands about models: the registry, and why a model says what it says."""

from dataclasses import asdict
from typing import Annotated

import typer

from newsbayes.cli.common import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, emit
from newsbayes.errors import UserError
from newsbayes.store.registry import editing_registry, live_version, open_model, read_registry
from newsbayes.store.workspace import Workspace

commands = typer.Typer()

models = typer.Typer(help="List the model versions, or change which is live.", no_args_is_help=True)
commands.add_typer(models, name="models")


@models.command("list")
def list_models(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False
) -> None:
    """The versions, oldest first, with their out-of-fold scores."""
    registry = read_registry(Workspace.at(workspace))
    rows = [{**dict(entry), "state": registry.state(entry.version)} for entry in registry.versions]
    line = (
        "{version}  {created_at:%Y-%m-%d %H:%M} UTC  {articles:>9,} articles  "
        "accuracy {accuracy:.3f}  macro F1 {macro_f1:.3f}  {state}"
    )
    text = "\n".join(line.format(**row) for row in rows) or "No model has been trained."
    emit(as_json, {"live_version": registry.live, "models": rows}, text)


@models.command()
def promote(
    version: str, workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False
) -> None:
    """Put this version live, whatever the gate said."""
    store = Workspace.at(workspace)
    open_model(store, version)
    with editing_registry(store) as registry:
        registry.promote(version)
    emit(as_json, {"live_version": version}, f"{version} is live.")


@models.command()
def rollback(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """Go back to the model that was live before. It stays until labels or settings change."""
    store = Workspace.at(workspace)
    live_version(store)
    with editing_registry(store) as registry:
        registry.roll_back()
        open_model(store, registry.live)
    emit(as_json, {"live_version": registry.live}, f"{registry.live} is live again.")


@commands.command()
def explain(
    text: Annotated[str, typer.Argument(help="An article: its title, its body or both.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """The label of a text, and the terms for and against it."""
    if not any(map(str.isalnum, text)):
        raise UserError("The text has nothing but punctuation. Give the words of an article.")
    explanation = open_model(Workspace.at(workspace)).explain(text)
    found = explanation.prediction
    lines = [
        f"{found.predicted}, with confidence {found.confidence:.2f}; then {found.runner_up}, "
        f"{found.runner_up_confidence:.2f}." + " It needs review." * found.needs_review
    ]
    for label, sign in ((found.predicted, 1), (found.runner_up, -1)):
        weights = ((e.term, round(e.weight * sign, 2)) for e in explanation.terms)
        terms = [f"{term} {weight:.2f}" for term, weight in weights if weight > 0]
        lines.append(f"For {label}: {', '.join(terms) or 'no known term'}")
    data = {**asdict(found), "terms": [asdict(term) for term in explanation.terms]}
    emit(as_json, data, "\n".join(lines))
