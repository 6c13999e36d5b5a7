"""Finding the files under the paths a user gives, and the labels that their folders imply."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePath

from newsbayes.errors import UserError
from newsbayes.formats.records.decoding import decode
from newsbayes.formats.records.looks import chinese_chars, is_section
from newsbayes.i18n import _, os_error_text

PAGES = (".html", ".htm", ".shtml", ".xhtml")

_CLUTTER = re.compile(
    r"(\.|~\$).*|.*\.(part|partial|tmp|crdownload)|thumbs\.db|desktop\.ini|__macosx|_success"
    r"|.*\.(db3?|sqlite3?)-(wal|shm|journal)",
    re.I,
)
_DATE = re.compile(
    r"(19|20)\d\d|\d\d?[-_.月]\d\d?(?!\d)|\d[月日]|(?<![a-z\d])\d{6,}"
    r"|(周|星期|礼拜)[一二三四五六日天]|^[今昨本上][天日周月]$|^第.+[天周批]$|^[一二三四五六七八九十]+月份?$"
    r"|^((mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun|to|yester)(day)?|day|week|night"
    r"|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|(sep|nov|dec)(t?ember)?"
    r"|oct(ober)?)(?![a-z])[-_ \d]*$",
    re.I,
)
_SITE = re.compile(
    r".*\.([a-z]{2}|com|net|org|gov|edu|info)|.*((?<![联电])网|日报|晚报|时报)"
    r"|(sina|sohu|163|netease|qq|tencent|ifeng|toutiao|baidu|xinhua|people|chinanews|cctv|thepaper"
    r"|huanqiu|caixin|weibo|weixin|wechat|新浪|搜狐|网易|腾讯|凤凰|头条|今日头条|百度|新华社|央视|澎湃"
    r"|财新|微博|微信)[-_]?(net|news|新闻)?",
    re.I,
)
_TEXT = re.compile(r"(\.(txt|text|[sx]?html?)|^[^.]*)$", re.I)
_MOSTLY = 0.8
_LONGEST_CLASS = 8
_UNDECODED = re.compile("[\udc80-\udcff]")
_CONTAINER = re.compile(
    r"(inbox|data|raw|new|news|articles|pages|html|txt|texts?|files|output|downloads?|crawl|batch"
    r"|corpus|train|test|dev|val|unlabell?ed|新闻|数据|语料|训练集|测试集|未分类|待分类|新建文件夹)"
    r"[-_ (\d)]*|(batch|crawl|spider|run|job|part|page)([-_ \d].*)?",
    re.I,
)


@dataclass(frozen=True)
class SourceFile:
    """A file to read, and the label that its place under the given folder would give it."""

    path: Path
    folder_label: str | None = None
    name: str | None = None
    """The address of a file that was fetched to `path`. Messages show it in place of the path."""
    classes_below: frozenset[str] = field(default=frozenset(), compare=False)
    """The labels of the folders under the file's own, which a list of class names would name."""
    own_folder: str | None = field(default=None, compare=False)
    """A folder that gave no label, as it holds this one article and no other."""


def discover(paths: Sequence[Path]) -> list[SourceFile]:
    """Every file in or under the paths, sorted, each once."""
    found: dict[Path, SourceFile] = {}
    resolved = cache(Path.resolve)
    for given in paths:
        root = given.expanduser().resolve()
        if not root.exists():
            raise UserError(
                _("{path} does not exist. Give the path of a news file or a folder.").format(
                    path=given
                )
            )
        if root.is_dir():
            files = list(_walk(root, (), {root}))
            labels = folder_labels([file.path.relative_to(root).parts for file in files])
            files = [
                replace(file, folder_label=label, own_folder=own_folder)
                if (label, own_folder) != (file.folder_label, None)
                else file
                for file, (label, own_folder) in zip(files, labels, strict=True)
            ]
        elif root.is_file():
            files = [SourceFile(root)]
        else:
            raise UserError(
                _("{path} is not a regular file. Save its content to a file first.").format(
                    path=given
                )
            )
        for file in files:
            path = file.path
            real = path.resolve() if path.is_symlink() else resolved(path.parent) / path.name
            if real not in found or found[real].folder_label is None:
                found[real] = file
    return sorted(found.values(), key=lambda file: file.path.parts)


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, a lock, or a download that is not finished."""
    return _CLUTTER.fullmatch(name) is not None


def asset_folders(names: Iterable[str]) -> set[str]:
    """The folders in which a browser saves the pages' pictures: story_files for story.html."""
    pages = (name for name in names if name.lower().endswith(PAGES))
    return {f"{Path(name).stem}_files" for name in pages}


def folder_label(folders: Sequence[str]) -> str | None:
    """The innermost folder that is not named for a date, a site or mere storage."""
    label = None
    in_date = False
    for name in folders:
        # The 03 and the 05 of 2024/03/05 are dates only because of what they stand in.
        in_date = bool(_DATE.search(name)) or (in_date and name.isdigit())
        if not (in_date or _SITE.fullmatch(name) or _CONTAINER.fullmatch(name)):
            label = readable_name(name).strip()
    return label or None


def folder_labels(paths: Sequence[Sequence[str]]) -> list[tuple[str | None, str | None]]:
    """For each file of a tree, its label, and the folder that was passed over as its own."""
    label_of = cache(folder_label)
    labels = [label_of(tuple(path[:-1])) for path in paths]
    texts = Counter(n for n, p in zip(labels, paths, strict=True) if n and _TEXT.search(p[-1]))
    single = {name for name, count in texts.items() if count == 1 and not is_section(name)}
    if len(single) < _MOSTLY * sum(not is_section(name) for name in texts):
        single = {name for name in single if chinese_chars(name) > _LONGEST_CLASS}

    def above(folders: Sequence[str], label: str) -> str | None:
        return label_of(
            tuple(takewhile(lambda name: readable_name(name).strip() != label, folders))
        )

    return [
        (above(path[:-1], label), label) if label in single else (label, None)
        for label, path in zip(labels, paths, strict=True)
    ]


def own_folder_label(path: PurePath) -> str | None:
    """The file's own folder, for a user who asks for that: any name but a date or the inbox."""
    name = path.parent.name
    is_date = _DATE.search(name) or (name.isdigit() and folder_label(path.parts[-4:-1]) != name)
    return None if is_date or name == "inbox" else readable_name(name)


def readable_name(name: str) -> str:
    """The name as text. One unzipped from Chinese Windows is in GBK, and arrives as surrogates."""
    return decode(os.fsencode(name)) if _UNDECODED.search(name) else name


def _walk(folder: Path, trail: tuple[str, ...], visited: set[Path]) -> Iterator[SourceFile]:
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        if not trail:
            raise UserError(
                _("{folder} cannot be listed ({cause}). Check its rights.").format(
                    folder=folder, cause=os_error_text(error)
                )
            ) from None
        yield SourceFile(folder)  # the reader names it and says why, and the others go on
        return
    label = folder_label(trail)
    assets = asset_folders(entry.name for entry in entries)
    own: list[Path] = []
    below: list[SourceFile] = []
    for entry in entries:
        path = folder / entry.name
        if is_clutter(entry.name) or entry.name in assets:
            continue
        if os.path.isfile(entry):  # noqa: PTH113 (false, not an error, for a link that loops)
            own.append(path)
        elif os.path.isdir(entry) and path.resolve() not in visited:  # noqa: PTH112
            visited.add(path.resolve())
            below += _walk(path, (*trail, entry.name), visited)
    classes = frozenset(file.folder_label for file in below if file.folder_label)
    yield from (SourceFile(path, label, classes_below=classes) for path in own)
    yield from below
