"""What a study finds. `Study` is study.json, and `StudyResult` is what `--json` prints."""

from collections.abc import Iterable
from typing import Literal, TypeVar

from newsbayes.formats.records.notices import Notice
from newsbayes.models.recipes import PaperOptions
from newsbayes.results import Result
from newsbayes.results.ingest import FileFault

IdfSource = Literal["training", "batch"]
Classifier = Literal[
    "paper", "minimum_distance", "nearest_neighbours", "markov", "logistic_regression", "bayes"
]


class Scores(Result):
    accuracy: float
    macro_f1: float


class PaperTrial(Scores):
    options: PaperOptions
    idf: IdfSource


class MarkovTrial(Scores):
    ngrams: int
    smoothing: int


class NeighboursTrial(Scores):
    neighbours: int


_S = TypeVar("_S", bound=Scores)


def best_of(trials: Iterable[_S]) -> _S:
    """The best by accuracy, the paper's measure, then by macro F1. Of equals the first wins."""
    return max(trials, key=lambda trial: (trial.accuracy, trial.macro_f1))


class Trials(Result):
    """Every setting that was tried, scored on the validation folds."""

    lengths: tuple[PaperTrial, ...]
    parts_of_speech: tuple[PaperTrial, ...]
    selectors: tuple[PaperTrial, ...]
    markov: tuple[MarkovTrial, ...]
    neighbours: tuple[NeighboursTrial, ...]

    def winner(self) -> PaperTrial:
        """The best of those that `train` can repeat."""
        tried = (*self.lengths, *self.parts_of_speech, *self.selectors)
        return best_of(trial for trial in tried if trial.idf == "training")


class FinalScores(Scores):
    """One classifier on the final fold."""

    classifier: Classifier
    accuracy_interval: tuple[float, float]
    """Wilson's, at 95%."""
    cpu_seconds: float
    """From tokens to predictions."""

    def standing(self, other: "FinalScores") -> Literal["better", "worse", "level"]:
        """How this accuracy compares: level, unless the two intervals are apart."""
        (low, high), (other_low, other_high) = self.accuracy_interval, other.accuracy_interval
        return "better" if low > other_high else "worse" if high < other_low else "level"


class Study(Result):
    classes: tuple[str, ...]
    articles: int
    """Those of the sample, which is all that the study reads."""
    validation_folds: int
    validation_articles: int
    final_articles: int
    trials: Trials
    best: PaperOptions
    final: tuple[FinalScores, ...]

    @property
    def noise(self) -> float:
        """Half the width of a validation accuracy's 95% interval."""
        from newsbayes.models.intervals import wilson  # the command line does without numpy

        articles = self.validation_articles
        low, high = wilson(self.trials.winner().accuracy * articles, articles)
        return float(high - low) / 2

    def final_of(self, classifier: Classifier) -> FinalScores:
        return next(scores for scores in self.final if scores.classifier == classifier)


class StudyResult(Result):
    best: PaperOptions
    accuracy: float
    """Of `best`, on the final fold; as are the next two."""
    accuracy_interval: tuple[float, float]
    macro_f1: float
    classifiers: tuple[FinalScores, ...]
    articles: int
    segmented: int
    files_failed: tuple[FileFault, ...]
    notices: tuple[Notice, ...] = ()
    settings: str
    """The snippet for `train --settings`."""
    command: str
    """The command that trains with it, on the files that were studied."""
    report: str
    seconds: dict[str, float] = {}
