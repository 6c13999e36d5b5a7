"""Finding articles in the tables, and rewriting the tables without them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from newsbayes.errors import UserError
from newsbayes.fingerprint import URL_SCHEME, article_id, fingerprint, url_hash
from newsbayes.i18n import _
from newsbayes.labels.withdrawal import named_batches
from newsbayes.operations.erasing.quotations import Quotations
from newsbayes.operations.removal import is_among, parts_without, rewritten, shards_without
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.news_paths import inbox_files
from newsbayes.workspace.store import parquet, tables
from newsbayes.workspace.store.known_files import KnownFiles
from newsbayes.workspace.store.manifest import Manifest, Table
from newsbayes.workspace.store.rows import held_by, row_ids

_OPENING_CHARS = 30
_BY_ARTICLE: tuple[Table, ...] = ("rows", "labels")
_ADDRESS = pl.col("url").str.strip_chars().str.replace(URL_SCHEME, "").str.strip_chars_end("/")
_HOST = _ADDRESS.str.extract(r"^(?:[^/?#]*@)?([^/?#:]+)").str.to_lowercase()


@dataclass(frozen=True)
class Selection:
    """The articles that a person named. An article is selected if any of its rows is."""

    urls: Sequence[str] = ()
    ids: Sequence[str] = ()
    """An article's, or a source's own."""
    sites: Sequence[str] = ()
    """Each with its subdomains."""
    files: Sequence[str] = ()
    """As `withdraw` takes them."""
    source: str | None = None
    """The file or source whose own ids are meant, named in the same way."""


def selected_articles(workspace: Workspace, manifest: Manifest, chosen: Selection) -> pl.DataFrame:
    """The selected articles. Rows that a later delivery replaced select theirs too."""
    urls = pl.Series("url", chosen.urls, pl.String).to_frame()
    sites = pl.Series("url", chosen.sites, pl.String).to_frame()
    given_ids = pl.Series(chosen.ids, dtype=pl.String).implode()
    is_named = _ADDRESS.is_in(urls.select(_ADDRESS).to_series().implode()) | pl.col(
        "article_id"
    ).is_in(given_ids)
    for host in sites.select(_HOST).drop_nulls().to_series():
        is_named |= _HOST.eq(host) | _HOST.str.ends_with(f".{host}")
    articles, rows = (
        tables.articles(workspace, manifest),
        tables.stored(workspace, manifest, "rows"),
    )
    found = [table.filter(is_named) for table in (articles, rows)]
    if chosen.ids:
        found.append(_with_own_ids(workspace, manifest, chosen).lazy())
    if chosen.files:
        found.append(_rows_of(workspace, manifest, chosen.files))
        sequences = named_batches(workspace, chosen.files)["sequence"].implode()
        labels = tables.stored(workspace, manifest, "labels").filter(kind="source")
        found.append(labels.filter(pl.col("sequence").is_in(sequences)))
    ids = pl.concat(table.select("article_id") for table in found).collect().to_series()
    return articles.filter(is_among(ids)).collect(engine="streaming")


def _rows_of(workspace: Workspace, manifest: Manifest, names: Sequence[str]) -> pl.LazyFrame:
    """The records of the rows that these files or sources held, whichever brought them first."""
    held = held_by(workspace, manifest, named_batches(workspace, names)["sequence"].to_list())
    return tables.stored(workspace, manifest, "rows").join(held, on="row_id", how="semi")


def _with_own_ids(workspace: Workspace, manifest: Manifest, chosen: Selection) -> pl.DataFrame:
    """The records with these ids of a source's own. An id that sources share needs the source."""
    rows = tables.stored(workspace, manifest, "rows")
    rows = _rows_of(workspace, manifest, [chosen.source]) if chosen.source else rows
    sources = tables.ledger(workspace, manifest).select("sequence", "source")
    found = rows.filter(pl.col("source_id").is_in(list(chosen.ids))).join(sources, on="sequence")
    table = found.select("source_id", "source", "article_id").collect()
    if not chosen.source:
        for (name,), alike in table.group_by("source_id"):
            if alike["source"].n_unique() > 1 and alike["article_id"].n_unique() > 1:
                message = _(
                    "The id {id} names different articles in several sources: {sources}.\n"
                    "Say which is meant with --source."
                )
                listed = ", ".join(alike["source"].unique().sort().head(10))
                raise UserError(message.format(id=name, sources=listed))
    return table


def holding_files(workspace: Workspace, manifest: Manifest, sequences: pl.Series) -> list[str]:
    """These batches' sources and files that still exist, under any name, and their copies."""
    known, wanted = KnownFiles(workspace), set(sequences)
    names = {batch.file for batch in manifest.batches if batch.sequence in wanted}
    names |= {file.name for file in known.by_name.values() if wanted.intersection(file.batches)}
    found = {
        tables.whole_name(workspace, n) for n in names if "://" in n or workspace.inside(n).exists()
    }
    others = (path for path in inbox_files(workspace) if tables.stored_name(path) not in found)
    copies = (path for path, held in known.batches_in(others).items() if held & wanted)
    return sorted({*found, *map(tables.stored_name, copies)})


def similar_articles(workspace: Workspace, manifest: Manifest, erased: pl.DataFrame) -> list[str]:
    """The ids of the other articles that hold one of these titles or openings."""
    openings = pl.concat([erased["title"], erased["body"]]).str.head(_OPENING_CHARS)
    openings = openings.filter(openings.str.len_chars() >= _OPENING_CHARS // 3).unique()
    if openings.is_empty():
        return []
    others = tables.articles(workspace, manifest).filter(
        ~is_among(erased["article_id"]), tables.ARTICLE_TEXT.str.contains_any(openings.to_list())
    )
    return others.select("article_id").collect(engine="streaming").to_series().to_list()


def quoting_rejected(
    workspace: Workspace, manifest: Manifest, quotations: Quotations
) -> Iterator[tuple[str, pl.DataFrame, pl.Series]]:
    """Each part of rejected/ that quotes the texts: its name, its rows, and which of them do."""
    for name in manifest.rejected:
        rows = parquet.read(workspace.part("rejected", name))
        if (quotes := pl.Series(quotations.found_in(rows["excerpt"]), dtype=pl.Boolean)).any():
            yield name, rows, quotes


def without(
    workspace: Workspace,
    before: Manifest,
    ids: pl.Series,
    urls: Sequence[str],
    quotations: Quotations,
) -> Manifest:
    """A manifest whose parts lack these articles, and whose hashes keep them and the URLs out."""
    update: dict[str, object] = {"articles": tuple(shards_without(workspace, before, ids))}
    # A database's row may have had another text before, whose record must not count again.
    held = row_ids(workspace, before, article_id=ids)
    latest = tables.stored(workspace, before, "rows", row_id=held)
    latest = latest.filter(pl.col("row_id").is_last_distinct()).filter(is_among(ids))
    gone = latest.select("row_id").collect().to_series()
    for table in _BY_ARTICLE:
        update[table] = tuple(parts_without(workspace, before, table, article_id=ids, row_id=gone))
    cleared, barred = {}, [*ids, *map(url_hash, urls)]
    for name, rows, quotes in quoting_rejected(workspace, before, quotations):
        barred += [article_id("", excerpt) for excerpt in rows["excerpt"].filter(quotes)]
        without_quotes = rows.with_columns(pl.when(~quotes).then("excerpt"))
        cleared[name] = rewritten(workspace, "rejected", name, without_quotes)
    update["rejected"] = tuple(cleared.get(name, name) for name in before.rejected)
    hashes = pl.DataFrame({"hash": barred}, {"hash": pl.String})
    name = fingerprint("erased", len(before.erased))
    parquet.write(hashes.with_columns(erased_at=datetime.now(UTC)), workspace.part("erased", name))
    return before.model_copy(update=update | {"erased": (*before.erased, name)})
