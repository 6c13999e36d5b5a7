"""ingest -> plan -> score -> drift -> stories -> feed -> prune -> groups"""

import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from prefect import flow
from pydantic import NonNegativeInt

from newsbayes.formats.records.options import ReadOptions
from newsbayes.labels.classes import ClassList
from newsbayes.orchestration.ending import FLOW, Ending, reported
from newsbayes.orchestration.task_runner import workers_for
from newsbayes.reports.summaries.score_summary import narrate_score
from newsbayes.scoring.outdated import check_days, of_changed_classes, outdated_files
from newsbayes.scoring.score import score_result
from newsbayes.settings import load_settings
from newsbayes.tasks import scoring as tasks
from newsbayes.tasks.alert import alert
from newsbayes.tasks.ingest import ingest
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import open_model


@flow(name="newsbayes-score", **FLOW)
@reported
def score(
    workspace: Path,
    date: datetime.date | None = None,
    read: ReadOptions | None = None,
    workers: NonNegativeInt | None = None,
    again: bool = False,
    first_day: datetime.date | None = None,
    last_day: datetime.date | None = None,
) -> Ending:
    """Ingest the inbox, label the articles that wait, and deliver the feed's changes.

    Args:
        workspace: The workspace's folder, as an absolute path.
        date: The day to file new predictions under. Without one, today.
        read: Columns and encoding, where the files do not make them plain.
        workers: How many processes to use.
        again: Also replace the predictions that other models made.
        first_day: With again, leave the predictions of earlier days.
        last_day: With again, leave the predictions of later days.
    """
    store = Workspace.at(workspace)
    settings = load_settings(store.root, flags={"workers": workers})
    day = date or datetime.datetime.now(ZoneInfo(settings.schedule.timezone)).date()
    check_days(again, first_day, last_day)
    open_model(store)  # before anything is created
    store.create()
    with store.lock("score"):
        card = open_model(store).card
        with workers_for(store, settings):
            ingested = ingest(store, [], settings, read)
            waiting = tasks.plan(store, settings)
            if again:
                outdated = outdated_files(store, card.version, first_day, last_day)
            else:
                outdated = of_changed_classes(store, card, ClassList.of(store, settings))
            observed = tasks.score.map(waiting, store, card.version, day).result()
            rescored = tasks.score_again.map(outdated, store, card.version).result()
        drift = tasks.drift(store, card, observed, settings.drift, day)
        tasks.stories(store, settings, card)
        delivery = tasks.feed(store, settings)
        pruned = tasks.prune(store, settings, delivery) if settings.retention.article_days else None
        tasks.groups(store, settings)
    done = (ingested, observed, drift, rescored if again or rescored else None, delivery, pruned)
    result = score_result(store, settings, day, card, *done)
    return Ending(result, alert("score", store, result, narrate_score(result, store.root)))
