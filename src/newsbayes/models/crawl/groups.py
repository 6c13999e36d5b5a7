"""Sort the articles that fit no class into groups, which a person can answer in one step."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import threadpool_limits

from newsbayes.features.sketches import connected
from newsbayes.fingerprint import fingerprint
from newsbayes.models.model import Model
from newsbayes.models.scorers.naive_bayes import Floats
from newsbayes.models.unlabelled.pool_terms import PLAIN_VIEWS, PoolTerms

MOST_ARTICLES = 20_000

_FEWEST_MEMBERS = 5
_MOST_CLUSTERS, _DIMENSIONS = 16, 30
_LEAST_LIKENESS = 0.6  # of a member to its group's centre, as a cosine
_SAME_SUBJECT = 0.8  # of two centres
_WORDS, _HEADLINES, _HEADLINE_CHARS = 8, 3, 40


@dataclass(frozen=True)
class Group:
    """Articles on one subject. The most typical come first."""

    id: str
    """It follows from the members, so the same group always has the same one."""
    words: tuple[str, ...]
    headlines: tuple[str, ...]
    article_ids: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.article_ids)


def misfit_groups(model: Model, articles: pl.DataFrame) -> list[Group]:
    """The groups among the articles that fit none of the model's real classes, largest first.

    `articles` has tokens, `article_id` and optionally `title`. Give the whole recent crawl, since
    a group's words are those that set it apart from the rest. One answer labels all members, so an
    article that is not much like any group is in none.
    """
    articles = articles.unique("article_id").sort("article_id").head(MOST_ARTICLES)
    rows = np.flatnonzero(fits_no_class(model, articles))
    if len(rows) < _FEWEST_MEMBERS:
        return []
    terms = PoolTerms.of(articles, PLAIN_VIEWS, model.card.text.stop_words)
    with threadpool_limits(1):
        found = [rows[members] for members in _clusters(terms.vectors[rows])]
    # The last column stands for the articles that fit a class.
    belonging = np.zeros((articles.height, len(found) + 1), np.float32)
    belonging[:, -1] = 1
    belonging[rows, -1] = 0
    for column, members in enumerate(found):
        belonging[members, column] = 1
    words = terms.telling_words(terms.vectors.T @ belonging, _WORDS)
    groups = [_group(articles[members], own) for members, own in zip(found, words, strict=False)]
    return sorted(groups, key=lambda group: (-group.size, group.id))


def fits_no_class(model: Model, tokens: pl.DataFrame) -> NDArray[np.bool_]:
    """Which articles are likelier none or foreign than not, or unlike any news at all."""
    probabilities, unfamiliar = model.by_labels(tokens)
    foreign = model.foreign_mass(tokens, probabilities).sum(axis=1)
    of_none = 0 if model.none is None else probabilities[:, model.none]
    return np.asarray((foreign + of_none > 0.5) | unfamiliar)


def _clusters(vectors: sparse.csr_array) -> list[NDArray[np.intp]]:
    """The rows of each cluster's core, nearest its centre first: k-means after a truncated SVD."""
    from sklearn.cluster import kmeans_plusplus
    from sklearn.utils.extmath import randomized_svd

    count = int(np.clip(np.sqrt(vectors.shape[0] / _FEWEST_MEMBERS), 1, _MOST_CLUSTERS))
    shared = vectors[:, np.bincount(vectors.indices, minlength=vectors.shape[1]) > 1]
    if not shared.nnz:
        return []
    left, lengths, _right = randomized_svd(shared, min(2 * count, _DIMENSIONS), random_state=0)
    points = _unit(left * lengths)
    centres = kmeans_plusplus(points, count, random_state=0)[0]
    for _ in range(30):
        centres = _unit(np.eye(count)[(points @ centres.T).argmax(axis=1)].T @ points)
    # k-means cuts one kind of page into as many pieces as it has centres to spare.
    one, other = np.nonzero(centres @ centres.T >= _SAME_SUBJECT)
    subjects = connected(one, other, count)
    centres = _unit(np.eye(count)[subjects].T @ centres)
    likeness = points @ centres.T
    order = np.argsort(-likeness.max(axis=1), kind="stable")
    order = order[likeness.max(axis=1)[order] >= _LEAST_LIKENESS]
    cores = (order[likeness.argmax(axis=1)[order] == cluster] for cluster in range(count))
    return [core for core in cores if len(core) >= _FEWEST_MEMBERS]


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))


def _group(members: pl.DataFrame, words: tuple[str, ...]) -> Group:
    headline = pl.col("text")
    if "title" in members.columns:
        headline = pl.when(pl.col("title") != "").then("title").otherwise(headline)
    shown = members.select(headline.str.head(_HEADLINE_CHARS).unique(maintain_order=True))
    ids = members["article_id"].to_list()
    return Group(
        fingerprint(sorted(ids))[:8], words, tuple(shown.to_series()[:_HEADLINES]), tuple(ids)
    )
