"""Which column plays which role."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import lru_cache

from newsbayes.formats.records.faults import ContentError
from newsbayes.formats.records.fields import leaves
from newsbayes.formats.records.labels import ANSWER
from newsbayes.formats.records.looks import Column, text_column
from newsbayes.formats.records.options import ReadOptions
from newsbayes.i18n import _, ngettext
from newsbayes.text.spreadsheets import REVIEW_HEADERS

# Names after a "|" count only in a table that has none of the names before it.
_USUAL_NAMES = {
    "title": "title headline newstitle articletitle contenttitle 标题 標題 新闻标题 新聞標題 "
    "文章标题 题目",
    "body": "body content text article contents fulltext newscontent articlecontent articlebody "
    "newstext maintext sentence 正文 内容 內容 內文 文本 全文 新闻内容 新聞內容 新闻正文 文章内容 "
    "文章正文 正文内容 文本内容 | summary abstract description desc digest 摘要 简介 新闻摘要",
    "label": "label labels category class classname categoryname labelname cats 类别 類別 分类 "
    "分類 标签 標籤 类目 新闻类别 新闻分类 新闻类型 文章分类 所属分类 分类名称 "
    "| channel channelname section topic cate 频道 頻道 栏目 版块 板块",
    "id": "id docid docno newsid articleid sourceid 编号 編號 新闻id 文章id 新闻编号 序号",
    "url": "url link href newsurl articleurl sourceurl 链接 連結 网址 網址 新闻链接 文章链接 "
    "原文链接",
    "date": "publishedat published publishtime publishdate pubtime pubdate ptime 发布时间 發布時間 "
    "发布日期 发表时间 新闻时间 datetime date time timestamp 日期 时间 時間",
}
_TIERS = {role: [tier.split() for tier in names.split("|")] for role, names in _USUAL_NAMES.items()}
_NOISE = re.compile(r"[\s_\-*:\ufeff\u200b]+")
_OUR_GUESSES = {"predicted", "runnerup", "parent", "classes"}
_SHOWN_COLUMNS = 12
_EDITOR_NAMES = ("editor", "reviewer", "reviewedby", "编辑", "审核人", "复核人", "标注人")
# What editors call a review's columns, when they rename them.
_REVIEW_NAMES = {
    "corrected_label": "(更正|修正|纠正|改正|订正|校正|修改|正确|复核)后?的?(类别|标签|分类)",
    "article_id": "(文章|稿件)(id|编号|标识)",
    "predicted": "(模型)?预测的?(类别|标签|分类|结果)?",
}


@dataclass(frozen=True, slots=True)
class Roles:
    """The candidate columns of each role. Their values decide between them, row by row."""

    title: tuple[str, ...] = ()
    body: tuple[str, ...] = ()
    label: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    url: tuple[str, ...] = ()
    date: tuple[str, ...] = ()
    annotation: tuple[str, ...] = ()
    """The questions that people answered in an annotation tool, which beat `label`."""
    reviewed_id: tuple[str, ...] = ()
    confirmed: tuple[str, ...] = ()
    predicted: tuple[str, ...] = ()
    also_predicted: tuple[str, ...] = ()
    editor: tuple[str, ...] = ()

    @property
    def taken(self) -> set[str]:
        return {name for names in astuple(self) for name in names}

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
    """The column that the user means. A path into one of the columns is returned as it is."""
    if wanted in names:
        return wanted
    if wanted.isdecimal():
        return names[int(wanted) - 1] if 1 <= int(wanted) <= len(names) else None
    keys = (name_key(wanted), name_key(ANSWER + wanted))
    found = next((name for key in keys for name in names if name_key(name) == key), None)
    return found or (wanted if "." in wanted and wanted.partition(".")[0] in names else None)


def review_names(names: Sequence[str], is_review: bool = False) -> list[str]:
    """The names of a review's columns in English. Those of any other table stay as they are."""
    english = {name_key(new): name for name, new in REVIEW_HEADERS.items()}
    english |= {name_key(name): name for name in REVIEW_HEADERS}
    renamed: list[str] = []
    for name in names:
        key = name_key(name)
        alike = (new for new, pattern in _REVIEW_NAMES.items() if re.fullmatch(pattern, key))
        new = english.get(key) or next(alike, name)
        renamed.append(name if new in renamed or new in names else new)
    has_verdict = not {"corrected_label", "confirmed"}.isdisjoint(renamed)
    is_review = is_review or (has_verdict and not {"predicted", "suggested"}.isdisjoint(renamed))
    # A crawler's table may have a 文章编号 and a 正确类别, but not the header that we write.
    is_ours = "article_id" in renamed and REVIEW_HEADERS["corrected_label"] in names
    is_renamed = "article_id" in names and "corrected_label" in renamed
    return renamed if is_review or is_ours or is_renamed else list(names)


def assign_roles(names: Sequence[str], options: ReadOptions) -> Roles:
    """Roles for the columns: as the user named them, else by their usual names."""
    keys = {name: name_key(name.partition(" #")[0]) for name in names}
    by_key = {key: name for name, key in reversed(keys.items())}
    is_review = {"articleid", "correctedlabel"} <= by_key.keys()
    named = {} if is_review else named_columns(options)
    chosen = {role: find_column(wanted, names) for role, wanted in named.items()}
    if "modelversion" in by_key and keys.get(chosen.get("label") or "") in _OUR_GUESSES:
        raise ContentError(
            _(
                "The column {column!r} holds a model's predictions, which never become labels. "
                "Put the checked labels in a column named label."
            ).format(column=chosen["label"])
        )
    taken = set(chosen.values())
    if is_review or "predicted" in by_key:
        taken.add(by_key.get("articleid"))
    free = [name for name in names if name not in taken]
    roles: dict[str, tuple[str, ...]] = {}
    for role, tiers in _TIERS.items():
        if role in chosen:
            roles[role] = (column,) if (column := chosen[role]) else ()
            continue
        found = (
            tuple(name for key in tier for name in free if keys[name] == key) for tier in tiers
        )
        roles[role] = next(filter(None, found), ())
    if is_review:
        roles |= {"label": (by_key["correctedlabel"],), "reviewed_id": (by_key["articleid"],)}
        roles |= {"predicted": (by_key["given"],)} if "given" in by_key else {}
        roles |= {key: (by_key[key],) for key in ("confirmed", "predicted") if key in by_key}
        roles |= {"also_predicted": (by_key["alsopredicted"],)} if "alsopredicted" in by_key else {}
        roles["editor"] = tuple(by_key[key] for key in _EDITOR_NAMES if key in by_key)
    elif options.label_from in ("folder", "file", "none"):
        roles["label"] = ()
    elif "label" not in named:
        roles["annotation"] = tuple(n for n in names if n.startswith(ANSWER))
    return Roles(**roles)


def check_columns(
    sample: Mapping[str, object],
    options: ReadOptions,
    rows: Sequence[Mapping[str, object]] = (),
    is_alone: bool = True,
) -> None:
    """Refuses a table, given as each column's sample value, that lacks a column it needs.

    Its first `rows` may show which column holds the text. `is_alone` is false beside other tables.
    """
    names = list(sample)
    roles = assign_roles(names, options)
    keys = set(map(name_key, names))
    is_review = {"correctedlabel", REVIEW_HEADERS["corrected_label"]} & keys
    if roles.reviewed_id:
        check_review(sample)
        return
    # With a label column, and none of our ids, it is the user's own table of checked predictions.
    is_own = roles.label and keys.isdisjoint({"articleid", "modelversion"})
    is_like_review = is_review or ({"confirmed", "predicted"} <= keys and not is_own)
    if is_like_review and not options.label_column:
        try:
            check_review(dict(zip(review_names(names, True), sample.values(), strict=True)))
        except ContentError as error:
            message = _("{refusal} If it is no review, name its labels with --label-column.")
            raise ContentError(message.format(refusal=error)) from None
    for role, wanted in named_columns(options).items():
        if find_column(wanted, names) is None:
            raise no_such_column(wanted, role, sample)
    is_fresh = not any(sample.values()) and any(
        Column(name, []).is_named_like("body") for name in names
    )
    if not (roles.has_text or is_fresh or text_column(rows, roles.taken, is_alone)):
        raise ContentError(
            _(
                "No column is named as a title or a body. The columns: {columns}.\n"
                "Name them with --title-column and --body-column (title_column and body_column "
                "in newsbayes.toml)."
            ).format(columns=show_columns(sample))
        )
    if options.label_from == "column" and not (roles.label or roles.annotation):
        raise ContentError(
            _(
                "No column is named as a label. The columns: {columns}.\n"
                "Name it with --label-column (label_column in newsbayes.toml)."
            ).format(columns=show_columns(sample))
        )


def check_review(sample: Mapping[str, object]) -> None:
    """Refuses a review that lacks a column without which the reviewer's work would be lost."""
    keys = set(map(name_key, sample))
    ticked = "given" if keys & {"given", "suggested"} else "predicted"
    for name in ("corrected_label", "article_id", *[ticked] * ("confirmed" in keys)):
        if name_key(name) not in keys:
            raise missing_in_review(name, sample)


def missing_in_review(name: str, sample: Mapping[str, object]) -> ContentError:
    return ContentError(
        _(
            "This is a review, but the column {name} ({chinese}) is missing. The columns: "
            "{columns}.\nGive that column one of these two headers, and ingest the file again."
        ).format(name=name, chinese=REVIEW_HEADERS[name], columns=show_columns(sample))
    )


def no_such_column(wanted: str, role: str, sample: Mapping[str, object]) -> ContentError:
    return ContentError(
        _(
            "There is no column {column!r}. The columns: {columns}.\n"
            "Name one of them with --{role}-column ({role}_column in newsbayes.toml)."
        ).format(column=wanted, columns=show_columns(sample), role=role)
    )


def show_columns(sample: Mapping[str, object]) -> str:
    """Each column's number, name and sample value, with a path for each field inside one."""
    shown: dict[str, str] = {}
    for number, column in enumerate(sample, 1):
        for name, value in leaves({column: sample[column]}):
            heading = number if name == f"column_{number}" else f"{number} {excerpt(name, 48)}"
            shown.setdefault(name, f"{heading} = “{excerpt(value)}”")
    entries = list(shown.values())
    if len(entries) <= _SHOWN_COLUMNS:
        return ", ".join(entries)
    # Those with Chinese in them are the ones that the user is looking for.
    kept = set(sorted(entries, key=lambda e: not re.search("[一-龥]", e))[:_SHOWN_COLUMNS])
    more = len(entries) - _SHOWN_COLUMNS
    return ngettext("{columns} and {more} other", "{columns} and {more} others", more).format(
        columns=", ".join(entry for entry in entries if entry in kept), more=more
    )


def excerpt(value: object, chars: int = 24) -> str:
    """The start of a value on one line, with nothing in it that a terminal would act on."""
    text = "" if value is None else " ".join(str(value)[: 20 * chars].split())
    return "".join(filter(str.isprintable, text[:chars])) + ("…" if len(text) > chars else "")
