"""The feed: every crawled row with its class, whole or as the changes since a cursor."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from newsbayes.errors import UserError
from newsbayes.features.labels import label_lists
from newsbayes.formats.writing import cells_frame, check_output_path, giving_way, write_table
from newsbayes.i18n import _
from newsbayes.labels.classes import ClassList
from newsbayes.labels.stories import covering_labels
from newsbayes.reports.summary import command
from newsbayes.results.problems import Problem
from newsbayes.results.score import Delivery, FeedResult
from newsbayes.settings import Settings
from newsbayes.sources.remote import Address
from newsbayes.workspace import feed as journal
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.news_paths import check_not_ingested, local_path
from newsbayes.workspace.predictions import predictions
from newsbayes.workspace.problems import note_problems
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.columns import FILING
from newsbayes.workspace.store.manifest import TABLES, Manifest
from newsbayes.workspace.store.rows import own_columns, rows
from newsbayes.workspace.store.stories import assign_stories, stories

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

_UNDELIVERED = "feed_undelivered"


@dataclass(frozen=True)
class Feed:
    table: pl.DataFrame
    cursor: str
    """What to ask for next time."""


def read_feed(workspace: Workspace, classes: ClassList, since: str | None = None) -> Feed:
    """Every row or, with a cursor, those that have come, changed or gone since."""
    with workspace.lock("feed"):
        if since is not None and not journal.is_cursor(workspace, since):
            raise UserError(
                _(
                    "This workspace does not know the cursor {cursor}.\nCheck it or, if the "
                    "workspace was restored from a backup, start again without --since."
                ).format(cursor=since)
            )
        manifest = workspace.manifest()
        assign_stories(workspace)
        found = _classified_rows(workspace, manifest, classes)
        cursor = journal.advance(workspace, found)
        gone = journal.JOURNAL.to_frame()
        if since is not None:
            changes = journal.changes_since(workspace, since)
            found = found.join(changes, on="row_id", how="semi", maintain_order="left")
            gone = changes.filter(pl.col("article_id").is_null())
        cells = _own_columns(workspace, manifest, found)
    # What is gone comes first: a row that was read anew may have the source_id of one that went.
    marked = [gone.with_columns(erased=True), found.with_columns(erased=False)]
    ours = pl.concat(marked, how="diagonal").select(FEED.names()).cast(FEED)
    own = giving_way(cells_frame([*[{}] * gone.height, *cells]), ours.columns)
    return Feed(ours.hstack(own) if own.width else ours, cursor)


def write_feed(
    workspace: Workspace, settings: Settings, output: Path, since: str | None = None
) -> FeedResult:
    """Writes the feed to a file, whole or not at all."""
    workspace.require()
    check_output_path(output)
    check_not_ingested(workspace, settings, output)
    feed = read_feed(workspace, ClassList.of(workspace, settings), since)
    name, table = tables.stored_name(output), feed.table
    write_table(table, output)
    journal.record_output(workspace, name, table["article_id"])
    return FeedResult(
        rows=table.height,
        erased=table.filter("erased").height,
        unclassified=table.filter(~pl.col("erased"), pl.col("final_label").is_null()).height,
        cursor=feed.cursor,
        output=name,
    )


def deliver(workspace: Workspace, settings: Settings) -> Delivery | None:
    """Sends the changes since the last delivery to the address under [feed], if there is one.

    The cursor moves only afterwards, so the next run makes up for one that failed.
    """
    options = settings.feed
    if not options.url:
        note_problems(workspace, _UNDELIVERED, [])
        return None
    address = options.address(workspace.root)
    destination = f"{address.shown} ({options.table})" if address.is_database else address.shown
    try:
        delivery = _send(workspace, settings, address, destination)
    except UserError as error:
        message = _(
            "The feed was not delivered to {destination}; the next run will catch up.\n{cause}"
        ).format(destination=destination, cause=error)
        again = command(workspace.root, "score")
        problem = Problem(kind=_UNDELIVERED, subject=destination, message=message, command=again)
        note_problems(workspace, _UNDELIVERED, [problem])
        return Delivery(rows=0, error=message)
    note_problems(workspace, _UNDELIVERED, [])
    return delivery


def _send(workspace: Workspace, settings: Settings, address: Address, destination: str) -> Delivery:
    from newsbayes.sources import sinks

    options = settings.feed
    _check_place(workspace, address)
    since, whole_sources = journal.delivered_cursor(workspace, destination), set()
    if address.is_database and not sinks.has_rows(address, options.table):
        since = journal.START
    elif address.is_database and since == journal.START:
        # The journal may have been lost, and with it the rows that went.
        ledger = tables.ledger(workspace, workspace.manifest())
        whole_sources = set(ledger.select("source").collect().to_series())
    feed = read_feed(workspace, ClassList.of(workspace, settings), since)
    if not feed.table.height and not whole_sources:
        return Delivery(rows=0)
    output = sinks.deliver(
        feed.table,
        address,
        file=f"feed-{feed.cursor}.{options.format}",
        table=options.table,
        own_columns=feed.table.columns[len(FEED) :],
        whole_sources=whole_sources,
    )
    journal.record_output(workspace, output, feed.table["article_id"], part=feed.cursor)
    journal.save_delivered_cursor(workspace, destination, feed.cursor)
    return Delivery(rows=feed.table.height, output=output)


def _check_place(workspace: Workspace, address: Address) -> None:
    """In the inbox, each run would ingest the feed of the run before."""
    taken = [workspace.inbox, workspace.feed, workspace.cache, workspace.models]
    taken += [workspace.predictions, workspace.stories, *map(workspace.inside, TABLES)]
    place = local_path(address)
    for folder in taken:
        if place and place.is_relative_to(folder.resolve()):
            message = _(
                "The feed cannot go into {folder}, which newsbayes itself reads. "
                'Under [feed], choose another url, such as "outbox".'
            )
            raise UserError(message.format(folder=folder))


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


def _classified_rows(workspace: Workspace, manifest: Manifest, classes: ClassList) -> pl.DataFrame:
    made = predictions(workspace).drop("title", "url", "scored_at").rename({"date": "predicted_on"})
    return with_final_label(
        rows(workspace, manifest)
        .rename({"source": "source_name"})
        .join(stories(workspace).lazy(), on="article_id", how="left", maintain_order="left"),
        covering_labels(workspace, manifest, classes),
        # A file from a backup may repeat an article.
        made.unique("article_id", keep="last", maintain_order=True),
        classes,
    ).collect()


def _own_columns(
    workspace: Workspace, manifest: Manifest, found: pl.DataFrame
) -> list[dict[str, object]]:
    """The rows' own columns, and a `title` and a `url` where they have none of those names."""
    articles = tables.articles(workspace, manifest).select("article_id", "title")
    wanted = articles.filter(pl.col("article_id").is_in(found["article_id"].implode())).collect()
    known = found.select("article_id", "url").join(
        wanted, on="article_id", how="left", maintain_order="left"
    )
    cells = own_columns(workspace, manifest, found)
    for row, title, url in zip(cells, known["title"], known["url"], strict=True):
        row.setdefault("title", title or None)
        row.setdefault("url", url)
    return cells
