"""segment -> count -> merge"""

from newsbayes.flows.pool import Pool
from newsbayes.flows.run import Run
from newsbayes.steps.plan import Plan
from newsbayes.tasks.shards import COUNT, MERGE, SEGMENT


def prepare(run: Run, plan: Plan) -> tuple[int, int]:
    """Brings the vocabulary up to date. Returns how many articles were segmented and counted."""
    with Pool(run, plan.text.engine, plan.pending_chars()) as pool:
        segmented = pool.map(SEGMENT, plan.to_segment(), cache=plan.tokens())
        counted = pool.map(COUNT, plan.to_count(), cache=plan.counts())
        pool.map(MERGE, plan.to_merge())
    return sum(segmented), sum(counted)
