"""From counts to a candidate model, with its out-of-fold predictions."""

from dataclasses import dataclass

import polars as pl

from newsbayes import atomic
from newsbayes.evaluation.judged import Judged
from newsbayes.features.labels import OTHERS
from newsbayes.models.filing.several import likely_classes
from newsbayes.models.fit import fit
from newsbayes.models.model import Model
from newsbayes.models.thresholds import Decisions
from newsbayes.models.training import Training
from newsbayes.training.counting.plan_counts import Counted, count_here
from newsbayes.training.plan import Plan
from newsbayes.training.sample import unlabelled_tokens
from newsbayes.workspace.store import checksums, parquet
from newsbayes.workspace.versions import OUT_OF_FOLD, TRAINING, VOCABULARY, unreadable_file


@dataclass(frozen=True)
class Candidate:
    """A model that is not live yet, and what it was made of."""

    plan: Plan
    model: Model
    judged: Judged
    index: pl.DataFrame
    """Every labelled article, from `training_index`."""
    terms: pl.DataFrame
    """The labelled articles' vocabulary."""
    by_counts: Decisions
    """Those of `judged`, without an encoder."""

    def save(self) -> None:
        """Writes the version's folder. It counts once the registry lists it."""
        judged = self.judged
        out_of_fold = judged.table.select("article_id", "fold", "label").with_columns(
            predicted=pl.Series(judged.classes).gather(judged.predicted),
            confidence=judged.confidence,
            likeliest=pl.Series(judged.classes).gather(judged.likeliest),
        )
        if judged.card.several:
            out_of_fold = out_of_fold.with_columns(
                likely_classes(pl.Series(judged.classes), judged.decisions.probabilities)
            )
        if judged.card.encoder:
            names, alone = pl.Series(judged.classes), self.by_counts.probabilities
            out_of_fold = out_of_fold.with_columns(likeliest_alone=names[alone.argmax(axis=1)])
            if judged.card.several:
                out_of_fold = out_of_fold.with_columns(likely_alone=likely_classes(names, alone))
        files = {
            VOCABULARY: self.terms,
            TRAINING: self.index.select("article_id", "label", "file_id", "sketch", OTHERS),
            OUT_OF_FOLD: out_of_fold,
        }
        workspace, version = self.plan.workspace, self.plan.version
        if unreadable_file(workspace, version):  # an older folder of this name would stay
            atomic.remove(workspace.model_folder(version))
        with atomic.publishing(workspace.model_folder(version)) as draft:
            self.model.save(draft)
            for name, table in files.items():
                parquet.write(table, draft / name)
            checksums.write_list(draft)


def estimate(plan: Plan, workers: int, counted: Counted | None = None) -> Candidate:
    """The plan's candidate. Without `counted`, the counting is done here first."""
    counted = counted or count_here(plan, workers)
    training = Training(
        version=plan.version,
        recipe=plan.recipe,
        text=plan.text,
        class_sizes=plan.class_sizes,
        counts=counted.views,
        sample=counted.sample,
        pool=unlabelled_tokens(plan, plan.pool, counted.index),
        keywords=plan.keywords,
        crawl=unlabelled_tokens(plan, plan.crawl, counted.index),
        none=plan.none,
        encoder=plan.encoder,
    )
    fitted = fit(training, workers=workers)
    model = fitted.model
    judged = Judged("train", model.card, fitted.sample, fitted.decisions, fitted.held_out_model)
    return Candidate(plan, model, judged, counted.index, counted.terms(), fitted.by_counts)
