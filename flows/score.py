"""sources -> ingest -> waiting articles -> live model -> dated predictions, drift -> feed"""

import datetime
from pathlib import Path

from newsbayes.flows.operated import operated
from newsbayes.flows.pool import Pool
from newsbayes.flows.run import Ending, Run
from newsbayes.formats.records.options import ReadOptions
from newsbayes.reports.score_summary import narrate_score
from newsbayes.scoring.score import check_days, outdated_files, record_drift, score_result
from newsbayes.scoring.waiting import waiting_articles
from newsbayes.tasks.daily import FEED, SCORE, SCORE_AGAIN
from newsbayes.tasks.reading import INGEST
from newsbayes.workspace.registry import open_model


@operated("score")
def score(
    workspace: Path,
    date: datetime.date | None = None,
    read: ReadOptions | None = None,
    workers: int | None = None,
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
    run = Run.of(workspace, workers=workers)
    store, settings, day = run.workspace, run.settings, date or run.today()
    check_days(again, first_day, last_day)
    open_model(store)  # before anything is created
    store.create()
    with store.lock("score"):
        card = open_model(store).card
        ingested = run.do(INGEST, store, [], settings, read or ReadOptions())
        waiting = waiting_articles(store, settings.labels.map)
        outdated = outdated_files(store, card.version, first_day, last_day) if again else []
        chars = sum(item.chars for item in waiting) + sum(item.chars for item in outdated)
        with Pool(run, card.text.engine, chars) as pool:
            observed = pool.map(SCORE, waiting, workspace=store, version=card.version, day=day)
            rescored = pool.map(SCORE_AGAIN, outdated, workspace=store, version=card.version)
        drift = record_drift(store, card, observed, settings.drift, day)
        delivery = run.do(FEED, store, settings)

    result = score_result(
        store,
        settings,
        day,
        card.version,
        ingested=ingested,
        observed=observed,
        drift=drift,
        rescored=rescored if again else None,
        delivery=delivery,
        seconds=run.seconds,
    )
    return result, narrate_score(result, store.root)
