"""Which unlabelled articles would teach a model most, and which words to offer as keywords."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from newsbayes.models.model import Model
from newsbayes.models.unlabelled.keywords import words_of
from newsbayes.models.unlabelled.pool import Keywords
from newsbayes.models.unlabelled.pool_terms import PoolTerms

CANDIDATES = 20_000  # the most articles to choose among

_RANDOM_SHARE = 0.2  # keeps the labels a fair sample in part, for the reported score
_THIN = 0.25  # of the labels that a class has on average, counting those being asked for
_STILL_WORTH = 0.3  # of a term, once a chosen article holds it
_WORDS = 10


def choose_articles(model: Model, candidates: pl.DataFrame, count: int) -> pl.DataFrame:
    """The `article_id` of up to `count` candidates, and how each was `chosen`.

    `candidates` has tokens, no copies, and a random order. The first are taken as they come. The
    next go to classes with few labels. The rest are typical of what the model is unsure about.
    """
    # An encoder would take many minutes over so many.
    decisions, classes = model.alone.classify(candidates), len(model.classes)
    margin = decisions.confidence - decisions.probability_of(decisions.runner_up)
    count = min(count, candidates.height)
    how = dict.fromkeys(range(round(_RANDOM_SHARE * count)), "random")
    vectors = _terms(model, candidates).vectors
    is_open = ~decisions.unfamiliar
    is_open[list(how)] = False

    sizes = np.array(model.card.class_sizes)
    lacking = np.maximum(_THIN * (sizes.sum() + count) / classes - sizes, 0)
    lacking *= min(1, _THIN * count / max(lacking.sum(), 1))
    for index in np.flatnonzero(lacking >= 1):
        members = np.flatnonzero(is_open & (decisions.predicted == index))
        picked = _most_typical(vectors, members, np.ones(len(margin)), int(lacking[index]))
        how |= dict.fromkeys(picked, "thin")
        is_open[picked] = False

    picked = _most_typical(vectors, np.flatnonzero(is_open), 1 - margin, count - len(how))
    how |= dict.fromkeys(picked, "typical")
    others = [row for row in range(candidates.height) if row not in how]
    how |= dict.fromkeys(others[: count - len(how)], "typical")
    # Shuffled, so that a workbook that is filled in only in part has all kinds.
    rows = sorted(how, key=lambda row: candidates["article_id"][row][::-1])
    ids = candidates["article_id"].gather(rows)
    return pl.DataFrame([ids, pl.Series("chosen", [how[row] for row in rows], pl.String)])


def words_to_confirm(model: Model, candidates: pl.DataFrame, keywords: Keywords) -> pl.DataFrame:
    """`class` and `word`: what most marks the candidates that a class draws, less its keywords."""
    terms, probabilities = _terms(model, candidates), model.alone.classify(candidates).probabilities
    telling = terms.telling_words(terms.vectors.T @ probabilities.astype(np.float32), 5 * _WORDS)
    rows = [
        (label, word)
        for label, words in zip(model.classes, telling, strict=True)
        for word in [w for w in words if w not in words_of(label, keywords)][:_WORDS]
    ]
    return pl.DataFrame(rows, {"class": pl.String, "word": pl.String}, orient="row")


def _terms(model: Model, candidates: pl.DataFrame) -> PoolTerms:
    views = model.card.recipe.views()
    return PoolTerms.of(candidates, views, model.card.text.stop_words)


def _most_typical(
    vectors: sparse.csr_array, among: NDArray[np.intp], doubt: NDArray[np.floating], count: int
) -> list[int]:
    """Rows of `among`, each the one that shares most doubtful terms with the others.

    A chosen article's terms then count for less, so that the next is about something else.
    """
    own, doubt = vectors[among], doubt[among]
    # A term is worth asking about as far as it is common, and its articles are in doubt.
    totals = vectors.sum(axis=0)
    worth = (own.T @ doubt) / (totals + 1) * np.sqrt(totals)
    chosen: list[int] = []
    for _ in range(min(count, len(among))):
        gain = (own @ worth) * doubt
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
        worth[own[[chosen[-1]]].indices] *= _STILL_WORTH
    return [int(among[row]) for row in chosen]
