"""Each class picks its best terms, by one of five rankings."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

from newsbayes.features.views import Selector


def term_scores(
    selector: Selector,
    count: NDArray[np.floating],
    in_class: NDArray[np.floating],
    df: NDArray[np.floating],
    class_size: int,
    articles: int,
) -> NDArray[np.floating]:
    """How well each term marks one class: (n_terms,).

    `count` is its occurrences in the class, `in_class` the class's articles that hold it, and
    `df` all articles that hold it. The last three rankings read the 2 x 2 table of term by class.
    """
    if selector == "frequency":
        return count
    if selector == "df":
        return in_class
    scores: NDArray[np.floating]
    if selector == "mutual_information":  # pointwise, as in Yang and Pedersen (1997)
        scores = np.log(in_class * articles / (df * class_size))
    elif selector == "chi_squared":
        spread = df * (articles - df) * class_size * (articles - class_size)
        scores = articles * (in_class * articles - df * class_size) ** 2 / np.maximum(spread, 1)
    else:
        absent = class_size - in_class
        joint = _entropy(articles, in_class, df - in_class, absent, articles - df - absent)
        of_class = _entropy(articles, class_size, articles - class_size)
        scores = of_class + _entropy(articles, df, articles - df) - joint
    return scores


def select_terms(
    count: sparse.csr_array,
    df: sparse.csr_array,
    class_sizes: NDArray[np.int64],
    *,
    per_class: int,
    selector: Selector,
) -> NDArray[np.bool_]:
    """The union of each class's top terms: (n_terms,), from two (n_terms, n_classes) matrices.

    A class chooses among the terms that occur in it. Of terms with equal scores the more frequent
    wins, and then the earlier. That matters to mutual information, under which all the terms that
    no other class holds are equal. `df` knows only the main labels, so a class that never comes
    first is ranked by frequency.
    """
    totals = df.sum(axis=1).astype(np.float64)
    articles = int(class_sizes.sum())
    counts, frequencies = count.tocsc(), df.tocsc()
    counts.eliminate_zeros()
    frequencies.eliminate_zeros()
    selected = np.zeros(count.shape[0], np.bool_)
    for index, size in enumerate(class_sizes.tolist()):
        own, first = (slice(m.indptr[index], m.indptr[index + 1]) for m in (counts, frequencies))
        terms, occurrences = counts.indices[own], counts.data[own].astype(np.float64)
        scores: NDArray[np.floating] = occurrences
        if selector != "frequency" and size:
            held, holders = frequencies.indices[first], frequencies.data[first].astype(np.float64)
            terms, occurrences = held, occurrences[terms.searchsorted(held)]
            scores = term_scores(selector, occurrences, holders, totals[terms], size, articles)
        selected[terms[_top(scores, occurrences, per_class)]] = True
    return selected


def _top(scores: NDArray[np.floating], counts: NDArray[np.floating], n: int) -> NDArray[np.intp]:
    """The places of the n best, in no order. Only those tied for the last place are sorted."""
    if len(scores) <= n:
        return np.arange(len(scores))
    last = np.partition(scores, -n)[-n]
    above, tied = np.flatnonzero(scores > last), np.flatnonzero(scores == last)
    return np.append(above, tied[np.argsort(-counts[tied], kind="stable")[: n - len(above)]])


def _entropy(total: int, *parts: NDArray[np.floating] | int) -> NDArray[np.floating]:
    return np.asarray(-sum(xlogy(part / total, part / total) for part in parts))
