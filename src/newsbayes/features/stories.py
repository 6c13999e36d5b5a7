"""Which earlier article a text reprints.

A long text is compared by its sketch. Two headlines can differ in one character and be different
news, so a short text must be the same but for what a site adds to it. The workspace stores these
marks, so every constant that shapes them is part of its format.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.keys import hash_spans
from newsbayes.features.sketches import BINS, SHORTEST
from newsbayes.text.tokens import code_points

_FIGURE_WORDS = 4
_KEYS = ("whole", "headless", "tailless")
MARKS = pl.Schema(
    {
        "sketch": pl.Array(pl.UInt16, BINS),  # zeros for a headline
        "figures": pl.Array(pl.UInt64, _FIGURE_WORDS),  # a bit for each number in the text
        # Hashes of a short text without its tags, and of that without its first or last phrase.
        **dict.fromkeys(_KEYS, pl.UInt64()),
    }
)

_SHORT_CHARS = 120
_LEAST_LETTERS = 8  # that must stay when a phrase is left out
_AGREEMENT = 0.57  # the share of bins
_BANDS = BINS // 4
_NEIGHBOURS = 3  # an article is compared with the first of its bucket, and with this many latest

_KIND = (
    "(?:高清|独家|现场)?(?:[组多附套]?图[片集文表解]?|[0-9]+[图p]|视频|音频|直播|全文|实录|高清|"
    "快讯|独家|转载|原创|推荐|热点|滚动|突发|最新|双语)"
)
_OUTLET = (
    r"(?:(?:来源|转自|来自)[: ]?\w{2,12}|"
    r"\w{1,5}[\w--[预财年季月通简海举申汇警战播喜情回]]报|"
    r"\w{2,6}(?:网|社|新闻|电视台|电台|频道|在线|周刊|杂志|客户端|资讯|财经|媒体)|"
    r"(?:新浪|搜狐|网易|腾讯|凤凰|央视)\w{0,4})"
)
_TAG = f"(?:{_KIND}|{_OUTLET})"
_TAGS = (
    rf"[(\[【〔]{_TAG}(?:[/ ,、]?{_TAG})*[)\]】〕]",
    rf"^(?:{_TAG} ?[:|丨] ?)+",
    rf"(?:[-_|丨—–]+ ?{_TAG} ?)+(?: |$)| {_TAG}$",
)
# A number or a part's name tells one instalment from another.
_COUNTING = "0-9一二三四五六七八九十第之上中下续期集篇部分年月日"
_PHRASE = rf"[{_COUNTING}]{{0,3}}[\p{{L}}--[{_COUNTING}]][\p{{L}}0-9]{{0,7}}"
_HEAD = rf"^ ?(?:[(\[【]{_PHRASE}[)\]】]|{_PHRASE} ?[:|丨])"
_TAIL = rf"(?:[(\[【]{_PHRASE}[)\]】]|[-_|丨—–]+ ?{_PHRASE}| [0-9]*\p{{L}}{{1,4}}) ?$"
# A sign or a point before a digit is part of the number.
_NO_LETTER = r"([-.][0-9])|[^\p{L}\p{N}]|丨"


def story_marks(articles: pl.DataFrame) -> pl.DataFrame:
    """The `MARKS` of articles with a normalised `text` and its `sketch`."""
    texts = articles["text"]
    short = pl.select(pl.when(texts.str.len_chars() <= _SHORT_CHARS).then(texts)).to_series()
    is_long = short.str.count_matches(r"[\p{L}\p{N}]").fill_null(SHORTEST) >= SHORTEST
    plain = _untagged(short)
    return pl.DataFrame(
        {
            "sketch": articles["sketch"].to_numpy() * is_long.to_numpy()[:, None],
            "figures": _figures(texts),
            "whole": _hashes(plain, _LEAST_LETTERS // 2).fill_null(_hashes(short, 1)),
            "headless": _hashes(_untagged(plain.str.replace(_HEAD, "")), _LEAST_LETTERS),
            "tailless": _hashes(_untagged(plain.str.replace(_TAIL, "")), _LEAST_LETTERS),
        },
        MARKS,
    )


def _untagged(texts: pl.Series) -> pl.Series:
    for tag in _TAGS:
        texts = texts.str.replace_all(tag, " ").str.strip_chars()
    return texts


def _figures(texts: pl.Series) -> NDArray[np.uint64]:
    numbers = texts.str.extract_all(r"[0-9]+(?:\.[0-9]+)?")
    hashes = hash_spans(*code_points(numbers.explode(empty_as_null=False)))
    bits = np.zeros((len(texts), 64 * _FIGURE_WORDS), np.bool_)
    rows = np.repeat(np.arange(len(texts)), numbers.list.len().to_numpy())
    bits[rows, (hashes >> np.uint64(32)) % bits.shape[1]] = True
    return np.packbits(bits, axis=1).view(np.uint64)


def _hashes(texts: pl.Series, least: int) -> pl.Series:
    """A hash of each text's letters, or null if it has too few."""
    letters = texts.str.replace_all(_NO_LETTER, "$1").fill_null("")
    hashes = pl.Series(hash_spans(*code_points(letters)))
    return pl.select(pl.when(letters.str.len_chars() >= least).then(hashes)).to_series()


def key_values(marks: pl.DataFrame) -> pl.Series:
    """`originals` compares two rows only if they share one of these, or one of `band_values`."""
    return pl.concat(marks.select(_KEYS)).drop_nulls()


def band_values(marks: pl.DataFrame) -> pl.Series:
    bands = _bands(marks)
    return pl.Series(bands[bands.any(axis=1)].ravel())


def related(earlier: pl.LazyFrame, later: pl.DataFrame, *, by_sketch: bool) -> pl.DataFrame:
    """Those of the earlier rows that `originals` could compare with any of the later ones.

    Where none is known to share a band, the sketches, which are most of a file, are not read.
    """
    shares_key = pl.any_horizontal(pl.col(_KEYS).is_in(key_values(later).implode()))
    if not by_sketch:
        found = earlier.filter(shares_key).drop("sketch", "figures").collect()
        blank = (
            pl.Series(name, np.zeros((found.height, width), kind), MARKS[name])
            for name, width, kind in (("sketch", BINS, "u2"), ("figures", _FIGURE_WORDS, "u8"))
        )
        return found.with_columns(blank)
    rows = earlier.collect()
    shared = pl.Series(_bands(rows).ravel()).is_in(band_values(later).implode())
    shares_band = np.asarray(shared.to_numpy().reshape(-1, _BANDS).any(axis=1))
    return rows.filter(shares_key | pl.Series(shares_band))


def originals(marks: pl.DataFrame, known: int = 0) -> NDArray[np.intp]:
    """For each row, the row whose story it belongs to, which may be itself.

    A row follows the earlier row that is most like it. So no later row changes an earlier one's
    story, and two stories never merge. The first `known` rows have theirs already.
    """
    parents = np.arange(marks.height)
    sketches, figures = marks["sketch"].to_numpy(), marks["figures"].to_numpy()
    best, is_sketched = np.full(marks.height, _AGREEMENT), np.count_nonzero(sketches, axis=1) > 0
    for values in _bands(marks).T:
        order = np.argsort(values, kind="stable")
        firsts = np.searchsorted(values[order], values[order])
        is_asked = (order >= known) & is_sketched[order]
        places = np.flatnonzero(is_asked & (firsts < np.arange(len(order))))
        rows, firsts = order[places], firsts[places]
        for others in (
            firsts,
            *(np.maximum(places - n, firsts) for n in range(1, _NEIGHBOURS + 1)),
        ):
            agreement = (sketches[rows] == sketches[order[others]]).mean(axis=1)
            better = (agreement > best[rows]) & ~_differ(figures[rows], figures[order[others]])
            parents[rows[better]], best[rows[better]] = order[others[better]], agreement[better]
    numbered = marks.select(_KEYS).with_row_index("row")
    for own, other in (
        *((part, "whole") for part in ("headless", "tailless")),
        *(("whole", part) for part in ("headless", "tailless", "whole")),  # the last one wins
    ):
        first = numbered.group_by(key=other).agg(parent=pl.min("row"))
        pairs = numbered.slice(known).join(first, left_on=own, right_on="key")
        pairs = pairs.filter(pl.col("parent") < pl.col("row"))
        parents[pairs["row"].to_numpy()] = pairs["parent"].to_numpy()
    while not np.array_equal(parents, further := parents[parents]):
        parents = further
    return parents


def _differ(first: NDArray[np.uint64], second: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Whether both texts have figures that the other lacks, as one form filled in twice has."""
    shared, *own = (
        np.bitwise_count(bits).sum(axis=1)
        for bits in (first & second, first & ~second, second & ~first)
    )
    differ: NDArray[np.bool_] = np.minimum(*own) > np.maximum(shared / 2, 1)
    return differ


def _bands(marks: pl.DataFrame) -> NDArray[np.uint64]:
    """(n_articles, _BANDS) Two sketches are compared only if they agree in a whole band."""
    sketches = marks["sketch"].to_numpy().reshape(-1, BINS)
    return np.ascontiguousarray(sketches).view(np.uint64)
