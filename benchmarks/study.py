"""The default study on two training files, each from an empty workspace."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import get_args

from harness import benchmark, newsbayes, scratch, share, table

from newsbayes.reports.summaries.study_summary import describe_best, name_of
from newsbayes.results.study import Classifier, PaperTrial, Study
from newsbayes.study.paper_trials import LENGTHS, PARTS_OF_SPEECH

CORPORA = ("headlines5", "sogou")


@benchmark(needs="headlines5")
def findings(corpora: Path) -> str:
    studies, seconds = {}, {}
    for name in CORPORA:
        with scratch() as workspace:
            measured = newsbayes(workspace, "study", corpora / name / "train.parquet")
            data = Path(measured.output["report"]).with_name("study.json").read_bytes()
        studies[name], seconds[name] = Study.model_validate_json(data), measured.seconds
    lengths = {name: study.trials.lengths for name, study in studies.items()}
    selectors = {name: study.trials.selectors for name, study in studies.items()}
    blocks = [
        "Validation accuracy by N and terms a class, with all words, selected by frequency:",
        _by_length(lengths, "N", lambda trial: str(trial.options.ngrams), LENGTHS),
        "By parts of speech, at the best N and length, with IDF from training or from the batch:",
        _parts_of_speech(studies),
        "By selector and terms a class, at the best N and parts of speech:",
        _by_length(
            selectors, "Selector", lambda trial: name_of(trial.options.selection), LENGTHS[::2]
        ),
        "The classifiers on the final fold, as accuracy / macro F1 / CPU seconds:",
        _classifiers(studies),
        _totals(studies, seconds),
    ]
    return "\n\n".join(blocks)


def _by_length(
    trials: Mapping[str, Sequence[PaperTrial]],
    varied: str,
    curve_of: Callable[[PaperTrial], str],
    lengths: Sequence[int],
) -> str:
    curves: dict[tuple[str, str], list[str]] = {}
    for corpus, tried in trials.items():
        for trial in tried:
            if trial.options.terms_per_class in lengths:
                curves.setdefault((corpus, curve_of(trial)), []).append(share(trial.accuracy))
    header = ["Corpus", varied, *(f"{length // 1000}k" for length in lengths)]
    return table(header, ([*names, *curve] for names, curve in curves.items()))


def _parts_of_speech(studies: Mapping[str, Study]) -> str:
    rows: dict[tuple[str, str], list[str]] = {}
    for corpus, study in studies.items():
        for trial in study.trials.parts_of_speech:
            rows.setdefault((corpus, trial.idf), []).append(share(trial.accuracy))
    header = ["Corpus", "IDF", *map(name_of, PARTS_OF_SPEECH)]
    return table(header, ([*names, *row] for names, row in rows.items()))


def _classifiers(studies: Mapping[str, Study]) -> str:
    rows = []
    for classifier in get_args(Classifier):
        scores = (study.final_of(classifier) for study in studies.values())
        cells = (f"{share(s.accuracy)} / {share(s.macro_f1)} / {s.cpu_seconds:.1f}" for s in scores)
        rows.append([name_of(classifier), *cells])
    return table(["Classifier", *studies], rows)


def _totals(studies: Mapping[str, Study], seconds: Mapping[str, float]) -> str:
    rows = (
        [
            name,
            f"{study.validation_articles:,}",
            f"{study.final_articles:,}",
            describe_best(study.best),
            f"{seconds[name]:.0f} s",
        ]
        for name, study in studies.items()
    )
    return table(["Corpus", "Validation", "Final fold", "Best settings", "Whole study"], rows)
