"""Change the classes and the maps, by writing to the settings."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from newsbayes.errors import UserError
from newsbayes.features.labels import label_counts, label_lists
from newsbayes.i18n import _
from newsbayes.labels.channels import unknown_labels
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels, standing_events
from newsbayes.models.training import learnable
from newsbayes.settings import Settings, load_settings
from newsbayes.text.class_names import class_key, levels_of
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import open_card, read_registry
from newsbayes.workspace.settings_changes import change_setting


def rename(workspace: Workspace, old: str, new: str) -> int:
    """Returns how many articles the class has. An empty `new` drops their labels.

    A parent takes its children along.
    """
    classes, manifest = ClassList.of(workspace, load_settings(workspace.root)), workspace.manifest()
    labels = effective_labels(workspace, manifest, classes)
    sizes = label_counts(labels)
    children = _children_renamed([*sizes, *classes.names], classes, old, new)
    own = [name for name in sizes if name in children or class_key(name) == class_key(old)]
    articles = int(label_lists(labels).list.eval(pl.element().is_in(own)).list.any().sum())
    if not (articles or children) and class_key(old) not in map(class_key, classes.names):
        unknown = classes.classify_each(standing_events(workspace, manifest))[
            "unknown"
        ].drop_nulls()
        articles = sum(class_key(name) == class_key(old) for name in unknown)
        if not articles:
            message = _(
                "No article has the label {name}. `newsbayes status` lists the classes, and "
                "`newsbayes map` takes a label that is still to come."
            )
            raise UserError(message.format(name=old))
        map_label(workspace, old, new)
        return int(articles)
    changes = {old: new, **children}
    for change in changes.items():
        check_stays(workspace, classes, *change)
    for change in changes.items():
        _lead_to(workspace, classes.mapping, *change)
    if classes.is_none(old) and new and not _is_class(workspace, classes, new):
        change_setting(workspace.settings_file, ("labels", "none"), new)
    return int(articles)


def _children_renamed(
    names: Iterable[str], classes: ClassList, old: str, new: str
) -> dict[str, str]:
    """The new name of each child of `old`. There are two levels, so it goes under the new top."""
    top, is_gone = levels_of(new)[0], not class_key(new) or classes.is_none(new)
    if top != new and class_key(top) == class_key(old):  # only its own articles get a child's name
        return {}
    return {
        name: new if is_gone else "/".join([top, *rest])
        for name in names
        for parent, *rest in [levels_of(name)]
        if rest and class_key(parent) == class_key(old)
    }


def map_label(
    workspace: Workspace, label: str, target: str, source: str | None = None, note: str = ""
) -> None:
    """Maps a label, which no row need have yet, to a class, to none, or by "" to nothing."""
    settings = load_settings(workspace.root)
    classes = ClassList.of(workspace, settings)
    if not class_key(label):
        raise UserError(_("A label cannot be blank."))
    is_class = class_key(target) in map(class_key, classes.names)
    if source or not is_class:  # a source's map leads into the other
        check_stays(workspace, classes, "" if source else label, target)
    if classes.listed and class_key(target) and not is_class:
        message = _(
            "{name} is not under [classes]. Check the spelling, or list it first with "
            "`newsbayes keywords`."
        )
        raise UserError(message.format(name=target))
    if source is None:
        _lead_to(workspace, classes.mapping, label, target, note)
        return
    number = source_number(settings, source)
    key = _spelled_as_in(settings.sources[number].map, label)
    change_setting(workspace.settings_file, ("sources", number, "map", key), target, note)


def map_unknown(workspace: Workspace, classes: ClassList, label: str, target: str) -> None:
    """`map_label` for an editor, who may settle an unknown label and change nothing else."""
    if label not in (each.label for each in unknown_labels(workspace, classes)):
        raise UserError(_("The label {name} is settled already.").format(name=label))
    map_label(workspace, label, target)


def source_number(settings: Settings, name: str) -> int:
    """The place under [[sources]] of the one that has this `match`, `name`, `table` or URL."""
    known = [source.match or source.shown for source in settings.sources]
    found = [
        number
        for number, source in enumerate(settings.sources)
        if name in (known[number], source.name, source.table)
    ]
    if len(found) != 1:
        message = _("{name} is not the name of one of the [[sources]]. They are: {names}")
        raise UserError(message.format(name=name, names=", ".join(known) or "–"))
    return found[0]


def add_keywords(workspace: Workspace, name: str, words: Sequence[str]) -> list[str]:
    """Lists the class, if it is new, and returns all its keywords.

    The first class that is listed closes the list, so the workspace's others are listed with it.
    """
    settings = load_settings(workspace.root)
    classes = ClassList.of(workspace, settings)
    if not class_key(name) or classes.is_none(name):
        message = _("{name} cannot be listed: a class needs a name, and none needs no listing.")
        raise UserError(message.format(name=repr(name)))
    check_stays(workspace, classes, "", name)
    listed = dict(settings.classes)
    if not listed:
        for other in _all_classes(workspace, classes):
            listed[other] = ()
            change_setting(workspace.settings_file, ("classes", other), [])
    # A class that was renamed is still listed under its former name.
    today = classes.today(listed)
    key = next((old for old in listed if class_key(today[old] or "") == class_key(name)), name)
    keywords = list(dict.fromkeys([*listed.get(key, ()), *filter(str.strip, words)]))
    change_setting(workspace.settings_file, ("classes", key), keywords)
    return keywords


def _all_classes(workspace: Workspace, classes: ClassList) -> list[str]:
    """The live model's or, before there is one, those of the labels. None is not among them."""
    if read_registry(workspace).live:
        return classes.choices(open_card(workspace).classes)[:-1]
    labels = effective_labels(workspace, workspace.manifest(), classes)
    settings = load_settings(workspace.root)
    learned = learnable(labels, (), settings.labels.min_articles, settings.limits.classes)
    return classes.choices(label_counts(learned))[:-1]


def _is_class(workspace: Workspace, classes: ClassList, name: str) -> bool:
    return class_key(name) in map(class_key, _all_classes(workspace, classes))


def check_stays(workspace: Workspace, classes: ClassList, old: str, new: str) -> None:
    """Refuses a `new` name that the map would at once turn into another."""
    targets = {class_key(label): class_key(target) for label, target in classes.mapping.items()}
    allowed = (None, class_key(new), class_key(old) or None)
    if targets.get(class_key(new)) not in allowed:
        message = _(
            "{name} is itself renamed or dropped by map under [labels].\n"
            "Choose another name, or first remove that entry from {file}."
        )
        raise UserError(message.format(name=new, file=workspace.settings_file))


def _lead_to(
    workspace: Workspace, mapping: Mapping[str, str], old: str, new: str, note: str = ""
) -> None:
    """The map is applied once, so whatever led to the old name must now lead to the new."""
    leading = [label for label, target in mapping.items() if class_key(target) == class_key(old)]
    is_another = leading and class_key(old) in map(class_key, mapping)
    for label in leading if is_another else [*leading, _spelled_as_in(mapping, old)]:
        change_setting(workspace.settings_file, ("labels", "map", label), new, note)


def _spelled_as_in(mapping: Mapping[str, str], label: str) -> str:
    return next((key for key in mapping if class_key(key) == class_key(label)), label)
