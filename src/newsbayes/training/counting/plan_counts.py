"""All that `estimate` needs of a plan's articles: the sample, and the counts of every view."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import polars as pl

from newsbayes.features.counts import sum_runs
from newsbayes.features.labels import joined
from newsbayes.features.pruning import most_terms
from newsbayes.features.sample_counts import Totals, ViewCounts, count_sample
from newsbayes.features.views import View
from newsbayes.models.folds import FOLDS
from newsbayes.models.training import in_fold_order
from newsbayes.training.counting.count import count
from newsbayes.training.counting.incremental import update_totals
from newsbayes.training.counting.merge import merge
from newsbayes.training.plan import Plan
from newsbayes.training.sample import sample_tokens, training_index
from newsbayes.workspace.cache.sample_terms import kept_batches
from newsbayes.workspace.cache.totals_cache import TotalsCache


@dataclass(frozen=True)
class Counted:
    index: pl.DataFrame  # every labelled article, from `training_index`
    sample: pl.DataFrame  # the tokens of those that are scored out of fold, in `fit`'s order
    views: Mapping[View, ViewCounts]
    articles: int  # that are new or relabelled since the last training

    def terms(self) -> pl.DataFrame:
        """A row a kept term: view, term, df, count and key."""
        return pl.concat(
            pl.select(
                view=pl.lit(view.name, pl.Categorical),
                term=counts.spellings,
                df=vocabulary.df,
                count=sum_runs(vocabulary.sums["count"], vocabulary.bounds),
                key=vocabulary.keys,
            )
            for view, counts in self.views.items()
            for vocabulary in [counts.vocabulary]
        )


def totals_cache(plan: Plan) -> TotalsCache:
    return TotalsCache(plan.token_cache, plan.recipe.views(), " ".join(plan.text.stop_words))


def archive_totals(
    plan: Plan,
    index: pl.DataFrame,
    count_all: Callable[..., object],
    merge_all: Callable[..., object],
) -> dict[View, Totals] | None:
    """The counts of every labelled article, or None if they are all in the sample.

    The sample's terms are summed on every night. So totals that held no more would save little.
    `count_all` and `merge_all` take a list and the cache, and map `count` and `merge` over it.
    """
    if index["in_sample"].all():
        return None
    cache = totals_cache(plan)
    steps = (partial(step, cache=cache) for step in (count_all, merge_all))
    return update_totals(cache, index, plan.classes, _limit(plan), *steps)


def count_plan(
    plan: Plan, index: pl.DataFrame, totals: Mapping[View, Totals] | None, workers: int
) -> Counted:
    """Counts the sample, against the totals if there are any."""
    sample = in_fold_order(sample_tokens(plan.token_cache, index), tuple(plan.classes))
    cache = totals_cache(plan)
    kept = kept_batches(cache.folder / "sample", sample, plan.text.stop_words) if totals else None
    views = count_sample(
        sample,
        plan.recipe.views(),
        plan.text.stop_words,
        folds=FOLDS,
        n_classes=len(plan.classes),
        limit=_limit(plan),
        totals=totals,
        parts_of_speech=plan.recipe.options.parts_of_speech,
        spell=True,
        workers=workers,
        divided=kept,
    )
    new = joined(index).join(cache.latest_labels(), on=["article_id", "label"], how="anti")
    cache.save_latest_labels(joined(index))
    return Counted(index, sample, views, new.height)


def count_here(plan: Plan, workers: int = 1) -> Counted:
    """What the segment, count and merge steps give, worked out in this process."""
    index = training_index(plan)
    totals = archive_totals(
        plan,
        index,
        lambda parts, cache: list(map(partial(count, cache=cache), parts)),
        lambda merges, cache: list(map(partial(merge, cache=cache), merges)),
    )
    return count_plan(plan, index, totals, workers)


def _limit(plan: Plan) -> int:
    return most_terms(plan.recipe.bounds.terms_per_view, len(plan.classes))
