"""What a training run has to do, worked out before any text is read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import polars as pl

from newsbayes.errors import UserError
from newsbayes.features.labels import keeping, label_counts
from newsbayes.i18n import _
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels, unlabelled
from newsbayes.models.encoder.weights import Encoder
from newsbayes.models.recipes import Recipe
from newsbayes.models.training import (
    check_classes,
    learnable,
    model_classes,
    version_of,
    version_with,
)
from newsbayes.models.unlabelled.keywords import listed_classes
from newsbayes.models.unlabelled.pool import Keywords, choose_pool
from newsbayes.settings import Settings
from newsbayes.text.spec import TextSpec
from newsbayes.training.evidence import with_evidence
from newsbayes.training.new_classes import waiting_classes
from newsbayes.workspace.cache.token_cache import TokenCache
from newsbayes.workspace.cache.vector_cache import CachedEncoder
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest, Shard
from newsbayes.workspace.text_settings import text_spec


@dataclass(frozen=True)
class Plan:
    """The articles of one manifest that training reads, and the model that they will make."""

    workspace: Workspace
    snapshot: Callable[[], Manifest]
    """Out of the sight of Prefect, which would search every batch at every task."""
    version: str
    recipe: Recipe
    text: TextSpec
    token_cache: TokenCache
    label_map: Mapping[str, str]
    labels: pl.DataFrame
    """The effective labels, with each article's `shard`, `link` and `audit_weight`."""
    class_sizes: dict[str, int]
    """Of the classes that have labels. The model may have more, from `keywords`."""
    waiting: dict[str, int]
    """The new classes that have too few articles to join."""
    pool: pl.DataFrame
    """The `article_id` and `shard` of the unlabelled articles to learn from, if any."""
    keywords: Keywords
    crawl: pl.DataFrame
    """The same columns of the recent unlabelled articles, which the thresholds must suit."""
    none: str
    encoder: CachedEncoder | None

    @classmethod
    def of(cls, workspace: Workspace, manifest: Manifest, settings: Settings) -> Self:
        """The plan. It writes nothing, and raises UserError where no model could be trained."""
        recipe, label_map = settings.chosen_recipe(), settings.labels.map
        text = text_spec(workspace, settings.text)
        articles = tables.article_shards(workspace, manifest, also=["ingested_at"])
        class_list = ClassList.of(workspace, settings)
        given = effective_labels(workspace, manifest, class_list)
        labels = given.join(articles, on="article_id", maintain_order="left")
        bounds = settings.labels.min_articles, settings.limits.classes
        labels = learnable(labels, class_list.names if class_list.listed else (), *bounds)
        sizes = label_counts(labels)
        if waiting := waiting_classes(workspace, sizes, settings):
            sizes = {name: size for name, size in sizes.items() if name not in waiting}
            labels = keeping(labels, list(sizes)).drop_nulls("label")
        keywords = listed_classes(settings.classes, list(sizes), label_map)
        others = unlabelled(workspace, manifest, articles, given).collect()
        pool = choose_pool(others.lazy().drop("ingested_at"), sizes, keywords, recipe)
        classes = model_classes(sizes, keywords, pool)
        check_classes(classes, keywords, recipe)
        if len(classes) > settings.limits.classes:
            raise UserError(
                _(
                    "There are {classes} classes, and the limit is {limit}.\n"
                    "Merge some with map under [labels], or raise classes under [limits]."
                ).format(classes=len(classes), limit=settings.limits.classes)
            )
        labels, crawl = with_evidence(workspace, manifest, settings, labels, others)
        encoder = None
        if settings.encoder.model:
            spec = Encoder.find(settings.encoder, workspace.root).spec
            encoder = CachedEncoder.of(workspace.cache, spec, text, keeps=True)
        version = version_of(recipe, text, labels, pool, keywords, crawl, settings.labels.none)
        return cls(
            workspace=workspace,
            snapshot=lambda: manifest,
            version=version_with(encoder, version),
            recipe=recipe,
            text=text,
            token_cache=TokenCache.of(workspace, text),
            label_map=label_map,
            labels=labels,
            class_sizes=sizes,
            waiting=waiting,
            pool=pool,
            keywords=keywords,
            crawl=crawl,
            none=settings.labels.none,
            encoder=encoder,
        )

    @property
    def manifest(self) -> Manifest:
        return self.snapshot()

    @property
    def classes(self) -> list[str]:
        return list(self.class_sizes)

    @property
    def shards(self) -> list[Shard]:
        """Those that hold a labelled article or one of the pool or the crawl."""
        names = {
            name for rows in (self.labels, self.pool, self.crawl) for name in rows["shard"].unique()
        }
        return [shard for shard in self.manifest.articles if shard.name in names]
