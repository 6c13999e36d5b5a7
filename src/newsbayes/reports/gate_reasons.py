"""The gate's reasons in an operator's words."""

from newsbayes.evaluation.gate import Harm, Rule
from newsbayes.i18n import _, mark

_MESSAGES: dict[Rule, str] = {
    "too_few": mark(
        "Too little can be compared with {version}: {articles:,} of {possible:,} articles are in "
        "classes that both models know."
    ),
    "unlike": mark(
        "It files {share:.0%} of the unlabelled articles differently from {version}, and no labels "
        "show that it is better."
    ),
    "lost_to_files": mark(
        "The class {name} loses {lost:,} of its {had:,} articles, whose labels are now blank or "
        "different. If it was renamed on purpose, say so with `newsbayes rename OLD NEW`."
    ),
    "lost_to_withdrawal": mark(
        "The class {name} loses {lost:,} of its {had:,} articles, whose files were withdrawn."
    ),
    "takeover": mark(
        "{share:.0%} of the articles that the live model knew would go to a new class ({names})."
    ),
    "macro_f1": mark("Macro F1 falls from the live model's {before:.3f} to {after:.3f}."),
    "macro_f1_on_known": mark(
        "Macro F1 falls from the live model's {before:.3f} to {after:.3f} on the articles that it "
        "knew."
    ),
    "recall": mark("Recall of {name} falls from the live model's {before:.3f} to {after:.3f}."),
    "recall_on_known": mark(
        "Recall of {name} falls from the live model's {before:.3f} to {after:.3f} on the articles "
        "that it knew."
    ),
    "unrelated": mark(
        "The new labels of {file} hardly follow from the text: neither model gets over "
        "{agreement:.0%} of them right, against {usual:.0%} elsewhere."
    ),
    "slow_macro_f1": mark(
        "Macro F1 has fallen from {before:.3f} to {after:.3f} on the articles of the reference "
        "model {version}."
    ),
    "slow_recall": mark(
        "Recall of {name} has fallen from {before:.3f} at its best to {after:.3f} on the articles "
        "of the reference model {version}."
    ),
    "dispute": mark(
        "Wrong labels are the likely cause: in the files named, {share:.0%} of the articles that "
        "read like {name} carry another label, mostly {other}."
    ),
    "rare": mark(
        "The labels of {name} look sound. It has become rare: its share of all labels went from "
        "{before:.1%} to {after:.1%}."
    ),
}


def reason(harm: Harm) -> str:
    return _(_MESSAGES[harm.rule]).format(**harm.facts)
