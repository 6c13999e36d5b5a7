"""Finding articles in the tables, and rewriting the tables without them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from newsbayes.fingerprint import URL_SCHEME, article_id, fingerprint, url_hash
from newsbayes.intake.known_files import copies
from newsbayes.intake.withdrawal import named_readings
from newsbayes.operations.erasing.quotations import Quotations
from newsbayes.workspace import tables
from newsbayes.workspace.folder import Manifest, Shard, Table, Workspace
from newsbayes.workspace.news_paths import inbox_files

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


def selected_articles(workspace: Workspace, manifest: Manifest, chosen: Selection) -> pl.DataFrame:
    """The selected articles. Rows that a later delivery replaced select theirs too."""
    urls = pl.Series("url", chosen.urls, pl.String).to_frame()
    sites = pl.Series("url", chosen.sites, pl.String).to_frame()
    given_ids = pl.Series(chosen.ids, dtype=pl.String).implode()
    is_named = (
        _ADDRESS.is_in(urls.select(_ADDRESS).to_series().implode())
        | pl.col("article_id").is_in(given_ids)
        | pl.col("source_id").is_in(given_ids)
    )
    for host in sites.select(_HOST).drop_nulls().to_series():
        is_named |= _HOST.eq(host) | _HOST.str.ends_with(f".{host}")
    articles, rows = (
        tables.articles(workspace, manifest),
        tables.stored(workspace, manifest, "rows"),
    )
    found = [table.filter(is_named) for table in (articles, rows)]
    if chosen.files:
        sequences = named_readings(workspace, chosen.files)["sequence"].implode()
        labels = tables.stored(workspace, manifest, "labels").filter(kind="source")
        found += [table.filter(pl.col("sequence").is_in(sequences)) for table in (rows, labels)]
    ids = pl.concat(table.select("article_id") for table in found).collect().to_series()
    return articles.filter(is_among(ids)).collect(engine="streaming")


def records_of(
    workspace: Workspace, manifest: Manifest, table: Table, ids: pl.Series
) -> pl.DataFrame:
    """What the table of rows or of labels holds of these articles."""
    return tables.stored(workspace, manifest, table).filter(is_among(ids)).collect()


def holding_files(workspace: Workspace, manifest: Manifest, sequences: pl.Series) -> list[str]:
    """These readings' sources and files that still exist, and their copies in the inbox."""
    ledger = tables.ledger(workspace, manifest).collect()
    origins = ledger.filter(pl.col("sequence").is_in(sequences.implode()))["origin"]
    readings = ledger.filter(pl.col("origin").is_in(origins.implode()))
    names = {n for n in readings["file"].unique() if "://" in n or workspace.inside(n).exists()}
    others = (path for path in inbox_files(workspace) if tables.stored_name(path) not in names)
    return sorted({*names, *map(tables.stored_name, copies(readings, others))})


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
        rows = tables.read(workspace.part("rejected", name))
        if (quotes := pl.Series(quotations.found_in(rows["excerpt"]), dtype=pl.Boolean)).any():
            yield name, rows, quotes


def surviving_shards(workspace: Workspace, manifest: Manifest, ids: pl.Series) -> set[str]:
    """The names of the shards that hold none of these articles."""
    touched = tables.article_shards(workspace, manifest).filter(is_among(ids))["shard"]
    return set(manifest.names("articles")) - set(touched)


def without(
    workspace: Workspace,
    before: Manifest,
    ids: pl.Series,
    urls: Sequence[str],
    quotations: Quotations,
) -> Manifest:
    """A manifest whose parts lack these articles, and whose hashes keep them and the URLs out."""
    untouched = surviving_shards(workspace, before, ids)
    shards: list[Shard] = []
    for shard in before.articles:
        if shard.name in untouched:
            shards.append(shard)
            continue
        rest = tables.read(workspace.part("articles", shard.name)).filter(~is_among(ids))
        if rest.height:
            shards.append(tables.write_shard(workspace, rest))

    def replaced(table: Table, name: str, rows: pl.DataFrame) -> str:
        tables.write(rows, workspace.part(table, new := fingerprint(name, before.revision)))
        return new

    update: dict[str, object] = {"articles": tuple(shards)}
    # A database's row may have had another text before, whose record must not count again.
    row_ids = records_of(workspace, before, "rows", ids)["row_id"]
    latest = tables.stored(workspace, before, "rows").filter(
        pl.col("row_id").is_in(row_ids.implode())
    )
    latest = latest.filter(pl.col("row_id").is_last_distinct()).filter(is_among(ids))
    gone = latest.select("row_id").collect().to_series().implode()
    is_erased = is_among(ids) | pl.col("row_id").is_in(gone).fill_null(False)
    for table in _BY_ARTICLE:
        names = []
        for name in before.names(table):
            part = tables.scan_parts(workspace, table, [name])
            if not part.select(is_erased.any()).collect().item():
                names.append(name)
            elif (rest := part.filter(~is_erased).collect()).height:
                names.append(replaced(table, name, rest))
        update[table] = tuple(names)
    cleared, barred = {}, [*ids, *map(url_hash, urls)]
    for name, rows, quotes in quoting_rejected(workspace, before, quotations):
        barred += [article_id("", excerpt) for excerpt in rows["excerpt"].filter(quotes)]
        cleared[name] = replaced(
            "rejected", name, rows.with_columns(pl.when(~quotes).then("excerpt"))
        )
    update["rejected"] = tuple(cleared.get(name, name) for name in before.rejected)
    hashes = pl.DataFrame({"hash": barred}, {"hash": pl.String})
    hashes = hashes.with_columns(erased_at=datetime.now(UTC))
    update["erased"] = (*before.erased, replaced("erased", "erased", hashes))
    return before.model_copy(update=update)


def is_among(ids: pl.Series) -> pl.Expr:
    return pl.col("article_id").is_in(ids.implode())
