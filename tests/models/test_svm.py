from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from newsbayes.features.views import View
from newsbayes.features.weighting import Vectors
from newsbayes.models.scorers.nbsvm import with_svm

VIEWS = View(unit="word"), View(unit="char", n=2, first=5)
LENGTHS = 0.7, 0.35


def fitted(matrices, members):
    vectors = [
        Vectors(sparse.csr_array(matrix, dtype=np.float32), None, None) for matrix in matrices
    ]
    with ThreadPoolExecutor(2) as threads:
        return with_svm(None, VIEWS, vectors, members, threads)


def articles(count, classes, seed):
    """Terms from the commonest to ones that no article has, and some that tell the class."""
    generator = np.random.default_rng(seed)
    members = np.eye(classes, dtype=bool)[np.arange(count) % classes]
    matrices = []
    for _ in VIEWS:
        chances = np.hstack([np.tile(1 / np.arange(1, 900), (count, 1)), 0.1 + 0.5 * members])
        values = (generator.random(chances.shape) < chances) * generator.uniform(
            1, 3, chances.shape
        )
        matrices.append(values / np.linalg.norm(values, axis=1, keepdims=True))
    return matrices, members


@pytest.mark.parametrize(("count", "classes"), [(2, 2), (7, 3), (400, 5), (200, 20)])
@pytest.mark.parametrize(("tolerance", "error"), [(1e-6, 0.001), (None, 0.05)])
def test_the_scores_are_those_of_scikit_learn(count, classes, tolerance, error, monkeypatch):
    monkeypatch.setattr("newsbayes.models.scorers.nbsvm._BLOCK_ENTRIES", 500)
    if tolerance:
        monkeypatch.setattr("newsbayes.models.scorers.nbsvm._TOLERANCE", tolerance)
    matrices, members = articles(count, classes, seed=0)
    others = articles(50, classes, seed=1)[0]
    svm = fitted(matrices, members)
    found = np.hstack(others) @ np.hstack(svm.weights).T + svm.intercepts

    train, test = (
        np.hstack([part * length for part, length in zip(parts, LENGTHS, strict=True)])
        for parts in (matrices, others)
    )
    train, test = train[:, train.any(axis=0)], test[:, train.any(axis=0)]
    for index, is_member in enumerate(members.T):
        own, rest = (train[rows].sum(axis=0) + 0.1 for rows in (is_member, ~is_member))
        scale = np.sqrt(np.abs(np.log(own / own.sum()) - np.log(rest / rest.sum())))
        peer = LinearSVC(C=0.3, tol=1e-8, max_iter=100_000).fit(train * scale, is_member)
        assert np.abs(found[:, index] - peer.decision_function(test * scale)).mean() < error


def test_a_class_of_all_articles_or_of_none_gets_no_weights():
    matrices, members = articles(30, 2, seed=0)
    svm = fitted(matrices, np.column_stack([members, np.ones(30, bool), np.zeros(30, bool)]))
    assert np.hstack(svm.weights).any(axis=1).tolist() == [True, True, False, False]
    assert svm.intercepts[2:].tolist() == [-1, -1]


@pytest.mark.parametrize("value", [0, 1])
def test_articles_that_nothing_tells_apart_score_alike(value):
    svm = fitted([np.full((10, 3), value)] * 2, np.eye(2, dtype=bool)[np.arange(10) % 2])
    np.testing.assert_allclose(np.hstack(svm.weights), 0, atol=1e-6)
    assert svm.intercepts[0] == pytest.approx(svm.intercepts[1], abs=1e-6)
