"""What a column's name and first values suggest, where the name is none of the usual ones."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from newsbayes.formats.records.dates import date_of, orders_of
from newsbayes.formats.records.fields import leaves
from newsbayes.formats.records.labels import VectorError, labels_of
from newsbayes.formats.records.values import name_of

_NAMES = {
    "title": "title|head(?!er)|标题|標題|题目",
    "body": "content|text|body|正文|内容|內容|全文",
    "date": "pub|post|release|发布|發布|发表|发稿",
    "label": "cat(e|$)|class|label|tag|type|topic|channel|section|field"
    "|类|類|标签|频道|栏目|[板版]块",
}
# A word that makes a column about something else than the article itself.
_ASIDE = re.compile(
    "relat|recommend|comment|repl[yi]|retweet|author|user|media|source|sub_?title|crawl|spider|fetch"
    "|scrap|download|insert|updat|modif|相关|推荐|评论|转发|作者|用户|来源|副|[抓爬]取|采集|入库|更新|修改",
    re.I,
)
_TIME = re.compile("time|date|时间|時間|日期|_at$", re.I)
_SECTION = re.compile(
    "(news_)?(体育|财经|经济|科技|娱乐|军事|教育|汽车|房产|时政|政治|社会|国际|国内|文化|健康|旅游|游戏|时尚"
    "|家居|股票|证券|金融|彩票|星座|数码|互联网|法治|法律|农业|三农|民生|历史|美食|环境|科学|艺术|招聘|其他"
    "|體育|財經|娛樂|國際|社會|it|sports?|finance|business|economy|tech(nology)?|science|politics"
    "|entertainment|military|edu(cation)?|auto|cars?|house|realty|society|world|culture|health"
    "|travel|games?|fashion|stocks?)(新闻|频道|类|/.*)?",
    re.I,
)
_BADGE = re.compile("hot|new|top|boom|live|置顶|热|新|爆|沸|荐|热门|最新|推荐|独家|原创|首发", re.I)
_CLASS_NUMBER = re.compile(r"(?<!\d)\d{1,3}$")  # 7, 类7, LABEL_7
_SHORTEST_HEADLINE = 7
_SHORTEST_BODY = 15
_LONG_TEXT = 45
_MANY_CLASSES = 50
_MOSTLY = 0.9


def is_section(name: str) -> bool:
    """Whether news sites commonly have a section of this name."""
    return _SECTION.fullmatch(name) is not None


def chinese_chars(cell: object) -> int:
    """Roughly how many there are: each takes two bytes more than an ASCII character."""
    text = cell if isinstance(cell, str) else str(cell)
    return (len(text.encode(errors="replace")) - len(text)) // 2


@dataclass
class Column:
    """A column, or a path inside one, with its first values that are not empty."""

    name: str
    values: list[object]

    def is_named_like(self, role: str) -> bool:
        return bool(re.search(_NAMES[role], self.name, re.I))

    def looks_like(self, role: str) -> bool:
        """Whether the values could be a title, a body, a date or classes."""
        if role == "label":
            return self._could_be_classes
        if _ASIDE.search(self.name):
            return False
        if role == "date":
            return self._has_dates
        if role == "body":
            return self.chars >= _SHORTEST_BODY
        is_phrase = all(isinstance(value, str) and "。" not in value for value in self.values)
        return is_phrase and _SHORTEST_HEADLINE <= self.chars < _LONG_TEXT and not self.repeats

    @cached_property
    def chars(self) -> float:
        """The mean number of Chinese characters."""
        return sum(map(chinese_chars, self.values)) / max(1, len(self.values))

    @cached_property
    def labels(self) -> list[str]:
        with suppress(VectorError):
            return [label for value in self.values for label in labels_of(value)]
        return []

    @cached_property
    def repeats(self) -> bool:
        return len(set(self.labels)) < _MOSTLY * len(self.labels)

    @cached_property
    def has_sections(self) -> bool:
        return 3 * sum(map(is_section, self.labels)) > len(self.labels)

    @property
    def has_badges(self) -> bool:
        badges = sum(bool(_BADGE.fullmatch(label)) for label in self.labels)
        return 2 * badges > len(self.labels) and not any(map(is_section, self.labels))

    def has_no_classes(self, has_rival: bool) -> bool:
        """Whether it holds badges, or values that are nearly all distinct, as keywords are."""
        if self.has_badges or len(set(self.labels)) > max(_MANY_CLASSES, len(self.values)):
            return True
        is_numbered = len({_CLASS_NUMBER.sub("#", label) for label in self.labels}) == 1
        if self.repeats or self.has_sections or is_numbered:
            return False
        # A small file may well have each class once.
        is_odd = len(self.labels) > 1.5 * len(self.values) or self.chars > _SHORTEST_HEADLINE
        return len(self.labels) >= (5 if has_rival or is_odd else 20)

    @property
    def _could_be_classes(self) -> bool:
        if self.chars > _LONG_TEXT:
            return False
        is_varied = self.is_named_like("label") and self.repeats and len(set(self.labels)) > 1
        is_words = not any(label.isdigit() or "://" in label for label in self.labels)
        return self.has_sections or (is_varied and is_words and not _ASIDE.search(self.name))

    @property
    def _has_dates(self) -> bool:
        texts = [name_of(value) or "" for value in self.values[:10]]
        # Many a number is a moment in some count, and many a text or an address quotes a date.
        if not _TIME.search(self.name) and not all(
            re.fullmatch(r"\d+[-/年].{3,30}", t) for t in texts
        ):
            return False
        return 2 * sum(bool(date_of(text) or orders_of(text)) for text in texts) > len(texts)


def columns_of(rows: Iterable[Mapping[str, object]], taken: Collection[str] = ()) -> list[Column]:
    """The columns and paths of the rows, but for those that are taken and what is inside them."""
    found: dict[str, list[object]] = {}
    for cells in rows:
        for path, value in leaves({n: cell for n, cell in cells.items() if n not in taken}):
            if path not in taken and value not in (None, "", []):
                found.setdefault(path, []).append(value)
    return [Column(name, values) for name, values in found.items()]


def named_column(columns: Iterable[Column], role: str) -> str | None:
    """The one column whose name and values both fit the role, such as 微博正文."""
    fit = [
        c.name
        for c in columns
        if "." not in c.name and c.is_named_like(role) and c.looks_like(role)
    ]
    return fit[0] if len(fit) == 1 else None


def text_column(
    rows: Sequence[Mapping[str, object]], taken: Collection[str], is_alone: bool = True
) -> str | None:
    """The column with the text, in a table that has no usual name for one."""
    columns = [c for c in columns_of(rows, taken) if 3 * len({*map(str, c.values)}) > len(c.values)]
    if named := named_column(columns, "body") or named_column(columns, "title"):
        return named
    prose = [
        column for column in columns if column.looks_like("body") or column.looks_like("title")
    ]
    # One short sentence is a server's complaint, and a second sheet may hold instructions.
    if not (is_alone and len(prose) == 1 and "." not in prose[0].name):
        return None
    texts = {value for value in prose[0].values if isinstance(value, str)}
    is_enough = len(texts) > (0 if prose[0].chars > _LONG_TEXT else 1)
    return prose[0].name if is_enough else None


def is_header(rows: Sequence[Sequence[object]]) -> bool:
    """Whether the first row of a grid is names: none is a value, and one stands above prose."""
    has_prose = False
    for first, *below in zip(*rows, strict=True):
        name = str(first or "")
        if first in below or not re.fullmatch(r"[^\W\d][\w ()（）-]{0,30}|", name):
            return False
        sentences = [cell for cell in map(str, below) if "。" in cell and len(cell) > 4 * len(name)]
        is_fresh = not below and name.endswith(("正文", "content", "text"))  # no rows yet
        has_prose |= is_fresh or 2 * len(sentences) > len(below)
    return has_prose
