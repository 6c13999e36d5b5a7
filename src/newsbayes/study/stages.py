"""The stages of a study, which share its counts in memory."""

from newsbayes.results.study import Trials
from newsbayes.steps.plan import Plan
from newsbayes.steps.sample import sample_tokens, training_index
from newsbayes.study.splits import Splits
from newsbayes.study.trials import run_trials


def split_sample(plan: Plan) -> Splits:
    sample = sample_tokens(plan.token_cache, training_index(plan))
    return Splits.of(sample, plan.classes, plan.text.stop_words, plan.recipe.bounds)


def try_settings(splits: Splits, workers: int) -> Trials:
    return run_trials(splits.validation(), workers=workers)
