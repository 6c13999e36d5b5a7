"""The commands that run a flow."""

from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from newsbayes import atomic
from newsbayes.cli.common import (
    DEFAULT_WORKSPACE,
    BaselineOption,
    JsonOption,
    Paths,
    WorkersOption,
    WorkspaceOption,
    absolute,
    emit,
    with_read_flags,
)
from newsbayes.cli.launch import launch
from newsbayes.errors import UserError
from newsbayes.ingest.options import ReadOptions, options_for
from newsbayes.models.registry import live_version
from newsbayes.recipes import RecipeName
from newsbayes.reports.narration import (
    narrate_evaluate,
    narrate_ingest,
    narrate_score,
    narrate_train,
)
from newsbayes.results import DemoResult
from newsbayes.settings import load_settings
from newsbayes.store.workspace import Workspace

_DEMO_FILES = {"labelled.jsonl": "demo-labelled.jsonl", "unlabelled.jsonl": "demo-new.jsonl"}
_PREVIEWED_FILES = 20


def demo(workspace: WorkspaceOption = Path("demo-workspace"), as_json: JsonOption = False) -> None:
    """Run the whole pipeline on a small bundled sample, which a model wrote."""
    store = Workspace.at(workspace)
    inbox = {path.name for path in store.inbox.glob("*")}
    ours = set(_DEMO_FILES.values())
    if inbox - ours or (store.manifest().articles and not inbox):
        raise UserError(
            f"{store.root} holds news of your own, which the sample would mix with.\n"
            "Give the demo a new folder with --workspace."
        )
    load_settings(store.root)
    store.create()
    for source, name in _DEMO_FILES.items():
        if name not in inbox:
            atomic.write_text(
                store.inbox / name, (files("newsbayes.demo") / source).read_text("utf-8")
            )
    trained, scored = launch("train", workspace), launch("score", workspace)
    texts = (
        narrate_train(trained, store.root).text(),
        narrate_score(scored, store.root).text(),
        "The sample is small and model-written, so its score says nothing of real accuracy.",
        f"Report: {trained.report}",
    )
    emit(
        as_json, DemoResult(report=trained.report, train=trained, score=scored), "\n\n".join(texts)
    )


@with_read_flags
def ingest(
    read: ReadOptions,
    paths: Paths = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how the files would be read; store nothing.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Read files or folders, by default the inbox, into the article store."""
    store = Workspace.at(workspace)
    if dry_run:
        _preview(store, paths or [store.inbox], read, as_json)
    else:
        result = launch("ingest", workspace, paths=absolute(paths), read=read)
        emit(as_json, result, narrate_ingest(result, store.root).text())


def _preview(store: Workspace, paths: list[Path], read: ReadOptions, as_json: bool) -> None:
    from newsbayes.ingest.files import discover
    from newsbayes.ingest.preview import preview

    settings, found = load_settings(store.root), discover(paths)
    previews = [
        preview(
            file, options_for(file.path, settings.read, settings.sources, read), settings.limits
        )
        for file in found[:_PREVIEWED_FILES]
    ]
    if previews and all(shown.error for shown in previews):
        raise UserError(previews[0].error)
    data = {"files": len(found), "previews": [shown.model_dump(mode="json") for shown in previews]}
    ending = f"{len(previews)} of {len(found)} files shown. Nothing was stored."
    emit(as_json, data, "\n\n".join([*(shown.render() for shown in previews), ending]))


@with_read_flags
def train(
    read: ReadOptions,
    paths: Paths = None,
    recipe: Annotated[RecipeName | None, typer.Option(help="In place of the setting.")] = None,
    settings: Annotated[
        Path | None, typer.Option(help="A TOML file whose settings win, such as the study's.")
    ] = None,
    workers: WorkersOption = None,
    baseline: BaselineOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Ingest, segment, count, estimate and evaluate; put the model live unless it is worse."""
    result = launch(
        "train",
        workspace,
        paths=absolute(paths),
        recipe=recipe,
        read=read,
        settings_file=settings and settings.resolve(),
        workers=workers,
        baseline=baseline,
    )
    emit(as_json, result, narrate_train(result, Workspace.at(workspace).root).text())


@with_read_flags
def score(
    read: ReadOptions,
    paths: Paths = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .parquet, .csv, .jsonl or .xlsx file.")
    ] = None,
    date: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The day to file them under.")
    ] = None,
    workers: WorkersOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Label the articles that wait in the workspace or, with --output, the given files."""
    store, given = Workspace.at(workspace), absolute(paths)
    live_version(store)
    if bool(given) != bool(output) or (given and date):
        raise UserError(
            "Give both PATH and --output to label files, or neither to score the inbox.\n"
            "--date goes with the inbox only."
        )
    if output:
        output = output.expanduser().resolve()
        result = launch(
            "score_files", workspace, paths=given, output=output, read=read, workers=workers
        )
    else:
        result = launch("score", workspace, date=date and date.date(), read=read, workers=workers)
    emit(as_json, result, narrate_score(result, store.root).text())


@with_read_flags
def evaluate(
    read: ReadOptions,
    paths: Annotated[list[Path], typer.Argument(help="Labelled files or folders.")],
    workers: WorkersOption = None,
    baseline: BaselineOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Hold the live model against labelled files, which are not stored."""
    store, given = Workspace.at(workspace), absolute(paths)
    live_version(store)
    result = launch(
        "evaluate", workspace, paths=given, read=read, workers=workers, baseline=baseline
    )
    emit(as_json, result, narrate_evaluate(result, store.root).text())
