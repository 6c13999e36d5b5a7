"""Score the stored articles that wait, or score them again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Final

import polars as pl

from newsbayes.evaluation.drift import Observed, Totals, measure_drift, observe
from newsbayes.models.card import ModelCard
from newsbayes.models.model import Model
from newsbayes.results.ingest import IngestResult
from newsbayes.results.score import Delivery, Drift, Pruned, ScoreResult
from newsbayes.scoring.keywords import keywords_of
from newsbayes.scoring.outdated import Outdated
from newsbayes.scoring.trends import record_words
from newsbayes.scoring.waiting import Waiting
from newsbayes.settings import Settings
from newsbayes.settings.training import DriftOptions
from newsbayes.workspace.cache.segment import shard_tokens
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import (
    day_folder,
    day_of,
    prediction_files,
    replace_predictions,
    scan_predictions,
    write_drift,
    write_predictions,
)
from newsbayes.workspace.registry import open_model
from newsbayes.workspace.store import parquet, tables

_DRIFT_DAYS = 7  # whose totals are kept


@dataclass(frozen=True)
class Rescored:
    articles: int
    needs_review: int
    changed: int
    classes: dict[str, int]
    encoder_fault: str | None


def score(item: Waiting, workspace: Workspace, version: str, day: date) -> Observed:
    """What drift needs of the articles' predictions, which are stored. A retry replaces them."""
    whole = open_model(workspace, version, keeps=True)
    model = whole.in_use
    tokens = _tokens(workspace, model, item.shard.name, item.ids)
    decisions = model.classify(tokens)
    table = model.table(decisions)
    stop_words = model.card.text.stop_words
    record_words(workspace, day, item.shard.name, tokens, table["predicted"], stop_words)
    write_predictions(workspace, day, _with_keywords(model, tokens).hstack(table))
    return replace(observe(model, tokens, decisions), encoder_fault=whole.encoder_fault)


def score_again(item: Outdated, workspace: Workspace, version: str) -> Rescored:
    """Replaces the predictions with those of this version. The old ones become history."""
    model = open_model(workspace, version, keeps=True)
    before = scan_predictions([item.file]).select("article_id", "predicted").collect()
    parts = []
    for (shard,), ids in item.ids.group_by("shard", maintain_order=True):
        tokens = _tokens(workspace, model, str(shard), ids)
        decided = model.table(model.classify(tokens))
        parts.append(_with_keywords(model, tokens).hstack(decided))
    table = pl.concat(parts)
    replace_predictions(workspace, item.file, table)
    changed = table.join(before, on=["article_id", "predicted"], how="anti")
    classes = Counter(table["predicted"])
    return Rescored(
        table.height, int(table["needs_review"].sum()), changed.height, classes, model.encoder_fault
    )


def _tokens(workspace: Workspace, model: Model, shard: str, ids: pl.DataFrame) -> pl.DataFrame:
    """The tokens of some of a shard's articles, with their `title`, `body` and `url`."""
    tokens = shard_tokens(TokenCache.of(workspace, model.card.text), shard)
    articles = parquet.read(workspace.part("articles", shard), ["title", "body", "url"])
    is_wanted = pl.col("article_id").is_in(ids["article_id"].implode())
    return tokens.hstack(articles).filter(is_wanted)


def _with_keywords(model: Model, tokens: pl.DataFrame) -> pl.DataFrame:
    """The columns of a prediction that describe its article."""
    keywords = keywords_of(model, tokens, tokens.select(tables.ARTICLE_TEXT).to_series())
    return tokens.select("article_id", "title", "url", keywords)


def record_drift(
    workspace: Workspace,
    card: ModelCard,
    observed: Sequence[Observed],
    limits: DriftOptions,
    day: date,
) -> Drift | None:
    """How the day's articles so far differ from the training data. It is kept with the reports."""
    if not observed:
        return None
    with workspace.database() as database:
        days = database.state("drift") or {}
    so_far, before = (Totals(**days.get(str(day - timedelta(back)), {})) for back in (0, 1))
    is_alone = any(part.encoder_fault for part in observed)
    totals = Totals.of(card.alone if is_alone else card, observed).plus(so_far)
    drift = measure_drift(totals.filled_from(before), observed, limits)
    write_drift(workspace, day, drift)
    with workspace.database(write=True) as database:  # last, so that a retry adds nothing twice
        latest = [*days.items(), (str(day), totals.model_dump())][-_DRIFT_DAYS:]
        database.set_state("drift", dict(latest))
    return drift


def score_result(
    workspace: Workspace,
    settings: Settings,
    day: date,
    card: ModelCard,
    ingested: IngestResult,
    observed: Sequence[Observed],
    drift: Drift | None,
    rescored: Sequence[Rescored] | None,
    delivery: Delivery | None,
    pruned: Pruned | None,
) -> ScoreResult:
    """A daily run's result. `rescored` is None unless a re-score was asked for or made."""
    again = sum(part.articles for part in rescored or ())
    scored = again + sum(len(part.predicted) for part in observed)
    classes = Counter(card.classes[index] for part in observed for index in part.predicted)
    for part in rescored or ():
        classes.update(part.classes)
    faults = [part.encoder_fault for part in observed] + [p.encoder_fault for p in rescored or ()]
    is_quiet = not scored and rescored is None and not ingested.added
    is_empty = is_quiet and not _has_arrivals(workspace, day, settings.schedule.timezone)
    state: Final = "Scored" if scored else "Empty inbox" if is_empty else "Nothing new"
    return ScoreResult(
        state="Drift" if drift and drift.alarms else state,
        scored=scored,
        needs_review=sum(part.needs_review for part in observed)
        + sum(part.needs_review for part in rescored or ()),
        classes=dict(classes.most_common()),
        model_version=card.version,
        output=str(workspace.predictions if again else day_folder(workspace, day)),
        rescored=again,
        changed=sum(part.changed for part in rescored or ()),
        delivery=delivery,
        retention=pruned,
        encoder_fault=next(filter(None, faults), None),
        drift=drift,
        ingest=ingested,
    )


def _has_arrivals(workspace: Workspace, day: date, timezone: str) -> bool:
    """Whether any run of that day scored articles, or got new ones from the inbox or a source.

    The night's training may have been first to read them.
    """
    file = pl.col("file")
    entries = tables.ledger(workspace, workspace.manifest()).filter(
        file.str.starts_with(f"{tables.stored_name(workspace.inbox.resolve())}/")
        | file.str.contains("://", literal=True),
        pl.col("ingested_at").dt.convert_time_zone(timezone).dt.date() == day,
    )
    added = entries.select(pl.col("added").sum()).collect().item()
    return bool(added) or day in map(day_of, prediction_files(workspace))
