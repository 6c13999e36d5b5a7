"""A study's findings as text, tables and charts, for both the page and the Prefect UI."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from newsbayes.reports.charts import line_chart
from newsbayes.reports.study_summary import CLASSIFIERS, describe, spoken
from newsbayes.results.study import PaperTrial, Scores, Study, Trials, best_of


@dataclass(frozen=True)
class Table:
    """The first column names the row, and the others hold figures."""

    head: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Section:
    title: str
    finding: str
    note: str
    tables: Sequence[Table]
    chart: str | None = None


def sections(study: Study) -> list[Section]:
    trials = study.trials
    return [
        _lengths(trials.lengths),
        _parts_of_speech(trials.parts_of_speech),
        _selectors(trials.selectors),
        _tuning(trials),
        _classifiers(study),
    ]


def _lengths(trials: Sequence[PaperTrial]) -> Section:
    best = best_of(trials)
    table, chart = _curves(trials, lambda t: f"N = {t.options.ngrams}", "Each N")
    return Section(
        "N and the vector's length",
        f"Accuracy is highest, {best.accuracy:.3f}, at N = {best.options.ngrams} with "
        f"{best.options.terms_per_class:,} terms a class.",
        "Runs of 1 to N words, ranked by frequency; all words count. A curve is flat once every "
        "class has selected all its terms. The paper found N = 2 and N = 4 best, and accuracy "
        "rising with length, from under 0.85 below 10,000 terms.",
        [table],
        chart,
    )


def _parts_of_speech(trials: Sequence[PaperTrial]) -> Section:
    trained = [trial for trial in trials if trial.idf == "training"]
    batch = {trial.options: trial for trial in trials if trial.idf == "batch"}
    best = best_of(trained)
    gain = batch[best.options].accuracy - best.accuracy
    rows = [
        [spoken(t.options.parts_of_speech), *_figures(t), *_figures(batch[t.options])]
        for t in trained
    ]
    head = ["Words", "Accuracy", "Macro F1", "Accuracy, batch IDF", "Macro F1, batch IDF"]
    return Section(
        "Parts of speech, and where IDF comes from",
        f"Accuracy is highest, {best.accuracy:.3f}, with {spoken(best.options.parts_of_speech)}. "
        f"Taking IDF from the batch changes that by {gain:+z.3f}.",
        "At the best N and length. The paper found nouns and verbs best, nouns close behind and "
        "verbs far worse; it did not try all words. It takes IDF from the batch being classified. "
        "Training does not offer that, because a prediction would depend on the other articles.",
        [Table(head, rows)],
    )


def _selectors(trials: Sequence[PaperTrial]) -> Section:
    best = best_of(trials)
    table, chart = _curves(trials, lambda t: spoken(t.options.selection), "Each selector")
    return Section(
        "Feature selection",
        f"Accuracy is highest, {best.accuracy:.3f}, with {best.options.terms_per_class:,} terms a "
        f"class by {spoken(best.options.selection)}.",
        f"At N = {best.options.ngrams}, with {spoken(best.options.parts_of_speech)}. "
        "The paper selects by frequency.",
        [table],
        chart,
    )


def _tuning(trials: Trials) -> Section:
    chain, vote = best_of(trials.markov), best_of(trials.neighbours)
    orders = sorted({trial.ngrams for trial in trials.markov})
    chains = [best_of(t for t in trials.markov if t.ngrams == n) for n in orders]
    return Section(
        "Settings of the other classifiers",
        f"The Markov model does best at N = {chain.ngrams}, and the nearest neighbours at "
        f"k = {vote.neighbours}.",
        "Each N of the Markov model is shown with its best smoothing. At N = 1 it is multinomial "
        "naive Bayes on plain counts of all words.",
        [
            Table(
                ["Markov model", "Accuracy", "Macro F1"],
                [[f"N = {trial.ngrams}", *_figures(trial)] for trial in chains],
            ),
            Table(
                ["Nearest neighbours", "Accuracy", "Macro F1"],
                [[f"k = {trial.neighbours}", *_figures(trial)] for trial in trials.neighbours],
            ),
        ],
    )


def _classifiers(study: Study) -> Section:
    best = best_of(study.final)
    rows = [
        [
            CLASSIFIERS[scores.classifier],
            *_figures(scores),
            "{:.3f} to {:.3f}".format(*scores.accuracy_interval),
            f"{scores.cpu_seconds:.1f}",
        ]
        for scores in study.final
    ]
    return Section(
        "The classifiers on the final fold",
        f"The highest accuracy is {best.accuracy:.3f}: {CLASSIFIERS[best.classifier]}.",
        f"Each learns from the other {study.articles - study.final_articles:,} articles. The paper "
        f"recipe has {describe(study.best)}. Time is the processor's, from tokens to predictions.",
        [Table(["Classifier", "Accuracy", "Macro F1", "Accuracy's 95% interval", "Seconds"], rows)],
    )


def _curves(
    trials: Sequence[PaperTrial], name_of: Callable[[PaperTrial], str], title: str
) -> tuple[Table, str]:
    series: dict[str, list[tuple[float, float]]] = {}
    for trial in trials:
        point = (trial.options.terms_per_class, trial.accuracy)
        series.setdefault(name_of(trial), []).append(point)
    rows = [
        [f"{points[0][0]:,}", *(f"{accuracy:.3f}" for _, accuracy in points)]
        for points in zip(*series.values(), strict=True)
    ]
    chart = line_chart(
        series, x_label="Terms a class", y_label="Validation accuracy", title=title, log_x=True
    )
    return Table(["Terms a class", *series], rows), chart


def _figures(scores: Scores) -> tuple[str, str]:
    return f"{scores.accuracy:.3f}", f"{scores.macro_f1:.3f}"
