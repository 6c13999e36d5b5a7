"""The `demo` command."""

from importlib.resources import files
from pathlib import Path

import typer

from newsbayes import atomic
from newsbayes.cli.common import (
    JsonOption,
    WorkspaceOption,
    emit,
)
from newsbayes.cli.launch import launch
from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()


_DEMO_FILES = {"labelled.jsonl": "demo-labelled.jsonl", "unlabelled.jsonl": "demo-new.jsonl"}


@commands.command()
def demo(workspace: WorkspaceOption = Path("demo-workspace"), as_json: JsonOption = False) -> None:
    """Run the whole pipeline on a small bundled sample, which a model wrote."""
    from newsbayes.demo.first_day import first_day
    from newsbayes.reports.summaries.score_summary import narrate_score
    from newsbayes.reports.summaries.train_summary import narrate_train
    from newsbayes.reports.summary import command
    from newsbayes.results.train import DemoResult

    store = Workspace.at(workspace)
    inbox = {path.name for path in store.inbox.glob("*")}
    ours = set(_DEMO_FILES.values())
    if inbox - ours or (store.manifest().articles and not inbox):
        raise UserError(
            _(
                "{workspace} holds news of your own, which the sample would mix with.\n"
                "Give the demo a new folder with --workspace."
            ).format(workspace=store.root)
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
        "" if as_json else first_day(),
        narrate_train(trained, store.root).text(),
        narrate_score(scored, store.root).text(),
        _("The sample is small and model-written, so its score says nothing of real accuracy."),
        _("Report: {page}").format(page=trained.report),
        _("To review its articles at the editors' desk, run these and open the link:")
        + f"\n  {command(store.root, 'editors', 'add', 'me')}\n  {command(store.root, 'desk')}",
    )
    emit(
        as_json, DemoResult(report=trained.report, train=trained, score=scored), "\n\n".join(texts)
    )
