"""A study in a few lines. The command line imports this, so it stays clear of the numerics."""

from collections.abc import Sequence
from pathlib import Path

from newsbayes.models.recipes import PaperOptions
from newsbayes.reports.summary import Step, Summary, command
from newsbayes.results.study import Classifier, FinalScores, StudyResult

CLASSIFIERS: dict[Classifier, str] = {
    "paper": "Naive Bayes (recipe paper)",
    "minimum_distance": "Minimum distance",
    "nearest_neighbours": "k nearest neighbours",
    "markov": "Markov N-gram model",
    "logistic_regression": "Logistic regression",
    "bayes": "Stacked naive Bayes (recipe bayes)",
}


def narrate_study(result: StudyResult, workspace: Path, paths: Sequence[Path]) -> Summary:
    final = {scores.classifier: scores for scores in result.classifiers}
    classifiers = [
        f"{CLASSIFIERS[name]}: accuracy {scores.accuracy:.3f}, macro F1 {scores.macro_f1:.3f}, "
        f"{scores.cpu_seconds:.1f} s"
        for name, scores in final.items()
    ]
    train = command(workspace, "train", *map(str, paths), "--settings", result.settings)
    given = " (the files were not stored; add any reading flags again)" if paths else ""
    return Summary(
        "Studied",
        f"On {result.articles:,} articles, the best settings of the paper recipe are "
        f"{describe(result.best)}.",
        {
            "Not read": [fault.message for fault in result.files_failed[:10]],
            "On a fold that played no part in the choice": [
                *verdict(final["paper"], final["bayes"])
            ],
            "The classifiers on that fold": classifiers,
        },
        [
            Step(f"The live model is unchanged. To train with these settings{given}:", train),
            Step("The report has the curves and tables:", result.report),
        ],
    )


def describe(options: PaperOptions) -> str:
    return (
        f"N = {options.ngrams}, {options.terms_per_class:,} terms a class by "
        f"{spoken(options.selection)}, and {spoken(options.parts_of_speech)}"
    )


def spoken(setting: str) -> str:
    """A selector or a choice of parts of speech, in words."""
    names = {"all": "all words", "df": "document frequency", "chi_squared": "chi-squared"}
    return names.get(setting, setting.replace("_", " ").replace("+", " and "))


def verdict(winner: FinalScores, default: FinalScores) -> tuple[str, str]:
    low, high = winner.accuracy_interval
    if default.accuracy_interval[0] > high:
        standing = "which is clearly better; for accuracy, keep to it"
    elif default.accuracy_interval[1] < low:
        standing = "which is clearly worse"
    else:
        standing = "and the two intervals overlap"
    return (
        f"These settings have accuracy {winner.accuracy:.3f} (95% interval {low:.3f} to "
        f"{high:.3f}) and macro F1 {winner.macro_f1:.3f}.",
        f"The default recipe, bayes, has accuracy {default.accuracy:.3f}, {standing}.",
    )
