"""The scores of parents and of several classes, in words."""

from newsbayes.i18n import _
from newsbayes.models.card import LevelScores, SetScores


def filing_lines(levels: LevelScores | None, several: SetScores | None) -> list[str]:
    return [
        *([levels_line(levels)] if levels else ()),
        *([several_line(several)] if several else ()),
    ]


def levels_line(scores: LevelScores) -> str:
    return _(
        "The parent has accuracy {parent_accuracy:.3f} and macro F1 {parent_macro_f1:.3f}. "
        "Without review, {accepted:.0%} of the labelled articles are filed by their class and "
        "{filed:.0%} at least by their parent; {filed_accuracy:.3f} of that is right."
    ).format(**dict(scores))


def several_line(scores: SetScores) -> str:
    return _(
        "Over all of each article's classes, micro F1 is {micro_f1:.3f} and macro F1 "
        "{macro_f1:.3f}; {exact:.0%} of the articles get exactly their classes."
    ).format(**dict(scores))
