"""The commands that ask a person for labels."""

from pathlib import Path
from typing import Annotated

import typer

from newsbayes.cli.common import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, emit
from newsbayes.errors import UserError
from newsbayes.reports.summary import command
from newsbayes.settings import load_settings
from newsbayes.store.registry import open_model
from newsbayes.store.workspace import Workspace

commands = typer.Typer()


@commands.command()
def review(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default a new workbook in review/.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most articles, least sure first.")] = 1000,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Export the doubtful articles. Ingesting the corrected file relabels them."""
    from datetime import datetime

    from newsbayes.export.review import write_review
    from newsbayes.steps.review import review_queue, with_excerpts

    store = Workspace.at(workspace)
    classes = open_model(store).classes
    queue = review_queue(store, load_settings(store.root).labels.map)
    if output is None:
        output = store.root / "review" / f"review-{datetime.now():%Y%m%d-%H%M%S}.xlsx"
        output.parent.mkdir(exist_ok=True)
    if output.exists():
        raise UserError(f"{output} exists, and may hold corrections. Choose another --output.")
    write_review(with_excerpts(store, queue.head(limit)), classes, output)
    data = {
        "exported": min(limit, queue.height),
        "waiting": queue.height,
        "output": output.resolve(),
    }
    text = (
        "{exported:,} of {waiting:,} doubtful articles are in {output}\n".format(**data)
        + "Fill in corrected_label where you are sure, save, and run:\n  "
        + command(store.root, "ingest", str(data["output"]))
    )
    emit(as_json, data, text)
