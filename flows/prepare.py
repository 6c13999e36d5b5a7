"""segment -> count -> merge"""

from dataclasses import replace
from functools import partial

from newsbayes.flows.pool import Pool
from newsbayes.flows.run import Run
from newsbayes.tasks.shards import COUNT, COUNT_SAMPLE, MERGE, SEGMENT
from newsbayes.training.counting.counted import Counted, archive_totals, totals_cache
from newsbayes.training.plan import Plan
from newsbayes.training.sample import training_index
from newsbayes.workspace.cache.segment import to_segment


def prepare_counts(run: Run, plan: Plan) -> Counted:
    """The plan's sample and counts, from the caches as far as they reach."""
    shards, cache = to_segment(plan.token_cache, plan.shards), totals_cache(plan)
    with Pool(run, plan.text.engine, sum(shard.chars for shard in shards)) as pool:
        segmented = pool.map(SEGMENT, shards, cache=cache.tokens)
        with run.stage(COUNT.name):
            index = training_index(plan)
        count_all, merge_all = (partial(pool.map, step, cache=cache) for step in (COUNT, MERGE))
        totals = archive_totals(plan, index, count_all, merge_all)
    run.seconds.setdefault(MERGE.name, 0)
    counted = run.do(COUNT_SAMPLE, plan, index, totals, run.settings.worker_count())
    return replace(counted, segmented=sum(segmented))
