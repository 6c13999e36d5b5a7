"""The classifiers that a model's scores are set beside."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.errors import UserError
from newsbayes.evaluation.baseline import logistic_regression, out_of_fold
from newsbayes.evaluation.judged import Judged
from newsbayes.evaluation.scorecard import Scorecard
from newsbayes.features.counts import by_class
from newsbayes.models.card import ModelCard
from newsbayes.models.metrics import confusion
from newsbayes.store import tables
from newsbayes.store.token_cache import TokenCache
from newsbayes.store.versions import TRAINING
from newsbayes.store.workspace import Workspace


def majority_scores(judged: Judged) -> Scorecard:
    """Of always answering the largest training class."""
    return _scores(judged, np.full(len(judged.true), np.argmax(judged.card.class_sizes)))


def regression_scores(judged: Judged, workspace: Workspace) -> Scorecard:
    """In `train`, on the same folds. In `evaluate`, fitted on the model's training articles."""
    stop_words = judged.card.text.stop_words
    if judged.kind == "train":
        return _scores(judged, out_of_fold(judged.table, judged.true, stop_words))
    training = _training_tokens(workspace, judged.card)
    classes = training["class"].to_numpy()
    return _scores(judged, logistic_regression(training, classes, judged.table, stop_words))


def _scores(judged: Judged, predicted: NDArray[np.integer]) -> Scorecard:
    return Scorecard.of(confusion(judged.true, predicted, len(judged.classes)), judged.classes)


def _training_tokens(workspace: Workspace, card: ModelCard) -> pl.DataFrame:
    """As many as were scored out of fold, which bounds the memory. Ids are hashes: a fair draw."""
    labels = tables.read(workspace.models / card.version / TRAINING, ["article_id", "label"])
    labels = labels.sort("article_id").head(card.scores.articles)
    parts = []
    with workspace.lock("study"):
        cache = TokenCache.of(workspace, card.text)
        stored = tables.article_shards(workspace, workspace.manifest())
        for shard in stored.join(labels, on="article_id")["shard"].unique():
            if not cache.file(shard).exists():
                cache.fill(shard)
            parts.append(cache.read(shard).join(labels, on="article_id"))
    if not parts:
        raise UserError(
            "The model's training articles are not in this workspace, and the baseline needs "
            "them.\nLeave out --baseline."
        )
    return by_class(pl.concat(parts), card.classes).sort("article_id")
