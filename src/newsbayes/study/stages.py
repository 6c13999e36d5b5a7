"""The stages of a study, which share its counts in memory."""

from newsbayes.results.study import Trials
from newsbayes.study.splits import Splits
from newsbayes.study.trials import run_trials
from newsbayes.training.plan import Plan
from newsbayes.training.sample import sample_tokens, training_index


def split_sample(plan: Plan) -> Splits:
    sample = sample_tokens(plan.token_cache, training_index(plan))
    return Splits.of(sample, plan.classes, plan.text.stop_words, plan.recipe.bounds)


def try_settings(splits: Splits, workers: int) -> Trials:
    return run_trials(splits.validation(), workers=workers)
