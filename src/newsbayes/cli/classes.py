"""The commands that change the classes, and what leads to them."""

from typing import Annotated

import typer

from newsbayes.cli.common import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, emit
from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace

commands = typer.Typer()


@commands.command()
def keywords(
    name: Annotated[str, typer.Argument(help="A class, which may be new.")],
    words: Annotated[
        list[str] | None, typer.Argument(help="Words that mark it.", show_default=False)
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """List a class in the settings, or give it more keywords."""
    from newsbayes.labels.editing import add_keywords
    from newsbayes.reports.wording import series

    store = Workspace.at(workspace)
    store.require()
    was_open = not load_settings(store.root).classes
    listed = add_keywords(store, name, words or [])
    lines = [_("{name} is listed. Its keywords: {words}")]
    if was_open:
        lines.append(_("[classes] now lists every class, and no other label will become one."))
    text = "\n".join(line.format(name=name, words=series(listed) or "–") for line in lines)
    emit(as_json, {"keywords": listed}, text)


@commands.command(name="map")
def map_labels(
    label: Annotated[
        str | None, typer.Argument(help="One label, which no row need have yet.")
    ] = None,
    target: Annotated[str | None, typer.Argument(help='Its class, or "" for nothing.')] = None,
    source: Annotated[
        str | None, typer.Option(help="For this source only: its match, name, table or URL.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the proposals.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Map channels to your classes. Without a label, write a proposal for each unknown one."""
    from newsbayes.labels.channels import unknown_labels
    from newsbayes.labels.classes import ClassList
    from newsbayes.labels.editing import map_label, source_number
    from newsbayes.reports.classes import evidence, proposals_text
    from newsbayes.workspace.registry import open_model
    from newsbayes.workspace.store.compaction import beside_compaction

    store = Workspace.at(workspace)
    store.require()
    if label is not None:
        if target is None or dry_run:
            raise UserError(_('Give the label and its class or "", and no --dry-run.'))
        map_label(store, label, target, source)
        emit(as_json, {"labels": [{"label": label, "proposal": target}]}, _counts_as(label, target))
        return
    settings = load_settings(store.root)
    if not settings.classes:
        raise UserError(_("Every label is a class, until you list yours under [classes]."))
    open_model(store)  # the proposals need it
    only = None if source is None else settings.sources[source_number(settings, source)]
    classes = ClassList.of(store, settings)
    found = beside_compaction(store, lambda: unknown_labels(store, classes, only))
    for each in [] if dry_run else found:
        map_label(store, each.label, each.proposal or "", source, evidence(each))
    text = proposals_text(found, store.settings_file, is_written=not dry_run)
    emit(as_json, {"labels": [each.model_dump() for each in found]}, text)


@commands.command()
def rename(
    old: Annotated[str, typer.Argument(help="A class, or a mistyped label.")],
    new: Annotated[str, typer.Argument(help='Its new name, or "" to drop its labels.')],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Rename a class, or merge it into another. This writes labels.map in the settings."""
    from newsbayes.labels import editing

    store = Workspace.at(workspace)
    articles = editing.rename(store, old, new)
    emit(as_json, {"articles": articles}, _counts_as(old, new))


@commands.command()
def groups(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """Show the recent articles that fit no class, in groups."""
    from newsbayes.labels.groups import find_groups
    from newsbayes.reports.classes import groups_text
    from newsbayes.workspace.store.compaction import beside_compaction

    store = Workspace.at(workspace)
    settings = load_settings(store.root)
    found = beside_compaction(store, lambda: find_groups(store, settings))
    text = groups_text(found, store.root, settings.labels.none)
    emit(as_json, {"groups": [group.model_dump() for group in found]}, text)


@commands.command()
def answer(
    group: Annotated[str, typer.Argument(help="Its id, as `groups` and the overview show it.")],
    name: Annotated[str, typer.Argument(help="A class, or labels.none (其他).")],
    new: Annotated[bool, typer.Option("--new", help="Make it a new class.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Label a whole group of articles that fit no class."""
    from newsbayes.labels.groups import answer_group
    from newsbayes.reports.classes import answer_text

    store = Workspace.at(workspace)
    given = answer_group(store, load_settings(store.root), group, name, is_new=new)
    emit(as_json, given, answer_text(given, store.root))


def _counts_as(old: str, new: str) -> str:
    text = _(
        "The label {old} counts as {new} in the next feed, and in the model after the next "
        "training."
    )
    if not new:
        text = _(
            "The label {old} does not count in the next feed, nor in the model after the next "
            "training."
        )
    return text.format(old=old, new=new)
