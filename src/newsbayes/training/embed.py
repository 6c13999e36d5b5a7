"""A night's encoder, and the vectors of the articles that the fit will learn from."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from newsbayes.i18n import _
from newsbayes.models.encoder.options import EncoderOptions
from newsbayes.models.encoder.weights import Encoder, EncoderError
from newsbayes.models.unlabelled.pool import distinct_pool
from newsbayes.reports.problems import no_encoder
from newsbayes.settings import Settings
from newsbayes.training.plan import Plan
from newsbayes.workspace.cache.segment import shard_tokens, with_sketches
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.cache.vector_cache import CachedEncoder
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.problems import note_problems

logger = logging.getLogger(__name__)

_PIECE_ARTICLES = 500  # some seconds' work, which is all that a killed run loses
_WAVES, _LEAST_PIECES = 5, 8  # progress is told after each wave


@dataclass(frozen=True)
class Unread:
    """Some of one shard's articles, which have no vector yet."""

    shard: str
    ids: pl.Series

    @property
    def articles(self) -> int:
        return len(self.ids)


def usable_settings(workspace: Workspace, settings: Settings) -> Settings:
    """The settings, less an encoder that cannot be had tonight. That becomes a problem."""
    try:
        if settings.encoder.model:
            Encoder.find(settings.encoder, workspace.root).load()
    except EncoderError as error:
        note_problems(workspace, "no_encoder", [no_encoder("train", str(error))], checked=["train"])
        return settings.model_copy(update={"encoder": EncoderOptions()})
    note_problems(workspace, "no_encoder", [], checked=["train"])
    return settings


def embed_unread(plan: Plan, index: pl.DataFrame, map_embed: Callable[..., Any]) -> int:
    """How many articles were embedded, by mapping `embed`. `index` is from `training_index`."""
    pieces = _unread(plan, plan.encoder, index) if plan.encoder else []
    total, done = sum(piece.articles for piece in pieces), 0
    step = max(-(-len(pieces) // _WAVES), _LEAST_PIECES)
    for start in range(0, len(pieces), step):
        logger.info(_("Embedding: {done:,} of {total:,} articles.").format(done=done, total=total))
        wave = pieces[start : start + step]
        done += sum(map_embed(wave, plan.encoder, plan.token_cache).result())
    return total


def embed(piece: Unread, encoder: CachedEncoder, tokens: TokenCache) -> int:
    """The number of vectors that were added to the cache.

    A worker that lacks the encoder adds none, and the fit then makes them where the flow runs.
    """
    texts = shard_tokens(tokens, piece.shard, ("article_id", "text"))
    try:
        return encoder.add(texts.filter(pl.col("article_id").is_in(piece.ids.implode()))).height
    except EncoderError as error:
        logger.warning(str(error))
        return 0


def _unread(plan: Plan, encoder: CachedEncoder, index: pl.DataFrame) -> Sequence[Unread]:
    unlabelled = (
        encoder.unlabelled(distinct_pool(with_sketches(plan.token_cache, rows), index, plan.recipe))
        for rows in (plan.pool, plan.crawl)
    )
    parts = (
        part.select("article_id", "shard") for part in (index.filter("in_sample"), *unlabelled)
    )
    rows = encoder.lacking(pl.concat(parts).unique("article_id").sort("article_id"))
    return [
        Unread(shard, piece["article_id"])
        for (shard,), own in rows.group_by("shard", maintain_order=True)
        for piece in own.iter_slices(_PIECE_ARTICLES)
    ]
