"""The sentence for each kind of finding, and the names of causes, baselines and measures."""

from collections.abc import Iterable

from newsbayes.evaluation import causes, words
from newsbayes.evaluation.findings import Finding
from newsbayes.i18n import _, mark
from newsbayes.models.intervals import Estimate
from newsbayes.reports.wording import paragraph, series, with_interval

BASELINES = {
    "majority_class": mark("Always the largest class"),
    "logistic_regression": mark("TF-IDF logistic regression"),
}

# The name and the rule of each.
_CAUSES: dict[causes.Cause, tuple[str, str]] = {
    "too_short": (
        mark("Too short"),
        mark(
            "The text has under {chars} characters and under half the median length, and such "
            "texts err clearly more often than the others."
        ),
    ),
    "doubtful_label": (
        mark("Doubtful label"),
        mark(
            "A copy of the article has the predicted label. Or, unless the class is thinly "
            "covered, the model is surer of its answer than of {usual:.0%} of its right ones, and "
            "its odds against the label are at least {odds} × (classes − 1) to one."
        ),
    ),
    "thin_class": (
        mark("Thinly covered class"),
        mark(
            "The label's class has under half the training articles of the mean class, and errs "
            "clearly more often than the larger classes; or the model does not know the label."
        ),
    ),
    "cut_word": (
        mark("Domain word cut apart"),
        mark(
            "The first {tokens} tokens hold a word that the segmenter cuts into pieces. It opens "
            "at least {articles} articles of the label's class and {purity:.0%} of its articles "
            "are there, while one of its pieces is otherwise typical of the predicted class."
        ),
    ),
    "lost_negation": (
        mark("Negation lost as a stop word"),
        mark(
            "The stop words include negations. Having one in the first {tokens} tokens, or "
            "lacking one, is clearly and at least {ratio} times as common in the label's class as "
            "in the predicted one, and the text is on its label's side."
        ),
    ),
    "unexplained": (mark("Unexplained"), mark("No rule above fits.")),
}
_RULE_VALUES = {
    "chars": causes.SHORT_CHARS,
    "usual": causes.USUAL_QUANTILE,
    "odds": causes.ODDS_PER_CLASS,
    "ratio": causes.NEGATION_RATIO,
    "tokens": words.LEAD_TOKENS,
    "articles": words.LEAST_ARTICLES,
    "purity": words.LEAST_PURITY,
}

QUESTIONS = {
    "pair": mark("Which two classes are confused most?"),
    "lost": mark("Is a class nearly always taken for another?"),
    "small": mark("Are the small classes ignored?"),
    "wording": mark("Do errors gather around similar wording?"),
    "blame": mark("Is it the model or the labels?"),
}

_LEADING = {
    "beaten": mark(
        "The model is no more accurate than the baseline “{baseline}”: {ours:.3f} against "
        "{theirs:.3f}."
    ),
    "beaten_by_recall_targets": mark(
        "The model is no more accurate than the baseline “{baseline}”: {ours:.3f} against "
        "{theirs:.3f}. Without its recall targets it would have {plain:.3f}."
    ),
    "much_review": mark(
        "The model sends {share:.1%} of the labelled articles to review. Label more articles, or "
        "ask for less under [targets]."
    ),
    "unknown_labels": mark(
        "The model does not know these labels, so it gets them all wrong: {labels}."
    ),
    "flattered": mark(
        "Copies of training articles flatter the accuracy: without them it is {accuracy:.3f}."
    ),
    "all_right": mark("All {articles:,} articles are right, for an accuracy of {accuracy}."),
    "too_short": mark(
        "In {count:,} of {errors:,} errors the text is too short to judge. Give the model more of "
        "each article."
    ),
    "doubtful_label": mark(
        "In {count:,} of {errors:,} errors the label is doubtful. Review those labels, in the "
        "report's review.xlsx."
    ),
    "thin_class": mark(
        "In {count:,} of {errors:,} errors the class is thinly covered. Label more articles of "
        "{labels}."
    ),
    "cut_word": mark(
        "In {count:,} of {errors:,} errors a domain word is cut apart. Try the suggested "
        "dictionary."
    ),
    "lost_negation": mark(
        "In {count:,} of {errors:,} errors a negation is lost as a stop word. Try keeping "
        "negations."
    ),
    "conflicts": mark("Articles that have a copy with another label: {count:,}."),
    "weakest": mark(
        "The weakest class is {label}, with precision {precision.value:.3f} and recall "
        "{recall.value:.3f}."
    ),
    "weakest_of_the_large": mark(
        "Of the classes with enough articles to tell, the weakest is {label}, with precision "
        "{precision.value:.3f} and recall {recall.value:.3f}."
    ),
    "least_known": mark("The least is known of {label}, whose recall is {recall}."),
    "no_labels": mark(
        "The model was trained without labels, so no accuracy is known yet, and every article "
        "goes to review."
    ),
    "only_hard_labels": mark(
        "Every label was chosen for being hard or instructive, so none can measure the accuracy "
        "fairly."
    ),
    "first_labels": mark(
        "Label the articles that `newsbayes review --learn` picks, and train again to get a score."
    ),
    "found_too_little": mark(
        "These classes found too few unlabelled articles: {labels}. Give them more keywords under "
        "[classes]."
    ),
    "next_hundred": mark(
        "As a rule of thumb, another 100 labels should add about {value:.1f} "
        "points of accuracy ({low:.1f} to {high:.1f})."
    ),
    "labels_add_little": mark("Another 100 labels would hardly change the accuracy."),
}

_TARGETS = {
    "accuracy_met": mark(
        "With the accuracy target of {target:g}, {cost_after:.1%} of the labelled articles are "
        "accepted without review, at an accuracy of {achieved}."
    ),
    "accuracy_missed": mark(
        "The accuracy target of {target:g} is missed: the {cost_after:.1%} of the labelled "
        "articles that are accepted without review have an accuracy of {achieved}."
    ),
    "accuracy_unused": mark(
        "With the accuracy target of {target:g}, none of these articles is accepted without review."
    ),
    "accuracy_unreachable": mark(
        "The accuracy target of {target:g} could not be reached on the training data. So a "
        "confidence under {threshold:g} goes to review, and {cost_after:.1%} of the labelled "
        "articles are accepted."
    ),
    "accuracy_uncalibrated": mark(
        "The labels show no confidence from which the accuracy target of {target:g} is met, so all "
        "articles go to review."
    ),
    "precision_met": mark(
        "The precision target of {target:g} for {label} gives {achieved}, and takes its recall "
        "from {cost_before:.3f} to {cost_after:.3f}."
    ),
    "precision_missed": mark(
        "The precision target of {target:g} for {label} is missed, at {achieved}, and takes its "
        "recall from {cost_before:.3f} to {cost_after:.3f}."
    ),
    "precision_unused": mark(
        "With the precision target of {target:g}, none of these articles is accepted as {label} "
        "without review."
    ),
    "precision_unreachable": mark(
        "The precision target of {target:g} for {label} could not be reached on the training "
        "data, so all that is predicted as this class goes to review."
    ),
    "recall_met": mark(
        "The recall target of {target:g} for {label} gives {achieved}, and takes its precision "
        "from {cost_before:.3f} to {cost_after:.3f}."
    ),
    "recall_missed": mark(
        "The recall target of {target:g} for {label} is missed, at {achieved}, and takes its "
        "precision from {cost_before:.3f} to {cost_after:.3f}."
    ),
    "recall_unreachable": mark(
        "The recall target of {target:g} for {label} could not be reached on the training data, "
        "so it has no effect."
    ),
}

_ANSWERS = {
    "most_confused": mark(
        "{first} and {second} are confused most, with {share:.0%} of all errors: {there:,} of "
        "{first} taken for {second}, and {back:,} the other way."
    ),
    "two_classes": mark(
        "The errors are {there:,} of {first} taken for {second}, and {back:,} the other way."
    ),
    "lost": mark(
        "{label} is mostly taken for {predicted}: {errors:,} of its {support:,} articles "
        "({share:.0%})."
    ),
    "none_lost": mark(
        "No. The largest share is {errors:,} of {support:,} {label} ({share:.0%}) taken for "
        "{predicted}."
    ),
    "none_small": mark("No. Every class here has at least half the mean number of labels."),
    "small_ignored": mark(
        "Yes. The classes with under {enough:,} training articles, {count} in all, have a recall "
        "of only {ours:.3f}, and the others {others:.3f}."
    ),
    "small_behind": mark(
        "They fall behind. The classes with under {enough:,} training articles, {count} in all, "
        "have a recall of {ours:.3f}, and the others {others:.3f}."
    ),
    "small_keep_up": mark(
        "Not clearly. The classes with under {enough:,} training articles, {count} in all, have a "
        "recall of {ours:.3f}, and the others {others:.3f}."
    ),
    "no_wording": mark("No. No opening word goes with errors beyond chance."),
    "wording": mark(
        "Yes. Against {usual:.0%} overall, articles err often when they open with: {words}."
    ),
    "error_word": mark("{word} ({errors:,} of {articles:,})"),
    "labels_at_fault": mark(
        "Mostly the labels, it seems: the label is doubtful in {count:,} of {errors:,} errors."
    ),
    "model_at_fault": mark(
        "Mostly the model, it seems: the label is doubtful in {count:,} of {errors:,} errors."
    ),
    "second_choice": mark(
        "In {share:.0%} of all errors the label was the model's second choice; a high share means "
        "that classes overlap."
    ),
}

_REMEDIES = {
    "review_stored": mark(
        "The workbook holds the articles whose label is doubtful or differs from a copy's "
        "({listed:,} of {count:,}). Fill in the first column where the label is wrong, and train "
        "with the file."
    ),
    "review_given": mark(
        "The workbook holds the articles whose label is doubtful or differs from a copy's "
        "({listed:,} of {count:,}). These rows are not stored, so correct them in the file and "
        "row that it names."
    ),
    "more_labels": mark("Bring these to {enough:,} articles, half the mean class: {classes}."),
    "class_size": mark("{label} ({size:,} now)"),
    "keep_negations": mark("The stop words remove {words}, which can reverse a sentence."),
    "merge": mark(
        "Over {share:.0%} of the articles of {small} and {large} go to the other class. Define "
        "the border between them or, if you can do without it, merge them. Merging raises "
        "accuracy even when nothing is learnt; the trial leaves that part out."
    ),
    "word_pairs": mark("Single words lose the phrases that tell close classes apart."),
    "character_pairs": mark("Pairs of characters catch names that the segmenter does not know."),
    "stronger_recipe": mark(
        "{stronger} is usually more accurate than {recipe}, and slower to train."
    ),
    "encoder": mark(
        "A pretrained encoder gives a second opinion where the counts are unsure. It adds most "
        "where labels are few. It is a download of 400 MB, is far slower, and needs "
        "`pip install 'newsbayes[encoder]'`."
    ),
    "dictionary": mark(
        "dictionary.txt adds words that belong to one class and are cut apart, {words:,} in all, "
        "such as {examples}. Delete what is no word. Such cuts explain {count:,} of the "
        "{errors:,} errors."
    ),
}

SENTENCES = _LEADING | _TARGETS | _ANSWERS | _REMEDIES


def say(finding: Finding) -> str:
    """The finding as plain text."""
    values = {name: _spelled(value) for name, value in finding.values.items()}
    if "baseline" in values:
        values["baseline"] = _(BASELINES[finding.values["baseline"]])
    return _(SENTENCES[finding.kind]).format(**values)


def say_all(findings: Iterable[Finding]) -> str:
    return paragraph(map(say, findings))


def cause_name(cause: causes.Cause) -> str:
    return _(_CAUSES[cause][0])


def cause_rule(cause: causes.Cause) -> str:
    return _(_CAUSES[cause][1]).format(**_RULE_VALUES)


class _Interval(Estimate):
    """An estimate that formats itself in the reader's language."""

    def __str__(self) -> str:
        return with_interval(self)


def _spelled(value: object) -> object:
    if isinstance(value, list):
        return series(say(item) if isinstance(item, Finding) else item for item in value)
    return _Interval(**vars(value)) if isinstance(value, Estimate) else value
