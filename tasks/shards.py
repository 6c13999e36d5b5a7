"""The tasks that are mapped over shards. They run in other processes, or on other machines."""

from datetime import date
from pathlib import Path

from newsbayes.evaluation.drift import Observed
from newsbayes.scoring.files import Labelled, Piece, label_piece
from newsbayes.scoring.stored import Waiting, score_waiting
from newsbayes.store.count_cache import CountCache, LabelledShard
from newsbayes.store.token_cache import TokenCache
from newsbayes.store.totals import Totals
from newsbayes.store.workspace import Shard, Workspace
from newsbayes.tasks.step import step


@step("segment and tag", "segment and tag {item.articles:,} articles")
def segment_shard(item: Shard, cache: TokenCache) -> int:
    return cache.fill(item.name)


@step("count", "count terms of {item.labels.height:,} articles")
def count_shard(item: LabelledShard, cache: CountCache) -> int:
    return cache.fill(item)


@step("merge", "merge vocabulary {item.view.name}")
def merge_view(item: Totals) -> None:
    item.merge()


@step("score", "score {item.ids.height:,} articles")
def score_shard(item: Waiting, workspace: Workspace, version: str, day: date) -> Observed:
    return score_waiting(workspace, version, item, day)


@step("label", "label part {item.number}: {item.texts.height:,} rows")
def label_rows(item: Piece, model_folder: Path) -> Labelled:
    return label_piece(model_folder, item)
