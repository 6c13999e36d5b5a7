"""ingest -> plan -> segment -> embed -> count -> merge -> estimate -> gate -> report -> publish"""

from pathlib import Path

from prefect import flow
from pydantic import NonNegativeInt

from newsbayes.formats.records.options import ReadOptions
from newsbayes.models.recipes import RecipeName
from newsbayes.orchestration.ending import FLOW, Ending, reported
from newsbayes.orchestration.task_runner import workers_for
from newsbayes.reports.summaries.train_summary import narrate_train
from newsbayes.settings import load_settings
from newsbayes.tasks import training as tasks
from newsbayes.tasks.alert import alert
from newsbayes.training.counting.plan_counts import archive_totals
from newsbayes.training.embed import embed_unread, usable_settings
from newsbayes.training.gate import lost_plan
from newsbayes.training.record import Work
from newsbayes.training.report import lists_checked_labels
from newsbayes.workspace.cache.segment import to_segment
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import read_registry


@flow(name="newsbayes-train", **FLOW)
@reported
def train(
    workspace: Path,
    paths: list[Path] | None = None,
    recipe: RecipeName | None = None,
    read: ReadOptions | None = None,
    settings_file: Path | None = None,
    workers: NonNegativeInt | None = None,
    baseline: bool = False,
) -> Ending:
    """Train on every labelled article, and put the model live unless it is worse.

    Args:
        workspace: The workspace's folder, as an absolute path.
        paths: Files or folders to ingest first. Without any, the inbox.
        recipe: In place of the recipe in the settings.
        read: Columns and encoding, where the files do not make them plain.
        settings_file: A TOML file whose settings win over the workspace's.
        workers: How many processes to use.
        baseline: Also score a TF-IDF logistic regression in the report.
    """
    store, flags = Workspace.at(workspace), {"recipe": recipe, "workers": workers}
    settings = load_settings(store.root, snippet=settings_file, flags=flags)
    store.create()
    with store.lock("train"):
        settings = usable_settings(store, settings)
        lost = lost_plan(store, settings)
        done = {lost.version: tasks.rebuild(lost, settings, baseline)} if lost else {}

        with workers_for(store, settings):
            ingested, plan, begun = tasks.ingest(store, paths or [], settings, read)
            is_new = not read_registry(store).is_decided(plan.version)
            is_due = is_new or (
                plan.version not in done and (baseline or lists_checked_labels(plan))
            )
            shards = to_segment(plan.token_cache, plan.shards if is_due else [])
            rest = tasks.segment.map([s for s in shards if s not in begun], plan.token_cache)
            segmented = [*rest.result(), *(future.result() for future in begun.values())]
            if is_due:
                index = tasks.group(plan)
                embedded = embed_unread(plan, index, tasks.embed.map)
                totals = archive_totals(plan, index, tasks.count.map, tasks.merge.map)
        if is_due:
            counted = tasks.count_sample(plan, index, totals, settings)
            candidate = tasks.estimate(plan, counted, settings)
            verdict = tasks.gate(candidate, settings.gate) if is_new else None
            report = tasks.report(candidate, settings, baseline, verdict)
            if verdict:
                tasks.publish(candidate, report, verdict)
            done[plan.version] = Work(is_new, sum(segmented), counted.articles, report, embedded)

        work = done.get(plan.version, Work())
        result = tasks.record(plan, settings, ingested, work)
        tasks.tidy(plan, settings)
    summary = alert("train", store, result, narrate_train(result, store.root))
    return Ending(result, summary, work.report.markdown if work.report else None)
