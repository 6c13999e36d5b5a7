"""A study in a few lines. The command line imports this, so it stays clear of the numerics."""

from newsbayes.i18n import _, mark
from newsbayes.models.recipes import PaperOptions
from newsbayes.reports.summaries.ingest_summary import fault_lines, notice_section
from newsbayes.reports.summary import Link, Step, Summary
from newsbayes.results.study import FinalScores, StudyResult

# Classifiers, selectors and parts of speech.
_NAMES = {
    "paper": mark("Naive Bayes (recipe paper)"),
    "minimum_distance": mark("Minimum distance"),
    "nearest_neighbours": mark("k nearest neighbours"),
    "markov": mark("Markov N-gram model"),
    "logistic_regression": mark("Logistic regression"),
    "bayes": mark("Stacked naive Bayes (recipe bayes)"),
    "frequency": mark("term frequency"),
    "df": mark("document frequency"),
    "information_gain": mark("information gain"),
    "mutual_information": mark("mutual information"),
    "chi_squared": mark("chi-squared"),
    "all": mark("all words"),
    "nouns+verbs": mark("nouns and verbs"),
    "nouns": mark("nouns"),
    "verbs": mark("verbs"),
}
_STANDINGS = {
    "better": mark(
        "The default recipe, bayes, has accuracy {accuracy:.3f}, which is clearly better; for "
        "accuracy, keep to it."
    ),
    "worse": mark(
        "The default recipe, bayes, has accuracy {accuracy:.3f}, which is clearly worse."
    ),
    "level": mark(
        "The default recipe, bayes, has accuracy {accuracy:.3f}, and the two intervals overlap."
    ),
}


def narrate_study(result: StudyResult) -> Summary:
    final = {scores.classifier: scores for scores in result.classifiers}
    line = _("{name}: accuracy {accuracy:.3f}, macro F1 {macro_f1:.3f}, {cpu_seconds:.1f} s")
    sections = {
        _("Not read"): fault_lines(result.files_failed),
        **notice_section(result.notices),
        _("On a fold that played no part in the choice"): verdict(final["paper"], final["bayes"]),
        _("The classifiers on that fold"): [
            line.format(name=name_of(name), **dict(scores)) for name, scores in final.items()
        ],
    }
    train = Step(
        _("The live model is unchanged. To train with these settings once:"), result.command
    )
    page = Link(_("The study's curves and tables"), result.report)
    return Summary("Studied", describe_best(result.best), sections, [train], links=[page])


def describe_best(options: PaperOptions) -> str:
    return _(
        "The paper recipe does best at N = {n}, with {terms:,} terms a class selected by "
        "{selection}, counting {words}."
    ).format(
        n=options.ngrams,
        terms=options.terms_per_class,
        selection=name_of(options.selection),
        words=name_of(options.parts_of_speech),
    )


def name_of(key: str) -> str:
    """A classifier, a selector or a choice of parts of speech, in words."""
    return _(_NAMES[key])


def verdict(winner: FinalScores, default: FinalScores) -> list[str]:
    low, high = winner.accuracy_interval
    scores = _(
        "These settings have accuracy {accuracy:.3f} (95% interval {low:.3f} to {high:.3f}) and "
        "macro F1 {macro_f1:.3f}."
    ).format(low=low, high=high, **dict(winner))
    return [scores, _(_STANDINGS[default.standing(winner)]).format(accuracy=default.accuracy)]
