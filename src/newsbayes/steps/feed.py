"""The feed: every crawled row with its class, whole or as the changes since a cursor."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from newsbayes.errors import UserError
from newsbayes.export.files import cells_frame, check_output_path, write_table
from newsbayes.i18n import _
from newsbayes.reports.summary import command
from newsbayes.results.problems import Problem
from newsbayes.results.score import Delivery, FeedResult
from newsbayes.settings import Settings
from newsbayes.steps.label import giving_way
from newsbayes.steps.migrate import migrate
from newsbayes.store import feed as journal
from newsbayes.store import tables
from newsbayes.store.labels import effective_labels
from newsbayes.store.predictions import predictions
from newsbayes.store.problems import note_problems
from newsbayes.store.rows import own_columns, rows
from newsbayes.store.workspace import Manifest, Workspace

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
    }
)
"""The feed's first columns. The rows' own follow."""

_UNDELIVERED = "feed_undelivered"


@dataclass(frozen=True)
class Feed:
    table: pl.DataFrame
    cursor: str
    """What to ask for next time."""


def read_feed(workspace: Workspace, label_map: Mapping[str, str], since: str | None = None) -> Feed:
    """Every row or, with a cursor, those that have come, changed or gone since."""
    with workspace.lock("feed"), workspace.lock("store"):
        if since is not None and not journal.is_cursor(workspace, since):
            raise UserError(
                _(
                    "This workspace does not know the cursor {cursor}.\nCheck it or, if the "
                    "workspace was restored from a backup, start again without --since."
                ).format(cursor=since)
            )
        manifest = workspace.manifest()
        found = _classified_rows(workspace, manifest, label_map)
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
    if not workspace.manifest_file.exists():
        raise UserError(
            _("{folder} is not a workspace. Name one with --workspace.").format(
                folder=workspace.root
            )
        )
    check_output_path(output)
    _check_not_a_source(workspace, output)
    migrate(workspace, settings)
    feed = read_feed(workspace, settings.labels.map, since)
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
    from newsbayes.export import sinks

    address = options.address(workspace.root)
    destination = f"{address.shown} ({options.table})" if address.is_database else address.shown
    feed = read_feed(
        workspace, settings.labels.map, journal.delivered_cursor(workspace, destination)
    )
    output = None
    if feed.table.height:
        try:
            output = sinks.deliver(
                feed.table,
                address,
                file=f"feed-{feed.cursor}.{options.format}",
                table=options.table,
                own_columns=feed.table.columns[len(FEED) :],
            )
        except UserError as error:
            message = _(
                "The feed was not delivered to {destination}; the next run will catch up.\n{cause}"
            ).format(destination=destination, cause=error)
            again = command(workspace.root, "score")
            problem = Problem(
                kind=_UNDELIVERED, subject=destination, message=message, command=again
            )
            note_problems(workspace, _UNDELIVERED, [problem])
            return Delivery(rows=0, error=message)
        journal.record_output(workspace, output, feed.table["article_id"], part=feed.cursor)
        journal.save_delivered_cursor(workspace, destination, feed.cursor)
    note_problems(workspace, _UNDELIVERED, [])
    return Delivery(rows=feed.table.height, output=output)


def with_final_label(table: pl.LazyFrame, labels: pl.DataFrame, made: pl.LazyFrame) -> pl.LazyFrame:
    """The table with its articles' predictions, `final_label` and `final_label_from`."""
    given = labels.lazy().select(
        "article_id",
        final_label="label",
        final_label_from=pl.when(pl.col("kind") == "review")
        .then(pl.lit("review"))
        .otherwise(pl.lit("source")),
    )
    for other in (given, made):
        table = table.join(other, on="article_id", how="left", maintain_order="left")
    predicted = pl.when(pl.col("predicted").is_not_null()).then(pl.lit("prediction"))
    return table.with_columns(
        pl.col("final_label").fill_null(pl.col("predicted")),
        pl.col("final_label_from").fill_null(predicted),
    )


def _classified_rows(
    workspace: Workspace, manifest: Manifest, label_map: Mapping[str, str]
) -> pl.DataFrame:
    made = predictions(workspace).drop("title", "url", "scored_at").rename({"date": "predicted_on"})
    return with_final_label(
        rows(workspace, manifest).rename({"source": "source_name"}),
        effective_labels(workspace, manifest, label_map),
        made.unique("article_id", keep="last"),  # a file from a backup may repeat an article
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


def _check_not_a_source(workspace: Workspace, output: Path) -> None:
    files = tables.ledger(workspace, workspace.manifest()).select("file").collect()["file"]
    if output.is_relative_to(workspace.inbox.resolve()) or tables.stored_name(output) in files:
        raise UserError(
            _("{file} is among the files that are ingested. Choose another --output.").format(
                file=output
            )
        )
