"""From merged counts to a candidate model, with its out-of-fold predictions."""

from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np
import polars as pl

from newsbayes import atomic
from newsbayes.evaluation.judged import Judged, scores_of
from newsbayes.features.counts import by_class
from newsbayes.features.views import WORDS
from newsbayes.models.card import Baseline, ModelCard, ScorerCard, ViewCard
from newsbayes.models.fit import Fit
from newsbayes.models.model import Model
from newsbayes.models.stacked import SMOOTHING
from newsbayes.models.thresholds import choose_thresholds, decide
from newsbayes.steps.plan import Plan
from newsbayes.steps.sample import sample_tokens, training_index
from newsbayes.store.versions import OUT_OF_FOLD, TRAINING, VOCABULARY


class Candidate:
    def __init__(self, plan: Plan, *, workers: int) -> None:
        self.plan = plan
        self.index = training_index(plan)
        sample = by_class(sample_tokens(plan.tokens(), self.index), plan.classes)
        sample = sample.sort("fold", "class", "article_id")
        totals = {part.view: part for part in plan.totals()}
        vocabularies = {view: part.vocabulary(plan.class_sizes) for view, part in totals.items()}
        fit = Fit(plan.recipe, vocabularies, sample, plan.text.stop_words, workers=workers)
        self._terms = pl.concat(totals[view].terms(vocabularies[view]) for view in fit.views)

        true, probabilities = sample["class"].to_numpy(), fit.probabilities
        thresholds = choose_thresholds(probabilities, true, plan.classes, plan.recipe.targets)
        decisions = decide(probabilities, fit.familiarity.known_words, plan.classes, thresholds)
        shares = np.bincount(decisions.predicted, minlength=len(plan.classes)) / len(true)
        card = ModelCard(
            version=plan.version,
            created_at=datetime.now(UTC),
            libraries={name: version(name) for name in ("newsbayes", plan.text.engine, "opencc")},
            recipe=plan.recipe,
            text=plan.text,
            classes=tuple(plan.classes),
            class_sizes=plan.class_sizes.tolist(),
            views=tuple(
                ViewCard(
                    view=part.view, terms=len(part.keys), min_df=vocabularies[part.view].min_df
                )
                for part in fit.linear.views
            ),
            scorers=tuple(
                ScorerCard(
                    name=name, smoothing=SMOOTHING.get(name.partition("/")[2]), weight=weight
                )
                for name, weight in zip(fit.scorers, fit.combiner.weights, strict=True)
            ),
            weighting=fit.linear.weighting,
            parts_of_speech=fit.linear.parts_of_speech,
            bias=fit.linear.bias.tolist(),
            calibration=fit.calibration,
            thresholds=thresholds,
            scores=scores_of(
                true, probabilities.argmax(axis=1), probabilities.max(axis=1), len(plan.classes)
            ),
            baseline=Baseline(
                unseen_words=totals[WORDS].unseen_share(),
                mean_confidence=float(decisions.confidence.mean()),
                class_shares=shares.tolist(),
            ),
        )
        self.model = Model(card, fit.linear)
        self.judged = Judged("train", card, sample, decisions, fit.held_out_model)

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
