"""What a reader guessed or left out, and the flag that decides it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field

from newsbayes.formats.records.columns import excerpt
from newsbayes.formats.records.looks import is_section
from newsbayes.i18n import _, ngettext
from newsbayes.text.class_names import class_key, is_too_deep

_FOLDER_CLASS = "folder_class"
_CLASS_CODE = re.compile(r"[A-Z]?\d+([-_.].+)?")
_NAMED = 10


class Notice(BaseModel):
    """A guess or an omission in reading a file. `message` is whole, and names the flag."""

    model_config = ConfigDict(frozen=True)

    file: str
    column: str | None = None
    kind: str
    message: str
    flag: str | None = None
    label: str | None = Field(None, exclude=True)
    """The class that a folder gave, until `summarise` has judged it."""


@dataclass(frozen=True)
class Note:
    """A notice from a reader that does not know the file's name."""

    kind: str
    sentence: str
    flag: str | None = None
    column: str | None = None

    def about(self, file: str) -> Notice:
        message = f"{file}: {self.sentence}"
        return Notice(
            file=file, column=self.column, kind=self.kind, message=message, flag=self.flag
        )


def folder_class(file: str, label: str) -> Notice:
    """The fact that a file took its folder's name as its label, for `summarise` to word."""
    return Notice(file=file, kind=_FOLDER_CLASS, message="", flag="--label-from", label=label)


def dictionary_notices(text: str, file: str) -> list[Notice]:
    """The notice on the lines of a user dictionary that are passed over, if there are any."""
    from newsbayes.text.word_lists import unusable_lines  # loads the normaliser

    if not (lines := unusable_lines(text)):
        return []
    sentence = ngettext(
        "{count:,} line of the dictionary was passed over: {lines}. An entry is one word of "
        "Chinese characters, letters, digits or +#&._ with no space in it and then, if you wish, "
        "a frequency and a jieba tag, such as: 云原生 100 nz",
        "{count:,} lines of the dictionary were passed over: {lines}. An entry is one word of "
        "Chinese characters, letters, digits or +#&._ with no space in it and then, if you wish, "
        "a frequency and a jieba tag, such as: 云原生 100 nz",
        len(lines),
    )
    shown = _listed(
        [_("line {number} “{line}”").format(number=n, line=excerpt(line)) for n, line in lines[:20]]
    )
    return [Note("dictionary_lines", sentence.format(count=len(lines), lines=shown)).about(file)]


def deep_class_notices(classes: Iterable[str], file: str) -> list[Notice]:
    """For the classes that this file lists."""
    if not (deep := [excerpt(name) for name in classes if is_too_deep(name)]):
        return []
    sentence = _(
        "Classes have two levels, and these have more: {names}. Each is kept whole, as a child of "
        "its first part."
    )
    return [Note("deep_label", sentence.format(names=_listed(deep))).about(file)]


def summarise(notices: Iterable[Notice], known_classes: Iterable[str] = ()) -> tuple[Notice, ...]:
    """The notices of a run, with one for all the files of which the same is said."""
    groups: dict[tuple[str, str | None], list[Notice]] = {}
    for notice in notices:
        groups.setdefault((notice.kind, notice.column), []).append(notice)
    folders = _new_folder_classes(groups.pop((_FOLDER_CLASS, None), []), known_classes)
    return (*folders, *map(_joined, groups.values()))


def _joined(alike: Sequence[Notice]) -> Notice:
    first, more = alike[0], len(alike) - 1
    if not more:
        return first
    message = ngettext(
        "{notice} The like holds for {more:,} more file.",
        "{notice} The like holds for {more:,} more files.",
        more,
    )
    return first.model_copy(update={"message": message.format(notice=first.message, more=more)})


def _new_folder_classes(taken: Sequence[Notice], known_classes: Iterable[str]) -> list[Notice]:
    known = set(map(class_key, known_classes))
    new = {n.label: n for n in reversed(taken) if n.label and class_key(n.label) not in known}
    # A first corpus with a folder for each class is meant as it is read.
    usual = [name for name in new if is_section(name) or _CLASS_CODE.fullmatch(name)]
    is_corpus = not known and len(new) > 1 and 2 * len(usual) > len(new)
    if not new or is_corpus:
        return []
    names = sorted(new)
    message = ngettext(
        "The name of the folder {names} was taken as a new class. If it is none, read the "
        "files with --label-from none, which gives them no label.",
        "The names of the folders {names} were taken as new classes. If they are none, read the "
        "files with --label-from none, which gives them no label.",
        len(names),
    )
    return [
        new[names[0]].model_copy(
            update={"message": message.format(names=_listed([excerpt(name) for name in names]))}
        )
    ]


def _listed(names: Sequence[str]) -> str:
    return ", ".join([*names[:_NAMED], "…"] if len(names) > _NAMED else names)
