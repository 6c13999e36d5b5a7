"""What every recipe ends as: one table of weights a view, and a bias."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.features.keys import Hashes, locate
from newsbayes.features.terms import TermFinder, Terms, batches
from newsbayes.features.views import PartsOfSpeech, View
from newsbayes.features.vocabulary import Bags
from newsbayes.features.weighting import Vectors, Weighting, weigh
from newsbayes.models.scorers.calibration import Familiarity

_CUE_CHARS = 300_000  # at once, since each term has a weight for each class that is asked about


@dataclass(frozen=True)
class ViewWeights:
    view: View
    keys: Hashes  # (n_terms,) sorted
    idf: NDArray[np.float32]  # (n_terms,)
    weights: NDArray[np.float32]  # (n_terms, n_classes)


@dataclass(frozen=True)
class LinearModel:
    views: Sequence[ViewWeights]
    bias: NDArray[np.float32]  # (n_classes,)
    articles: int  # in training
    weighting: Weighting
    parts_of_speech: PartsOfSpeech
    stop_words: tuple[str, ...]

    def logits(self, tokens: pl.DataFrame) -> tuple[NDArray[np.float32], Familiarity]:
        """(n_articles, n_classes). Each row is summed alone, in the order of its terms' keys."""
        logits, familiarity = [], []
        for batch in list(batches(tokens)) or [tokens]:
            finder = TermFinder(batch, self.stop_words)
            vectors = [self._vectors(finder, part)[1] for part in self.views]
            products = (
                v.matrix @ part.weights for v, part in zip(vectors, self.views, strict=True)
            )
            logits.append(sum(products, self.bias))
            familiarity.append(Familiarity.of(vectors))
        return np.concatenate(logits), Familiarity.stack(familiarity)

    def cues(self, tokens: pl.DataFrame, classes: NDArray[np.intp]) -> NDArray[np.float32]:
        """(n_articles, n_asked, n_cues) What speaks for each of `classes`, (n_articles, n_asked).

        For each view of the whole text there are three, whatever the text's length: the strongest
        term, the length of all that speak for the class, and the sum of all.
        """
        found, start = [], 0
        for batch in list(batches(tokens, _CUE_CHARS)) or [tokens]:
            finder, asked = (
                TermFinder(batch, self.stop_words),
                classes[start : start + batch.height],
            )
            parts = (part for part in self.views if not part.view.is_end)
            found.append(np.dstack([self._cues(finder, part, asked) for part in parts]))
            start += batch.height
        return np.concatenate(found)

    def evidence(
        self,
        tokens: pl.DataFrame,
        classes: NDArray[np.integer],
        rivals: NDArray[np.integer],
        *,
        top: int,
    ) -> pl.DataFrame:
        """The terms that most favour each article's class over its rival, and the reverse.

        Columns `row`, `term` and `weight`, which is positive for the class; at most `top` of each
        sign a row. A term that several views hold, such as a word of two characters, is summed.
        """
        schema = pl.Schema({"row": pl.Int64, "term": pl.String, "weight": pl.Float32})
        found, start = [pl.DataFrame(schema=schema)], 0
        for batch in batches(tokens):
            finder = TermFinder(batch, self.stop_words)
            for part in self.views:
                terms, vectors = self._vectors(finder, part)
                entries = vectors.matrix.tocoo()
                rows = entries.row.astype(np.int64) + start
                lead = part.weights[entries.col, classes[rows]]
                weights = entries.data * (lead - part.weights[entries.col, rivals[rows]])
                names = finder.spell(part.view, terms.first)
                places = locate(terms.keys, part.keys[entries.col])[0]
                columns = {"row": rows, "term": names.gather(places), "weight": weights}
                found.append(pl.DataFrame(columns, schema=schema))
            start += batch.height
        summed = pl.concat(found).group_by("row", "term").agg(pl.col("weight").sum())
        weight = pl.col("weight")
        # A character beside a comma counts in the score, but tells a reader nothing.
        is_readable = pl.col("term").str.contains(r"^[\p{L}\p{N}](.*[\p{L}\p{N}%])?$")
        return (
            summed.filter(weight != 0, is_readable)
            .sort("row", weight.abs(), "term", descending=[False, True, False])
            .filter(pl.int_range(pl.len()).over("row", weight > 0) < top)
        )

    def _cues(
        self, finder: TermFinder, part: ViewWeights, classes: NDArray[np.intp]
    ) -> NDArray[np.float32]:
        matrix = Bags.of(finder.find(part.view, self.parts_of_speech), part.keys).frequencies
        terms, places = np.unique(matrix.indices, return_inverse=True)
        table = part.weights[terms]
        table = (table - table.mean(axis=1, keepdims=True)) * part.idf[terms, None]
        sizes = np.diff(matrix.indptr)
        leads = table[places[:, None], np.repeat(classes, sizes, axis=0)]
        backing, starts = np.maximum(leads, 0), matrix.indptr[:-1][sizes > 0]
        cues = np.zeros((*classes.shape, 3), np.float32)
        cues[sizes > 0] = np.dstack(
            [
                np.maximum.reduceat(backing, starts),
                np.sqrt(np.add.reduceat(backing**2, starts)),
                np.add.reduceat(leads, starts),
            ]
        )
        return cues

    def _vectors(self, finder: TermFinder, part: ViewWeights) -> tuple[Terms, Vectors]:
        terms = finder.find(part.view, self.parts_of_speech)
        return terms, weigh(Bags.of(terms, part.keys), part.idf, self.articles, self.weighting)
