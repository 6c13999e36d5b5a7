"""inbox -> ingest -> waiting articles -> live model -> dated predictions, drift"""

import datetime
from pathlib import Path

from newsbayes import atomic
from newsbayes.evaluation.drift import measure_drift
from newsbayes.flows.operated import operated
from newsbayes.flows.pool import Pool
from newsbayes.flows.run import Ending, Run
from newsbayes.ingest.options import ReadOptions
from newsbayes.reports.score_summary import narrate_score
from newsbayes.results.score import ScoreResult
from newsbayes.steps.score import added_from_inbox, waiting_articles
from newsbayes.store.predictions import day_folder
from newsbayes.store.registry import open_model
from newsbayes.store.report_folders import new_report_folder
from newsbayes.tasks.reading import INGEST
from newsbayes.tasks.scoring import SCORE


@operated("score")
def score(
    workspace: Path,
    date: datetime.date | None = None,
    read: ReadOptions | None = None,
    workers: int | None = None,
) -> Ending:
    """Ingest the inbox, and label every stored article with neither a label nor a prediction.

    Args:
        workspace: The workspace's folder, as an absolute path.
        date: The day to file the predictions under. Without one, today.
        read: Columns and encoding, where the files do not make them plain.
        workers: How many processes to use.
    """
    run = Run.of(workspace, workers=workers)
    store, settings, day = run.workspace, run.settings, date or run.today()
    open_model(store)  # before anything is created
    store.create()
    with store.lock("score"):
        card = open_model(store).card
        ingested = run.do(INGEST, store, [], settings, read or ReadOptions())
        waiting = waiting_articles(store, settings.labels.map)
        chars = sum(part.shard.chars for part in waiting)
        with Pool(run, card.text.engine, chars) as pool:
            observed = pool.map(SCORE, waiting, workspace=store, version=card.version, day=day)

        drift = measure_drift(card, observed, settings.drift) if observed else None
        if drift:
            folder = new_report_folder(store, "score", day.isoformat())
            atomic.write_text(folder / "drift.json", drift.model_dump_json(indent=1))

    folder = day_folder(store, day)
    arrived = ingested.added or added_from_inbox(store, day, settings.schedule.timezone)
    quiet = "Nothing new" if arrived or any(folder.glob("*.parquet")) else "Empty inbox"
    result = ScoreResult(
        state=quiet if drift is None else "Drift" if drift.alarms else "Scored",
        scored=sum(len(part.predicted) for part in observed),
        needs_review=sum(part.needs_review for part in observed),
        model_version=card.version,
        output=str(folder),
        drift=drift,
        ingest=ingested,
        seconds=run.seconds,
    )
    return result, narrate_score(result, store.root)
