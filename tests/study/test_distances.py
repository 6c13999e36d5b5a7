import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from newsbayes.study import distances
from newsbayes.study.distances import minimum_distance, nearest_neighbours, word_vectors


def test_vectors_are_scikit_learns_tf_idf(splits):
    split = splits.validation()[0]
    seen = np.flatnonzero(split.vocabularies[0].df)
    oracle = TfidfTransformer(sublinear_tf=True).fit(split.train_words().frequencies[:, seen])
    expected = oracle.transform(split.test_bags(1)[0].frequencies[:, seen])
    assert abs(word_vectors(split)[2][:, seen] - expected).max() < 1e-6


@pytest.mark.filterwarnings("ignore:self.within_class_std_dev_")
def test_minimum_distance_matches_scikit_learn(splits):
    train, classes, test = word_vectors(splits.final())
    classes = classes * 2  # so that some classes have no articles
    expected = NearestCentroid().fit(train.toarray(), classes).predict(test.toarray())
    assert minimum_distance(train, classes, test).tolist() == expected.tolist()


def test_nearest_neighbours_match_scikit_learn(splits, monkeypatch):
    monkeypatch.setattr(distances, "_BLOCK_CELLS", 20_000)
    train, classes, test = word_vectors(splits.final())
    ks = [1, 5, 45]
    for k, ours in zip(ks, nearest_neighbours(train, classes, test, ks), strict=True):
        oracle = KNeighborsClassifier(k, metric="cosine", weights=lambda distance: 1 - distance)
        assert ours.tolist() == oracle.fit(train, classes).predict(test).tolist()


def test_an_article_without_neighbours_gets_the_largest_class():
    train = sparse.csr_array([[1.0, 0, 0], [0, 1, 0], [0, 1, 0]])
    test = sparse.csr_array([[0, 0, 1.0], [1, 0, 0]])
    assert nearest_neighbours(train, np.array([0, 1, 1]), test, [45])[0].tolist() == [1, 0]
