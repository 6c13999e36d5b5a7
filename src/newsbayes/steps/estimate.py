"""From merged counts to a candidate model, with its out-of-fold predictions."""

import polars as pl

from newsbayes import atomic
from newsbayes.evaluation.judged import Judged
from newsbayes.features.views import WORDS
from newsbayes.models.fit import fit
from newsbayes.models.training import Training, in_fold_order
from newsbayes.steps.plan import Plan
from newsbayes.steps.sample import sample_tokens, training_index
from newsbayes.store.versions import OUT_OF_FOLD, TRAINING, VOCABULARY


class Candidate:
    def __init__(self, plan: Plan, *, workers: int) -> None:
        self.plan = plan
        self.index = training_index(plan)
        totals = {part.view: part for part in plan.totals()}
        vocabularies = {view: part.vocabulary(plan.class_sizes) for view, part in totals.items()}
        classes = tuple(plan.classes)
        training = Training(
            version=plan.version,
            recipe=plan.recipe,
            text=plan.text,
            classes=classes,
            vocabularies=vocabularies,
            unseen_words=totals[WORDS].unseen_share(),
            sample=in_fold_order(sample_tokens(plan.tokens(), self.index), classes),
        )
        fitted = fit(training, workers=workers)
        used = fitted.validation.vocabularies
        self._terms = pl.concat(totals[view].terms(vocabularies[view]) for view in used)
        self.model, held_out = fitted.model, fitted.validation.held_out_model
        self.judged = Judged("train", self.model.card, fitted.sample, fitted.decisions, held_out)

    def save(self) -> None:
        """Writes the version's folder. It counts once the registry lists it."""
        judged = self.judged
        out_of_fold = judged.table.select("article_id", "fold", "label").with_columns(
            predicted=pl.Series(judged.classes).gather(judged.predicted),
            confidence=judged.confidence,
        )
        files = {
            VOCABULARY: self._terms,
            TRAINING: self.index.select("article_id", "label", "file_id", "sketch"),
            OUT_OF_FOLD: out_of_fold,
        }
        with atomic.publishing(self.plan.workspace.models / self.plan.version) as draft:
            self.model.save(draft)
            for name, table in files.items():
                table.write_parquet(draft / name, compression="lz4")


def estimate(plan: Plan, workers: int) -> Candidate:
    return Candidate(plan, workers=workers)
