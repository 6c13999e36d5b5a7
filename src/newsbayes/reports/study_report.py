"""A study's page and digest: its experiments as text, tables and charts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from newsbayes import atomic
from newsbayes.i18n import _
from newsbayes.reports.charts import Chart, line_chart
from newsbayes.reports.escaping import markdown_text
from newsbayes.reports.markdown_tables import markdown_charts, markdown_table
from newsbayes.reports.pages import render_page
from newsbayes.reports.summaries.study_summary import describe_best, name_of, verdict
from newsbayes.reports.summary import command
from newsbayes.reports.wording import count, score
from newsbayes.results.study import PaperTrial, Scores, Study, Trials, best_of


@dataclass(frozen=True)
class StudyReport:
    page: Path
    settings: Path
    command: str
    markdown: str


@dataclass(frozen=True)
class _Table:
    """A table whose first column names the row, and whose others hold figures."""

    head: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class _Section:
    title: str
    finding: str
    note: str
    tables: Sequence[_Table]
    chart: Chart | None = None


def write_study_report(
    study: Study, folder: Path, workspace: Path, arguments: Sequence[str] = ()
) -> StudyReport:
    """Writes the folder. `arguments` are the studied files and their flags, for `train`."""
    trials, settings = study.trials, folder / "settings.toml"
    sections = [
        _lengths(trials.lengths),
        _parts_of_speech(trials.parts_of_speech),
        _selectors(trials.selectors),
        _tuning(trials),
        _classifiers(study),
    ]
    # Every key is given, so that the workspace's own [paper] cannot show through.
    snippet = tomlkit.dumps({"recipe": "paper", "paper": dict(study.best)})
    train = command(workspace, "train", *arguments, "--settings", str(settings))
    page = render_page(
        "study.html",
        study=study,
        findings=[
            describe_best(study.best),
            *verdict(study.final_of("paper"), study.final_of("bayes")),
        ],
        sections=sections,
        snippet=snippet,
        command=train,
    )
    files = {
        "report.html": page,
        settings.name: snippet,
        "study.json": study.model_dump_json(indent=1),
    }
    with atomic.publishing(folder) as draft:
        draft.mkdir()
        for name, text in files.items():
            (draft / name).write_text(text, "utf-8")
    blocks = ["## " + _("Parameter study"), *(b for part in sections for b in _markdown(part))]
    return StudyReport(folder / "report.html", settings, train, "\n\n".join(blocks))


def _markdown(section: _Section) -> list[str]:
    return [
        f"### {markdown_text(section.title)}",
        markdown_text(section.finding),
        *([markdown_charts([section.chart])] if section.chart else []),
        *(markdown_table(table.head, table.rows) for table in section.tables),
    ]


def _lengths(trials: Sequence[PaperTrial]) -> _Section:
    best = best_of(trials)
    table, chart = _curves(trials, lambda t: f"N = {t.options.ngrams}", _("Accuracy at each N"))
    return _Section(
        _("N and the number of terms"),
        _("Accuracy is highest, {accuracy:.3f}, at N = {n} with {terms:,} terms a class.").format(
            accuracy=best.accuracy, n=best.options.ngrams, terms=best.options.terms_per_class
        ),
        _(
            "Runs of 1 to N words, ranked by frequency; all words count. A curve is flat once "
            "every class has selected all its terms. The paper found N = 2 and N = 4 best, and "
            "accuracy rising with the number of terms, from under 0.85 below 10,000."
        ),
        [table],
        chart,
    )


def _parts_of_speech(trials: Sequence[PaperTrial]) -> _Section:
    trained = [trial for trial in trials if trial.idf == "training"]
    batch = {trial.options: trial for trial in trials if trial.idf == "batch"}
    best = best_of(trained)
    rows = [
        [name_of(t.options.parts_of_speech), *_figures(t), *_figures(batch[t.options])]
        for t in trained
    ]
    head = [_("Accuracy"), _("Macro F1"), _("Accuracy, batch IDF"), _("Macro F1, batch IDF")]
    return _Section(
        _("Parts of speech, and where IDF comes from"),
        _(
            "Accuracy is highest, {accuracy:.3f}, counting {words}. Taking IDF from the batch "
            "changes that by {change:+z.3f}."
        ).format(
            accuracy=best.accuracy,
            words=name_of(best.options.parts_of_speech),
            change=batch[best.options].accuracy - best.accuracy,
        ),
        _(
            "At the best N and number of terms. The paper found nouns and verbs best, nouns close "
            "behind and verbs far worse; it did not try all words. It takes IDF from the batch "
            "being classified. Training does not offer that, because a prediction would depend on "
            "the other articles."
        ),
        [_Table([_("Parts of speech"), *head], rows)],
    )


def _selectors(trials: Sequence[PaperTrial]) -> _Section:
    best = best_of(trials)
    table, chart = _curves(
        trials, lambda t: name_of(t.options.selection), _("Accuracy with each selector")
    )
    return _Section(
        _("Feature selection"),
        _(
            "Accuracy is highest, {accuracy:.3f}, with {terms:,} terms a class selected by "
            "{selection}."
        ).format(
            accuracy=best.accuracy,
            terms=best.options.terms_per_class,
            selection=name_of(best.options.selection),
        ),
        _("At N = {n}, counting {words}. The paper selects by term frequency.").format(
            n=best.options.ngrams, words=name_of(best.options.parts_of_speech)
        ),
        [table],
        chart,
    )


def _tuning(trials: Trials) -> _Section:
    orders = sorted({trial.ngrams for trial in trials.markov})
    chains = [best_of(t for t in trials.markov if t.ngrams == n) for n in orders]
    return _Section(
        _("Settings of the other classifiers"),
        _("The Markov model does best at N = {n}, and the nearest neighbours at k = {k}.").format(
            n=best_of(trials.markov).ngrams, k=best_of(trials.neighbours).neighbours
        ),
        _(
            "Each N of the Markov model is shown with its best smoothing. At N = 1 it is "
            "multinomial naive Bayes on plain counts of all words."
        ),
        [
            _Table(
                [name_of("markov"), _("Accuracy"), _("Macro F1")],
                [[f"N = {trial.ngrams}", *_figures(trial)] for trial in chains],
            ),
            _Table(
                [name_of("nearest_neighbours"), _("Accuracy"), _("Macro F1")],
                [[f"k = {trial.neighbours}", *_figures(trial)] for trial in trials.neighbours],
            ),
        ],
    )


def _classifiers(study: Study) -> _Section:
    best = best_of(study.final)
    rows = [
        [
            name_of(scores.classifier),
            *_figures(scores),
            "–".join(map(score, scores.accuracy_interval)),
            f"{scores.cpu_seconds:.1f}",
        ]
        for scores in study.final
    ]
    head = [_("Classifier"), _("Accuracy"), _("Macro F1"), _("Accuracy's 95% interval")]
    return _Section(
        _("The classifiers on the final fold"),
        _("The highest accuracy is {accuracy:.3f}: {name}.").format(
            accuracy=best.accuracy, name=name_of(best.classifier)
        ),
        _(
            "Each learns from the other {articles:,} articles, and the paper recipe has its best "
            "settings. Time is the processor's, from tokens to predictions."
        ).format(articles=study.articles - study.final_articles),
        [_Table([*head, _("Seconds")], rows)],
    )


def _curves(
    trials: Sequence[PaperTrial], line_of: Callable[[PaperTrial], str], title: str
) -> tuple[_Table, Chart]:
    lines: dict[str, list[tuple[int, float]]] = {}
    for trial in trials:
        point = (trial.options.terms_per_class, trial.accuracy)
        lines.setdefault(line_of(trial), []).append(point)
    rows = [
        [count(points[0][0]), *(score(accuracy) for _terms, accuracy in points)]
        for points in zip(*lines.values(), strict=True)
    ]
    terms = _("Terms a class")
    chart = line_chart(
        lines, x_label=terms, y_label=_("Validation accuracy"), title=title, log_x=True
    )
    return _Table([terms, *lines], rows), chart


def _figures(scores: Scores) -> tuple[str, str]:
    return score(scores.accuracy), score(scores.macro_f1)
