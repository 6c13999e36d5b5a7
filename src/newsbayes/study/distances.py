"""The paper's two classifiers by distance. Vectors are (n_articles, n_terms), of unit length."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from newsbayes.features.weighting import inverse_frequencies, weigh
from newsbayes.study.splits import Classes, Split

_BLOCK_CELLS = 4_000_000  # similarities held at once


def word_vectors(split: Split) -> tuple[sparse.csr_array, Classes, sparse.csr_array]:
    """Sublinear TF-IDF of single words: the training articles, their classes, the test articles."""
    words = split.vocabularies[0]
    idf = inverse_frequencies(words.df, words.articles, "sublinear-l2")
    train, test = (
        normalize(weigh(bags, idf, words.articles, "sublinear-l2").matrix)
        for bags in (split.train_words(), *split.test_bags(1))
    )
    return train, split.train["class"].to_numpy(), test


def minimum_distance(train: sparse.csr_array, classes: Classes, test: sparse.csr_array) -> Classes:
    """The class whose mean vector is nearest.

    scikit-learn's NearestCentroid gives the same, but makes the training vectors dense.
    """
    present, members, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    means = sparse.csr_array((1 / sizes[members], (members, np.arange(len(classes))))) @ train
    distances = (means * means).sum(axis=1) - 2 * (test @ means.T).toarray()  # less |x|^2
    nearest: Classes = present[distances.argmin(axis=1)]
    return nearest


def nearest_neighbours(
    train: sparse.csr_array, classes: Classes, test: sparse.csr_array, ks: Sequence[int]
) -> list[Classes]:
    """For each k, the vote of the k most similar articles, each weighted by its cosine.

    An article that shares no word with any other gets the largest class.
    """
    sizes, postings = np.bincount(classes), train.T.tocsr()
    predicted = np.full((len(ks), test.shape[0]), sizes.argmax())
    step = max(1, _BLOCK_CELLS // len(classes))
    for start in range(0, test.shape[0], step):
        similar = test[start : start + step] @ postings
        for row in np.flatnonzero(np.diff(similar.indptr)):
            cells = slice(similar.indptr[row], similar.indptr[row + 1])
            cosines, voters = similar.data[cells], similar.indices[cells]
            nearest = np.argpartition(-cosines, min(max(ks), len(cosines)) - 1)[: max(ks)]
            nearest = nearest[np.argsort(-cosines[nearest])]
            cosines, votes = cosines[nearest], classes[voters[nearest]]
            predicted[:, start + row] = [np.bincount(votes[:k], cosines[:k]).argmax() for k in ks]
    return list(predicted)
