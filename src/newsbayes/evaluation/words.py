"""The words of articles' leads: those that the segmenter cuts up, and those that go with errors."""

import numpy as np
import polars as pl
import pyarrow as pa

from newsbayes.models.intervals import wilson
from newsbayes.text.tags import TAGS
from newsbayes.text.tokens import bounds_of

LEAD_TOKENS = 60
LEAST_ARTICLES = 4
LEAST_PURITY = 0.8

_MOST_CHARS = 4
_LEAST_COHESION = 0.3  # the share of its rarest piece's occurrences that a run accounts for
# Conjunctions, adverbs, directions, numerals, prepositions, measures, pronouns, times, particles.
GRAMMAR = [code for code, tag in enumerate(TAGS) if tag[0] in "cdfmpqrtuy"]
# Many thousand words are tested at once, so an ordinary interval would let dozens through.
_WORDING_Z, _WORDING_ERRORS = 4.5, 5


def lead_words(tokens: pl.DataFrame, count: int = LEAD_TOKENS) -> pl.DataFrame:
    """`row`, `word` and `tag` for the first tokens of each article, in order.

    Leads say what an article is about, and bound the cost however long the articles are.
    """
    heads = tokens.select(pl.col("lengths", "tags").list.head(count), "text")
    text = heads.select(pl.col("text").str.head(pl.col("lengths").list.sum()).str.join()).item()
    data = np.frombuffer(text.encode(), np.uint8)
    char_starts = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
    lengths = heads["lengths"].explode().drop_nulls().to_numpy()
    bounds = pa.py_buffer(char_starts[bounds_of(lengths)])
    return pl.DataFrame(
        {
            "row": np.repeat(np.arange(heads.height), heads["lengths"].list.len().to_numpy()),
            "word": pa.LargeStringArray.from_buffers(len(lengths), bounds, pa.py_buffer(data)),
            "tag": heads["tags"].explode().drop_nulls(),
        }
    )


def piece_runs(words: pl.DataFrame) -> pl.DataFrame:
    """Every run of tokens that could be one word: `row`, the joined `word`, and its `pieces`."""
    word = pl.col("word")
    is_piece = word.str.contains("^[\u4e00-\u9fd5]+$") & ~pl.col("tag").is_in(GRAMMAR)
    chars = pl.when(is_piece).then(word.str.len_chars())
    words = words.with_columns(chars=chars)
    runs = []
    for n in range(2, _MOST_CHARS + 1):
        sizes = [pl.col("chars").shift(-offset) for offset in range(n)]
        total = pl.sum_horizontal(sizes, ignore_nulls=False)
        # Two whole words in a row are a phrase; a cut word leaves a single character.
        fits = (total <= _MOST_CHARS) & (total < 2 * n)
        starts = words.select(pl.arg_where(fits & (pl.col("row") == pl.col("row").shift(1 - n))))
        first = starts.to_series()
        pieces = [words["word"].gather(first + offset).alias(str(offset)) for offset in range(n)]
        runs.append(
            pl.select(
                row=words["row"].gather(first),
                word=pl.concat_str(pieces),
                pieces=pl.concat_str(pieces, separator="/"),
            )
        )
    return pl.concat(runs)


def cut_words(words: pl.DataFrame, runs: pl.DataFrame, articles: pl.DataFrame) -> pl.DataFrame:
    """The runs that behave as a word of one class among `articles` (`row`, `group`, `label`).

    A row a run, commonest first: `word`, `pieces`, `label`, `articles`, and as `misleads` the
    classes that its pieces are most typical of when they stand elsewhere.
    """
    articles = articles.unique("group", keep="first", maintain_order=True).drop("group")
    runs = runs.join(articles, on="row")
    by_label = runs.group_by("word", "pieces", "label").agg(
        articles=pl.col("row").n_unique(), uses=pl.len()
    )
    found = (
        by_label.filter(pl.col("articles") >= LEAST_ARTICLES)
        .join(runs.group_by("pieces").agg(everywhere=pl.col("row").n_unique()), on="pieces")
        .filter(pl.col("articles") >= LEAST_PURITY * pl.col("everywhere"))
        .with_columns(piece=pl.col("pieces").str.split("/"))
        .explode("piece")
    )
    uses = (
        words.select("row", piece="word")
        .filter(pl.col("piece").is_in(found["piece"].implode()))
        .join(articles, on="row")
        .group_by("piece", "label")
        .len()
        .join(articles.group_by("label").len("size"), on="label")
    )
    elsewhere = pl.col("len") - pl.col("uses") * (pl.col("label") == pl.col("label_right"))
    ranked = (
        found.join(uses, on="piece")
        .with_columns(elsewhere=elsewhere, total=pl.col("len").sum().over("pieces", "piece"))
        .filter(pl.col("uses") >= _LEAST_COHESION * pl.col("total").min().over("pieces"))
        .sort(pl.col("elsewhere") / pl.col("size"), "label_right")
        .unique(["pieces", "piece"], keep="last")
    )
    misleads = pl.col("label_right").filter(pl.col("elsewhere") >= LEAST_ARTICLES).unique().sort()
    found = ranked.group_by("word", "pieces", "label", "articles").agg(misleads=misleads)
    return _longest(found).sort("articles", "pieces", descending=[True, False])


def _longest(found: pl.DataFrame) -> pl.DataFrame:
    """The runs, without those that are nearly always one end of a longer one."""
    ends = pl.concat(
        found.select(pl.col("pieces").str.replace(other_end, ""), within="articles")
        for other_end in ("^[^/]+/", "/[^/]+$")
    )
    parts = found.join(ends, on="pieces").filter(
        pl.col("within") >= LEAST_PURITY * pl.col("articles")
    )
    return found.join(parts, on="pieces", how="anti")


def error_words(articles: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
    """The lead words that go with errors most clearly: `word`, `errors` and `articles`."""
    distinct = articles.unique("group", keep="first").select(
        "row", wrong=pl.col("label") != pl.col("predicted")
    )

    def holders(among: pl.DataFrame, rows: pl.DataFrame, name: str) -> pl.DataFrame:
        held = among.select("row", "word").join(rows, on="row", how="semi")
        return held.unique().group_by("word").len(name)

    found = holders(words, distinct.filter("wrong"), "errors").filter(
        pl.col("errors") >= _WORDING_ERRORS, pl.col("word").str.contains(r"\p{L}{2}")
    )
    suspects = words.join(found, on="word", how="semi")
    found = found.join(holders(suspects, distinct, "articles"), on="word")
    low = wilson(found["errors"].to_numpy(), found["articles"].to_numpy(), _WORDING_Z)[0]
    usual = distinct["wrong"].to_numpy().mean()
    return (
        found.with_columns(low=low)
        .filter(pl.col("low") > 1.5 * usual)
        .sort("low", "word", descending=[True, False])
        .drop("low")
    )
