"""The feed: every crawled row with its class, whole or as the changes since a cursor."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import polars as pl

from newsbayes.errors import UserError
from newsbayes.features.labels import label_lists
from newsbayes.fingerprint import fingerprint
from newsbayes.formats.spooling import OwnColumns, Spool, spool
from newsbayes.formats.writing import check_output_path, write_table
from newsbayes.i18n import _
from newsbayes.labels.catalogue import Catalogue, in_lots, open_catalogue, with_stories
from newsbayes.labels.classes import ClassList
from newsbayes.labels.stories import covering_labels
from newsbayes.results.score import FeedResult
from newsbayes.settings import Settings
from newsbayes.workspace import feed as journal
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.news_paths import check_not_ingested
from newsbayes.workspace.predictions import predictions
from newsbayes.workspace.registry import open_card
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.columns import FILING
from newsbayes.workspace.store.rows import own_columns, row_lots, rows
from newsbayes.workspace.store.stories import stories

FEED = pl.Schema(
    {
        "row_id": pl.String(),
        "source_name": pl.String(),
        "source_id": pl.String(),
        "article_id": pl.String(),
        "final_label": pl.String(),
        "final_label_from": pl.String(),
        "predicted": pl.String(),
        "confidence": pl.Float64(),
        "needs_review": pl.Boolean(),
        "model_version": pl.String(),
        "runner_up": pl.String(),
        "runner_up_confidence": pl.Float64(),
        "predicted_on": pl.Date(),
        "erased": pl.Boolean(),
        "story_id": pl.String(),
        "keywords": pl.List(pl.String),
        "reviewed_by": pl.String(),
        "final_labels": pl.List(pl.String),
        **FILING,
    }
)
"""The feed's first columns. The rows' own follow."""

_CHARS_AT_ONCE = 8_000_000


@dataclass
class Feed:
    """Its lines, in lots with the same columns. They can be gone through more than once."""

    cursor: str
    """What to ask for next time."""
    ours: Spool[pl.DataFrame]
    own: OwnColumns
    rows: int = 0
    erased: int = 0
    unclassified: int = 0

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for ours, own in zip(self.ours, self.own.tables(FEED.names()), strict=True):
            yield ours.hstack(own) if own.width else ours

    def articles(self) -> Iterator[pl.Series]:
        return (lot["article_id"] for lot in self.ours)

    def add(self, lines: pl.DataFrame, cells: list[dict[str, object]], *, erased: bool) -> None:
        lines = pl.concat([FEED.to_frame(), lines], how="diagonal_relaxed").select(FEED.names())
        self.ours.append(lines.with_columns(erased=erased).cast(FEED))
        self.own.append(cells)
        self.rows += lines.height
        self.erased += lines.height * erased
        self.unclassified += 0 if erased else lines["final_label"].null_count()


@contextmanager
def open_feed(workspace: Workspace, classes: ClassList, since: str | None = None) -> Iterator[Feed]:
    """Every row or, with a cursor, those that have come, changed or gone since."""
    with spool(workspace.root) as ours, spool(workspace.root) as cells:
        with workspace.lock("feed"):
            if since is not None and not journal.is_cursor(workspace, since):
                raise UserError(
                    _(
                        "This workspace does not know the cursor {cursor}.\nCheck it or, if the "
                        "workspace was restored from a backup, start again without --since."
                    ).format(cursor=since)
                )
            catalogue = with_stories(open_catalogue(workspace, classes))
            feed = Feed(advance(catalogue), ours, OwnColumns(cells))
            _fill(feed, catalogue, since)
        yield feed


def write_feed(
    workspace: Workspace, settings: Settings, output: Path, since: str | None = None
) -> FeedResult:
    """Writes the feed to a file, whole or not at all."""
    workspace.require()
    check_output_path(output)
    check_not_ingested(workspace, settings, output)
    classes = ClassList.of(workspace, settings)
    with open_feed(workspace, classes, since) as feed:
        feed.own.warn()
        write_table(feed, output)
        journal.record_output(workspace, name := tables.stored_name(output), feed.articles())
    return FeedResult(
        rows=feed.rows,
        erased=feed.erased,
        unclassified=feed.unclassified,
        needs_training=_needs_training(workspace, classes),
        cursor=feed.cursor,
        output=name,
    )


def _needs_training(workspace: Workspace, classes: ClassList) -> bool:
    try:
        return None in classes.today(open_card(workspace).classes).values()
    except UserError:  # no model yet, or a damaged one
        return True


def advance(catalogue: Catalogue) -> str:
    """The cursor, once the journal is up to date. The caller holds the "feed" lock.

    It compares only the articles that the catalogue has revised since the last time, unless that
    was under other terms.
    """
    workspace, manifest = catalogue.workspace, catalogue.manifest

    def terms(cursor: str) -> str:
        columns, root = journal.JOURNAL.names(), str(workspace.root)
        return fingerprint(cursor, catalogue.origin, manifest.erased, columns, root)

    with workspace.database() as database:
        last = database.state("feed") or {}
    is_same = last.get("terms") == terms(journal.latest_cursor(workspace)) and all(
        catalogue.spellings.get(key, name) == name for key, name in last["spellings"].items()
    )
    due = catalogue.select(pl.col("revision") > (last["revision"] if is_same else 0), "article_id")
    if not is_same:
        erased = tables.stored(workspace, manifest, "erased").select(article_id="hash").collect()
        due = chain(erased.iter_slices(), due)
    for lot in in_lots(due):
        now_held = rows(workspace, manifest, article_id=lot["article_id"])
        found = now_held.select("row_id", "article_id", "source", "source_id", "sequence").collect()
        journal.advance(workspace, lot["article_id"], _classified(catalogue, found))
    cursor = journal.latest_cursor(workspace)
    now = {"terms": terms(cursor), "revision": catalogue.revision, "spellings": catalogue.spellings}
    if now != last:
        with workspace.database(write=True) as database:
            database.set_state("feed", now)
    return cursor


def _fill(feed: Feed, catalogue: Catalogue, since: str | None) -> None:
    workspace, manifest = catalogue.workspace, catalogue.manifest
    # What is gone comes first: a row that was read anew may have the source_id of one that went.
    if since is not None and (gone := journal.gone_since(workspace, since)).height:
        feed.add(gone, [{}] * gone.height, erased=True)
    wanted = None if since is None else journal.changed_since(workspace, since)
    chars = sum(shard.chars for shard in manifest.articles) / (catalogue.count(pl.lit(True)) or 1)
    at_once = max(1, min(tables.BATCH_ROWS, int(_CHARS_AT_ONCE / (chars or 1))))
    for ids in row_lots(workspace, manifest, wanted):
        found = _classified(catalogue, rows(workspace, manifest, row_id=ids).collect())
        for part in found.iter_slices(at_once):
            feed.add(part, own_columns(workspace, manifest, part, named=True), erased=False)
    if not feed.rows:
        feed.add(FEED.to_frame(), [], erased=False)


def with_final_label(
    table: pl.LazyFrame,
    labels: pl.DataFrame,
    made: pl.LazyFrame,
    classes: ClassList,
) -> pl.LazyFrame:
    """The table with its articles' predictions, `final_label`, `final_labels` and their origin."""
    given = labels.lazy().select(
        "article_id",
        final_labels=label_lists(labels),
        reviewed_by="editor",
        final_label_from=pl.when(pl.col("kind") == "review")
        .then(pl.lit("review"))
        .otherwise(pl.lit("source")),
    )
    for other in (given, made):
        table = table.join(other, on="article_id", how="left", maintain_order="left")
    names = made.select(
        pl.col("classes").reverse().explode().drop_nulls().unique(maintain_order=True)
    )
    today = classes.today(names.collect().to_series(), labels["label"].unique())
    renamed = pl.element().replace_strict(today, default=None, return_dtype=pl.String)
    predicted = (
        pl.col("classes").list.eval(renamed).list.drop_nulls().list.unique(maintain_order=True)
    )
    is_predicted = predicted.list.len() > 0
    return table.with_columns(
        pl.col("final_labels").fill_null(pl.when(is_predicted).then(predicted)),
        pl.col("final_label_from").fill_null(pl.when(is_predicted).then(pl.lit("prediction"))),
    ).with_columns(final_label=pl.col("final_labels").list.first())


def _classified(catalogue: Catalogue, found: pl.DataFrame) -> pl.DataFrame:
    """These rows with their articles' stories, predictions and final labels."""
    workspace, ids = catalogue.workspace, found["article_id"]
    known = stories(workspace, article_id=ids)
    made = predictions(workspace, ids).drop("title", "url", "scored_at").collect()
    table = with_final_label(
        found.lazy()
        .rename({"source": "source_name"})
        .join(known.lazy(), on="article_id", how="left", maintain_order="left"),
        covering_labels(workspace, catalogue.manifest, catalogue.classes, among=ids, known=known),
        # A file from a backup may repeat an article.
        made.lazy().rename({"date": "predicted_on"}).unique("article_id", keep="last"),
        catalogue.classes,
    ).collect()
    names = catalogue.respellings(table["final_labels"].explode(empty_as_null=False))
    return table.with_columns(
        pl.col("final_label").replace(names),
        pl.col("final_labels").list.eval(pl.element().replace(names)),
    )
