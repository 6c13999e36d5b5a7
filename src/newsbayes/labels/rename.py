"""Rename a class, or merge it into another, by an entry under [labels] in the settings."""

from newsbayes.errors import UserError
from newsbayes.i18n import _
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.settings import load_settings
from newsbayes.text.class_names import class_key
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.settings_template import change_setting


def rename(workspace: Workspace, old: str, new: str) -> int:
    """Returns how many articles the class has. An empty `new` drops their labels."""
    classes = ClassList.of(workspace, load_settings(workspace.root))
    mapping = classes.mapping
    sizes = effective_labels(workspace, workspace.manifest(), classes)["label"].value_counts()
    articles = sum(n for name, n in sizes.iter_rows() if class_key(name) == class_key(old))
    if not articles:
        message = _("No article has the label {name}. `newsbayes status` lists the classes.")
        raise UserError(message.format(name=old))
    targets = {class_key(label): class_key(target) for label, target in mapping.items()}
    if targets.get(class_key(new)) not in (None, class_key(new), class_key(old)):
        message = _(
            "{name} is itself renamed or dropped by map under [labels].\n"
            "Choose another name, or first remove that entry from {file}."
        )
        raise UserError(message.format(name=new, file=workspace.settings_file))
    # The mapping is applied once, so whatever led to the old name must now lead to the new.
    leading = [label for label, target in mapping.items() if class_key(target) == class_key(old)]
    for label in leading if class_key(old) in targets else [*leading, old]:
        change_setting(workspace.settings_file, ("labels", "map", label), new)
    return int(articles)
