"""How much of the crawl may be foreign, before anyone has looked."""

import numpy as np
from numpy.typing import NDArray

from newsbayes.models.crawl.foreign import Opinion
from newsbayes.models.scorers.naive_bayes import Floats

_QUANTILES = np.linspace(0.15, 0.6, 10)
_LEAST_SHARE, _STANDARD_ERRORS = 0.04, 2.5  # below either, the crawl is like the labels
# Between these shares, "it is foreign" gives way to "it is newer", which makes all of it unlike.
_BELIEVED, _DISBELIEVED = 0.42, 0.62
_LEAST_WHEN_NEWER = 0.18
_USUAL_ERROR = 0.02
_SURE, _FEW = 0.9, 5


def class_weights(
    opinion: Opinion, is_labelled: NDArray[np.bool_], is_crawl: NDArray[np.bool_], n_classes: int
) -> Floats:
    """(n_classes,) What brings the labels to the crawl's mix, judged by confident predictions.

    Without it, a class that is commoner in the crawl than in the labels would look foreign.
    """
    bar = np.full(n_classes, _SURE)
    for index in np.unique(opinion.likeliest[is_labelled]):
        usual = np.median(opinion.confidence[is_labelled & (opinion.likeliest == index)])
        bar[index] = min(usual, _SURE)
    is_sure = (opinion.confidence >= bar[opinion.likeliest]) & (opinion.of_none < 0.5)
    labelled, crawled = (
        np.bincount(opinion.likeliest[rows & is_sure], minlength=n_classes)
        for rows in (is_labelled, is_crawl)
    )
    return np.asarray((crawled + _FEW) / (labelled * crawled.sum() / max(labelled.sum(), 1) + _FEW))


def foreign_share(scores: Floats, confidence: Floats, labelled: Floats, crawled: Floats) -> float:
    """The share to allow for. `labelled` and `crawled` weigh each row as one of that kind.

    The detector's `scores` give an upper bound. Where that is past belief, the crawl is newer than
    the labels, and the fall in confidence is the better guide: news ages its terms faster than it
    ages what tells the classes apart.
    """
    ranks = _ranks(scores, labelled)
    error = np.sqrt(sum((side**2).sum() / side.sum() ** 2 for side in (labelled, crawled)))
    # Each foreign article outranks nearly all labelled ones, and any other one half of them.
    least = 2 * float(np.average(ranks, weights=crawled) - np.average(ranks, weights=labelled))
    bound = max(least, excess(scores, labelled, crawled))
    if bound < _LEAST_SHARE or least < _STANDARD_ERRORS * error / np.sqrt(3):
        return 0
    # A detector that has few labels finds less than is there.
    bound = min(bound + 2 * max(error - _USUAL_ERROR, 0), 1)
    when_newer = np.clip(excess(-confidence, labelled, crawled), _LEAST_WHEN_NEWER, bound)
    doubt = np.interp(bound, [_BELIEVED, _DISBELIEVED], [0, 1])
    return float(bound + doubt * (when_newer - bound))


def excess(scores: Floats, labelled: Floats, crawled: Floats) -> float:
    """The share of the crawl that is not like the labels, after Garg et al. (2021).

    Hardly any foreign article scores as low as the lower half of the labelled ones. So the crawl
    falls short there by its foreign share.
    """
    of_labels, of_crawl = (np.sort(_ranks(scores, side)) for side in (labelled, crawled))
    places = np.searchsorted(of_labels, _QUANTILES)
    return float(1 - of_crawl[places].sum() / of_labels[places].sum())


def _ranks(scores: Floats, weights: Floats) -> Floats:
    """For each row, the share of the weight that scores no higher."""
    places = np.unique(scores, return_inverse=True)[1]
    return np.asarray(np.cumsum(np.bincount(places, weights))[places] / weights.sum())
