"""What retention removed, in an operator's words."""

from newsbayes.i18n import _
from newsbayes.results.score import Pruned


def pruning_line(result: Pruned) -> str:
    if result.put_off:
        return result.put_off
    line = (
        _(
            "Removed from before {before}. Unlabelled articles: {articles:,}; their rows: "
            "{rows:,}; replaced predictions: {replaced_predictions:,}."
        )
        if result.pruned
        else _(
            "Would remove from before {before}. Unlabelled articles: {articles:,}; their rows: "
            "{rows:,}; replaced predictions: {replaced_predictions:,}."
        )
    )
    return line.format(**dict(result))
