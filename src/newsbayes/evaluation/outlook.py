"""What more labels are likely to bring."""

from newsbayes.models.card import ModelCard
from newsbayes.models.intervals import Estimate

_MORE_LABELS = 100

# The error falls as a power of the number of labels. These are a usual, a low and a high
# exponent, as a rule of thumb.
_LABELS_ALONE = (0.25, 0.1, 0.4)
_WITH_POOL = (0.1, 0.03, 0.2)


def next_hundred(card: ModelCard) -> Estimate | None:
    """The gain in accuracy to expect of a hundred more labels; None while no accuracy is known."""
    if not card.scores.articles:
        return None
    growth = 1 + _MORE_LABELS / card.articles
    exponents = _WITH_POOL if card.pool else _LABELS_ALONE
    # Laplace's estimate: a few labels that are all right do not show that nothing is left to gain.
    scored = card.scores.articles
    error = ((1 - card.scores.accuracy) * scored + 1) / (scored + 2)
    return Estimate(*(error * (1 - growth**-power) for power in exponents))
