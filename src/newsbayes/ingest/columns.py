"""Which column plays which role."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from newsbayes.ingest.faults import ContentError
from newsbayes.ingest.options import ReadOptions

# Names after a "|" count only in a table that has none of the names before it.
_USUAL_NAMES = {
    "title": "title headline newstitle articletitle contenttitle 标题 標題 新闻标题 新聞標題 "
    "文章标题 题目",
    "body": "body content text article contents fulltext newscontent articlecontent articlebody "
    "newstext maintext sentence 正文 内容 內容 內文 文本 全文 新闻内容 新聞內容 新闻正文 文章内容 "
    "文章正文 正文内容 文本内容 | summary abstract description desc digest 摘要 简介 新闻摘要",
    "label": "label labels category class classname categoryname labelname 类别 類別 分类 分類 "
    "标签 標籤 类目 新闻类别 新闻分类 新闻类型 文章分类 所属分类 分类名称 "
    "| channel channelname section topic cate 频道 頻道 栏目 版块 板块",
    "id": "id docid docno newsid articleid sourceid 编号 編號 新闻id 文章id 新闻编号 序号",
    "url": "url link href newsurl articleurl sourceurl 链接 連結 网址 網址 新闻链接 文章链接 "
    "原文链接",
    "date": "publishedat published publishtime publishdate pubtime pubdate ptime 发布时间 發布時間 "
    "发布日期 发表时间 新闻时间 datetime date time timestamp 日期 时间 時間",
}
_TIERS = {role: [tier.split() for tier in names.split("|")] for role, names in _USUAL_NAMES.items()}
_NOISE = re.compile(r"[\s_\-*:\ufeff\u200b]+")
_OUR_GUESSES = {"predicted", "runnerup"}
_SHOWN_COLUMNS = 12


@dataclass(frozen=True, slots=True)
class Roles:
    """The candidate columns of each role. Their values decide between them, row by row."""

    title: tuple[str, ...] = ()
    body: tuple[str, ...] = ()
    label: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    url: tuple[str, ...] = ()
    date: tuple[str, ...] = ()
    reviewed_id: tuple[str, ...] = ()

    @property
    def has_text(self) -> bool:
        return bool(self.title or self.body or self.reviewed_id)


def name_key(name: str) -> str:
    """A column's name without the case, width and spacing that people vary."""
    return _NOISE.sub("", unicodedata.normalize("NFKC", name)).casefold()


def named_columns(options: ReadOptions) -> dict[str, str]:
    """The columns that the user named, by role."""
    return {role: name for role in _TIERS if (name := getattr(options, f"{role}_column"))}


@lru_cache(maxsize=64)
def known_keys(options: ReadOptions, roles: tuple[str, ...] = tuple(_TIERS)) -> frozenset[str]:
    """The keys of the names that mark a column as having one of the roles."""
    named = named_columns(options)
    keys = {key for role in roles for tier in _TIERS[role] for key in tier}
    keys |= {name_key(named[r]) for r in roles if r in named and not named[r].isdecimal()}
    return frozenset(keys | {"correctedlabel"})


def find_column(wanted: str, names: Sequence[str]) -> str | None:
    if wanted in names:
        return wanted
    if wanted.isdecimal():
        return names[int(wanted) - 1] if 1 <= int(wanted) <= len(names) else None
    return next((name for name in names if name_key(name) == name_key(wanted)), None)


def assign_roles(names: Sequence[str], options: ReadOptions) -> Roles:
    """Roles for the columns: as the user named them, else by their usual names."""
    keys = {name: name_key(name.partition(" #")[0]) for name in names}
    by_key = {key: name for name, key in keys.items()}
    is_review = {"articleid", "correctedlabel"} <= by_key.keys()
    named = {} if is_review else named_columns(options)
    chosen = {role: find_column(wanted, names) for role, wanted in named.items()}
    if "modelversion" in by_key and keys.get(chosen.get("label") or "") in _OUR_GUESSES:
        raise ContentError(
            f"{chosen['label']!r} holds a model's predictions, which never become labels. "
            "Put the checked labels in a column named label."
        )
    taken = set(chosen.values())
    if is_review or "predicted" in by_key:
        taken.add(by_key.get("articleid"))
    roles: dict[str, tuple[str, ...]] = {}
    for role, tiers in _TIERS.items():
        if role in chosen:
            roles[role] = (column,) if (column := chosen[role]) else ()
            continue
        free = [name for name in names if name not in taken]
        found = (
            tuple(name for key in tier for name in free if keys[name] == key) for tier in tiers
        )
        roles[role] = next(filter(None, found), ())
    if is_review:
        roles |= {"label": (by_key["correctedlabel"],), "reviewed_id": (by_key["articleid"],)}
    elif options.label_from in ("folder", "file"):
        roles["label"] = ()
    return Roles(**roles)


def check_columns(sample: Mapping[str, object], options: ReadOptions) -> None:
    """Refuses a table, given as each column's sample value, that lacks a column it needs."""
    names = list(sample)
    roles = assign_roles(names, options)
    if roles.reviewed_id:
        return
    for role, wanted in named_columns(options).items():
        if find_column(wanted, names) is None:
            raise ContentError(
                f"it has no column {wanted!r}. Its columns: {show_columns(sample)}.\n"
                f"Name one of them with {settings_for(role)}."
            )
    if not roles.has_text:
        raise ContentError(
            f"no column is named as a title or a body. Its columns: {show_columns(sample)}.\n"
            "Name them with --title-column and --body-column (title_column and body_column "
            "in newsbayes.toml)."
        )
    if options.label_from == "column" and not roles.label:
        raise ContentError(
            f"no column is named as a label. Its columns: {show_columns(sample)}.\n"
            f"Name it with {settings_for('label')}."
        )


def settings_for(role: str) -> str:
    return f"--{role}-column ({role}_column in newsbayes.toml)"


def show_columns(sample: Mapping[str, object]) -> str:
    shown = []
    for number, (name, value) in enumerate(list(sample.items())[:_SHOWN_COLUMNS], 1):
        heading = number if name == f"column_{number}" else f"{number} {excerpt(name)}"
        shown.append(f"{heading} = “{excerpt(value)}”")
    more = len(sample) - len(shown)
    return ", ".join(shown) + (f" and {more} more" if more else "")


def excerpt(value: object, chars: int = 24) -> str:
    """The start of a value on one line, with nothing in it that a terminal would act on."""
    text = "" if value is None else " ".join(str(value)[: 20 * chars].split())
    return "".join(filter(str.isprintable, text[:chars])) + ("…" if len(text) > chars else "")
