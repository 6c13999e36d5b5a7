"""A live model that was damaged, made again so that candidates have one to meet."""

from prefect import task

from newsbayes.settings import Settings
from newsbayes.tasks import TIMED
from newsbayes.training.counting.plan_counts import count_here
from newsbayes.training.estimate import estimate
from newsbayes.training.gate import gate
from newsbayes.training.plan import Plan
from newsbayes.training.publish import publish
from newsbayes.training.record import Work
from newsbayes.training.report import report


@task(task_run_name="rebuild {lost.version}", **TIMED)
def rebuild(lost: Plan, settings: Settings, baseline: bool) -> Work:
    counted = count_here(lost, settings.worker_count())
    candidate = estimate(lost, settings.worker_count(), counted)
    verdict = gate(candidate, settings.gate)
    written = report(lost.workspace, settings, candidate.judged, baseline, verdict.result)
    publish(candidate, written, verdict)
    return Work(is_new=True, counted=counted.articles, report=written)
