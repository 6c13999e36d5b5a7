"""Workspaces with a past: nights in the journal, and days of predictions."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl

from newsbayes.fingerprint import article_id
from newsbayes.workspace.nights import Night, record_night
from newsbayes.workspace.predictions import PREDICTIONS, write_predictions
from newsbayes.workspace.store.columns import conformed
from newsbayes.workspace.store.tables import write_shard
from newsbayes.workspace.store.writing import commit, writing

LAST_DAY = date(2025, 6, 30)
LONG_NAMES = [f"地方频道的深度报道与独家评论以及专题策划和系列访谈第{n}组" for n in range(40)]


def add_days(workspace, classes, days, articles):
    generator = np.random.default_rng(0)
    days_rows = []
    for back in range(days):
        weights = generator.dirichlet(np.linspace(30, 3, len(classes)))
        size = int(articles * generator.uniform(0.7, 1.3))
        rows = pl.DataFrame(
            {
                "article_id": [article_id("", f"{back}-{n}") for n in range(size)],
                "body": [f"{back}-{n}" for n in range(size)],
                "predicted": generator.choice(classes, size, p=weights),
                "needs_review": generator.random(size) < 0.15,
            }
        )
        rows = pl.concat([PREDICTIONS.to_frame(), rows], how="diagonal")
        write_predictions(workspace, LAST_DAY - timedelta(back), rows)
        days_rows.append(rows.with_columns(title=pl.lit(""), ingested_at=datetime.now(UTC)))
    workspace.create()
    with writing(workspace) as before:
        shard = write_shard(workspace, conformed(pl.concat(days_rows), "articles"))
        commit(workspace, before, before.model_copy(update={"articles": (*before.articles, shard)}))


def night(back, **fields):
    """A night whose report is gone. Every tenth was held back."""
    is_held_back = back % 10 == 3
    score = 0.9 - back / 5_000 - 0.05 * is_held_back
    usual = {
        "time": datetime(2025, 6, 29, 18, tzinfo=UTC) - timedelta(back),
        "version": f"bayes-{back:010x}",
        "live_version": "bayes-0000000000",
        "state": "Held back" if is_held_back else "Promoted",
        "articles": 50_000 - 100 * back,
        "accuracy": score + 0.01,
        "macro_f1": score,
        "report": f"reports/train/{back}/report.html",
        "reasons": ("宏平均 F1 从 0.900 降到 0.850。",) * 3 * is_held_back,
    }
    return Night(**usual | fields)


def add_nights(workspace, nights):
    for entry in nights:
        record_night(workspace, entry)
