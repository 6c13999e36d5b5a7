"""The classifiers that a model's scores are set beside."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.errors import UserError
from newsbayes.evaluation.baseline import logistic_regression, out_of_fold
from newsbayes.evaluation.judged import Judged
from newsbayes.features.counts import by_class
from newsbayes.i18n import _
from newsbayes.models.card import ModelCard
from newsbayes.models.thresholds import as_main
from newsbayes.workspace.cache.segment import with_tokens
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables
from newsbayes.workspace.versions import read_training


def baseline_predictions(
    judged: Judged, workspace: Workspace, *, with_regression: bool
) -> dict[str, NDArray[np.integer]]:
    """Each baseline's class for the judged articles, by the baseline's name."""
    sizes = as_main(np.array([judged.card.class_sizes], np.float64), judged.card.never_main)
    largest = np.full(len(judged.true), sizes.argmax())
    if not with_regression:
        return {"majority_class": largest}
    return {"majority_class": largest, "logistic_regression": _regression(judged, workspace)}


def _regression(judged: Judged, workspace: Workspace) -> NDArray[np.integer]:
    """In `train`, on the same folds. In `evaluate`, fitted on the model's training articles."""
    stop_words = judged.card.text.stop_words
    if judged.kind == "train":
        return out_of_fold(judged.table, judged.true, stop_words)
    training = _training_tokens(workspace, judged.card)
    return logistic_regression(training, training["class"].to_numpy(), judged.table, stop_words)


def _training_tokens(workspace: Workspace, card: ModelCard) -> pl.DataFrame:
    """As many as were scored out of fold, which bounds the memory. Ids are hashes: a fair draw."""
    labels = read_training(workspace, card.version).select("article_id", "label")
    labels = labels.sort("article_id").head(card.scores.articles)
    with workspace.lock("study"):
        wanted = labels.join(
            tables.article_shards(workspace, workspace.manifest()), on="article_id"
        )
        if wanted.is_empty():
            raise UserError(
                _(
                    "The baseline needs the model's labelled training articles, and this "
                    "workspace has none of them.\nLeave out --baseline."
                )
            )
        tokens = with_tokens(TokenCache.of(workspace, card.text), wanted)
    return by_class(tokens, card.classes).sort("article_id")
