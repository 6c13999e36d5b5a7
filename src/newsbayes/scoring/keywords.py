"""The column `keywords`: an article's leading words, as it spells them."""

import numpy as np
import polars as pl

from newsbayes.features.leading_words import leading_words
from newsbayes.features.terms import TermFinder, batches
from newsbayes.features.views import WORDS
from newsbayes.models.model import Model
from newsbayes.text.spelling import as_spelled

KEYWORDS = 5
_SPARE = 5  # for those that turn out to be numbers, addresses, bylines or parts of one name
_BYLINE = r"[日网报][电讯] ?\([^()]{2,30}\)|\(记者[^()]{2,20}\)|(?:责任)?编辑: ?\w{2,3}"
_NO_WORD = r"^[^\p{L}]*$|^www\.|\.(?:com|cn|net|org|s?html?|jpg|png)$|^https?$"


def keywords_of(model: Model, tokens: pl.DataFrame, texts: pl.Series) -> pl.Series:
    """A list for each of the texts, which were segmented as the model's card says."""
    # A recipe without single words has no frequencies, so all its words are equally rare.
    known = [(part.keys, part.idf) for part in model.linear.views if part.view == WORDS]
    keys, idf = known[0] if known else (np.zeros(0, np.uint64), np.zeros(0, np.float32))
    rarest, start = float(idf.max(initial=1)), 0
    parts = [pl.Series("keywords", [], pl.List(pl.String))]
    for batch in batches(tokens):
        finder = TermFinder(batch, model.card.text.stop_words)
        found = leading_words(finder, keys, idf, rarest, KEYWORDS + _SPARE)
        parts.append(
            _lists(_without_bylines(found, batch["text"]), texts.slice(start, batch.height))
        )
        start += batch.height
    return pl.concat(parts)


def _without_bylines(found: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """A reporter's name is rare and comes early, but is not what the article is about."""
    bylines = texts.str.extract_all(_BYLINE).list.join(" ").gather(found["row"])
    return found.filter(~pl.lit(bylines).str.contains(pl.col("word"), literal=True))


def _lists(found: pl.DataFrame, texts: pl.Series) -> pl.Series:
    found = found.filter(~pl.col("word").str.contains(_NO_WORD))
    spelled = as_spelled(found["word"], texts.gather(found["row"]))
    lists = (
        found.with_columns(word=spelled)
        .drop_nulls()
        .unique(maintain_order=True)
        .group_by("row")
        .agg(keywords=pl.col("word").head(KEYWORDS))
    )
    rows = pl.int_range(len(texts), dtype=pl.Int32, eager=True).to_frame("row")
    return rows.join(lists, on="row", how="left", maintain_order="left")["keywords"].fill_null([])
