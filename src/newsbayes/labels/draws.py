"""Which articles each review workbook and the desk drew, and how each was chosen.

Labels of articles that were chosen for being hard are no fair sample, so whoever counts or judges
labels needs to tell them from the others.
"""

from datetime import UTC, date, datetime
from itertools import chain, count
from pathlib import Path

import polars as pl

from newsbayes.labels.answers import STANDS
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.store import tables
from newsbayes.workspace.store.manifest import Manifest

FAIR = ("audit", "random")
"""The values of `chosen` that mean by chance alone. The others are unsure, typical and thin."""

DRAWS = pl.Schema(
    {
        "drawn_at": pl.Datetime("us", "UTC"),  # names the draw
        "workbook": pl.String(),
        "article_id": pl.String(),
        "chosen": pl.String(),
        # The prediction that the workbook shows.
        "predicted": pl.String(),
        "needs_review": pl.Boolean(),
        "model_version": pl.String(),
    }
)
_IS_FROM_DESK = pl.col("file_id").str.starts_with(tables.EDITOR)


def new_workbook(workspace: Workspace, kind: str) -> Path:
    """A free name in review/."""
    workspace.review.mkdir(exist_ok=True)
    stem = f"{kind}-{datetime.now():%Y%m%d-%H%M%S}"
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    paths = (workspace.review / f"{name}.xlsx" for name in names)
    return next(path for path in paths if not path.exists())


def record_draw(workspace: Workspace, rows: pl.DataFrame, workbook: Path) -> None:
    """Stores a workbook's rows, each with how it was `chosen` and its prediction."""
    name = tables.ledger_name(workspace, workbook.resolve())
    drawn = {"drawn_at": datetime.now(UTC).isoformat(), "workbook": name}
    with workspace.database(write=True) as database:
        database.put("draws", (drawn | row for row in rows.select(DRAWS.names()[2:]).to_dicts()))


def draws(workspace: Workspace, chosen: str | None = None) -> pl.DataFrame:
    """A row for each article of each workbook, or only for those that were so `chosen`."""
    with workspace.database() as database:
        rows = database.rows("draws", *(("chosen = ?", chosen) if chosen else ()))
    for row in rows:
        row |= {"drawn_at": datetime.fromisoformat(row["drawn_at"])}
    return pl.DataFrame(rows, {**DRAWS, "needs_review": pl.Int64}).cast(DRAWS)


def desk_draws(workspace: Workspace) -> pl.DataFrame:
    """The desk's random draws, each with the `date` of its prediction. They have no workbook.

    One `is_open` while it lies before the first editor who got it, and `is_unread` while its
    only answer is its group's.
    """
    grouped = (
        "SELECT article_id FROM desk_draws CROSS JOIN answers USING (article_id) "
        f"WHERE {STANDS} GROUP BY article_id HAVING min(in_group)"
    )
    query = (
        "SELECT article_id FROM turns WHERE article_id IN (SELECT article_id FROM turns WHERE "
        "state = 'open' AND expires_at > ?) GROUP BY article_id HAVING count(*) = 1"
    )
    with workspace.database() as database:
        rows = database.rows("desk_draws")
        unread = {row[0] for row in database.connection.execute(grouped)}
        held = {
            row[0] for row in database.connection.execute(query, [datetime.now(UTC).isoformat()])
        }
    for row in rows:
        row |= {"drawn_at": datetime.fromisoformat(row["drawn_at"]), "chosen": "audit"}
        row |= {"date": date.fromisoformat(row["day"]), "is_open": row["article_id"] in held}
        row |= {"is_unread": row["article_id"] in unread}
    own = {"needs_review": pl.Int64(), "date": pl.Date()}
    own |= dict.fromkeys(("is_open", "is_unread"), pl.Boolean())
    return pl.DataFrame(rows, pl.Schema({**DRAWS, **own})).cast(DRAWS)


def workbooks(workspace: Workspace) -> list[Path]:
    """Where each workbook was written. A person may have moved it since."""
    return [workspace.root / name for name in draws(workspace)["workbook"].unique().sort()]


def answers(workspace: Workspace, manifest: Manifest | None = None) -> pl.DataFrame:
    """Each review's `article_id`, `label` and `labels`, oldest first, with the columns of its draw.

    A filled-in file may have any name, and an article may be in several workbooks. So a label
    answers the earlier draw that has most articles in common with its file. Where no draw is
    known, as in format 1, it was chosen as unsure. An answer at the desk answers no workbook: the
    desk serves the doubtful articles first, which would bias the workbook's audit.
    """
    manifest = manifest or workspace.manifest()
    reviews = (
        tables.labels(workspace, manifest, kind=pl.Series(["review"]))
        .filter(~pl.col("file_id").is_in(manifest.withdrawn))
        .drop_nulls("label")
        .sort("sequence", "position")
        .select(
            "article_id", "label", "labels", "sequence", "recorded_at", is_from_desk=_IS_FROM_DESK
        )
        .collect()
    )
    answered = (
        reviews.filter(~pl.col("is_from_desk"))
        .join(draws(workspace), on="article_id")
        .filter(pl.col("drawn_at") <= pl.col("recorded_at"))
        .with_columns(shared=pl.len().over("sequence", "drawn_at"))
        .sort("shared", "drawn_at")
        .unique(["sequence", "article_id"], keep="last")
        .select("sequence", "is_from_desk", *DRAWS.names())
    )
    same = ["sequence", "is_from_desk", "article_id"]
    found = reviews.join(answered, on=same, how="left", maintain_order="left")
    return found.with_columns(pl.col("chosen").fill_null("unsure"))


def chosen(workspace: Workspace) -> pl.DataFrame:
    """The `article_id` of each article that a person reviewed, and how it was `chosen`.

    An article that chance chose is fair, even if it was also chosen for being hard.
    """
    ranked = answers(workspace).update(
        desk_draws(workspace).select("article_id", "chosen"), on="article_id"
    )
    ranked = ranked.sort(pl.col("chosen").is_in(FAIR), maintain_order=True)
    return (
        ranked.unique("article_id", keep="last").select("article_id", "chosen").sort("article_id")
    )
