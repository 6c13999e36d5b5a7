"""Format 2 to format 3: the JSON files and the ledger go into the database, labels become events,
and every file gets a checksum."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from newsbayes import atomic
from newsbayes.errors import DamagedFileError, UserError
from newsbayes.fingerprint import fingerprint
from newsbayes.i18n import _
from newsbayes.settings import load_settings
from newsbayes.workspace.migrations.old_labels import IS_LATEST, as_events
from newsbayes.workspace.migrations.old_tables import part, parts, read_part, read_table
from newsbayes.workspace.migrations.schema import new_database, write_stamp
from newsbayes.workspace.store import checksums, parquet
from newsbayes.workspace.store.columns import ROWS, conformed, with_all_columns
from newsbayes.workspace.store.database import Database, transaction
from newsbayes.workspace.store.manifest import Batch, Manifest, Table, write_manifest
from newsbayes.workspace.store.packing import content_key

_Json = dict[str, Any]
_OURS = "[0-9a-f]" * 16 + ".parquet"
_KEPT = (
    *(f"{folder}/date=*/{_OURS}" for folder in ("predictions", "prediction-history")),
    *("feed/[0-9]*T[0-9]*.parquet", f"feed/outputs/{_OURS}", f"reports/words/*/{_OURS}"),
    "models/*-*/*.parquet",
)
_GONE = (
    *("manifest.latest.json", "models/registry.json", "nights.json", "problems.json"),
    *("feed/delivered.json", f"draws/{_OURS}", f"ledger/{_OURS}"),
    *(".locks/registry", ".locks/problems"),
)
_KEYS = pl.Schema(
    {name: ROWS[name] for name in ("sequence", "position", "row_id", "article_id", "key")}
)


def move_into_database(root: Path, path: Path) -> None:
    """The database appears whole. Only then do the old files go, and the stamp last."""
    old = _json(root / "manifest.json")
    if not path.exists():
        _check(root, old)
        with new_database(path) as database:
            _tables(root, old, database)
            _journals(root, old, database)
            _add_checksums(root, old)
    else:
        with transaction(path) as database:  # an old backup may lie over a later workspace
            if database.state("migrated") != fingerprint(old):
                raise DamagedFileError(root / "manifest.json")
    gone = [file for pattern in _GONE for file in root.glob(pattern)]
    for file in (*gone, *parts(root, old, "rows"), *parts(root, old, "labels")):
        atomic.remove(file)
    for folder in ("draws", "ledger"):
        with suppress(OSError):
            (root / folder).rmdir()
    write_stamp(root, 3)


def _check(root: Path, old: _Json) -> None:
    """Refuses what format 2 refused to write to, which would be converted without some of it."""
    if _json(root / "manifest.latest.json").get("revision", 0) > old.get("revision", 0):
        message = _("{file} is older than manifest.latest.json beside it. Copy that over it.")
        raise UserError(message.format(file=root / "manifest.json"))
    if any(root.glob("models/*/model.json")) and not (root / "models/registry.json").exists():
        read_part(root / "models/registry.json")


def _tables(root: Path, old: _Json, database: Database) -> None:
    ledger = read_table(root, old, "ledger").sort("sequence")
    ledger = ledger.with_columns(
        is_latest=IS_LATEST,
        withdrawn=pl.col("file_id").is_in(old.get("withdrawn", [])),
        authoritative=pl.col("source").is_in(old.get("authoritative", [])),
    )
    standing = ledger.filter("is_latest")["sequence"].implode()
    names: dict[str, list[str]] = {"rows": [], "labels": [], "repeats": []}

    like = next(iter(parts(root, old, "articles")), None)

    def write(table: Table, rows: pl.DataFrame) -> None:
        if rows.height:
            names[table].append(fingerprint("format 3", len(names[table])))
            path = part(root, table, names[table][-1])
            parquet.write(conformed(rows, table), path, like=like)

    found = [_KEYS.to_frame()]
    for file in parts(root, old, "rows"):
        rows = read_part(file).filter(pl.col("sequence").is_in(standing))
        held = rows.select("source_id", "url", "published_at", "article_id").iter_rows()
        rows = rows.with_columns(
            labels=pl.when(pl.col("label").is_not_null()).then(pl.concat_list("label")),
            key=pl.Series([content_key(*row) for row in held], dtype=pl.String),
        )
        write("rows", rows)
        found.append(rows.select(_KEYS.names()))
    keys = pl.concat(found).join(ledger.select("sequence", "source", "origin"), on="sequence")
    labels = read_table(root, old, "labels")
    events = as_events(labels, ledger, keys, load_settings(root).labels.map)
    for rows in events.iter_slices(100_000):
        write("labels", rows)
    # A rewritten file's unchanged rows had no record but one in the labels.
    again = labels.join(ledger.filter("is_latest").select("sequence", "source"), on="sequence")
    again = again.filter(kind="source").join(keys, on=["source", "article_id"], suffix="_row")
    again = again.filter(pl.col("sequence") > pl.col("sequence_row"), pl.col("row_id").is_null())
    write("repeats", again.select(row_id="row_id_row", sequence="sequence").unique().sort(pl.all()))

    batches, files = _batches(ledger)
    database.set_state("batches_before_stories", ledger["sequence"].max())
    kept = {table: old.get(table, ()) for table in ("articles", "rejected", "erased")}
    manifest = Manifest.model_validate({**kept, **names, "batches": batches})
    write_manifest(database, Manifest(), manifest)
    database.put("files", files)
    database.set_state("migrated", fingerprint(old))


def _batches(ledger: pl.DataFrame) -> tuple[list[Batch], list[_Json]]:
    """The ledger's entries as batches, and what the last of each file says of it."""
    batches, files = [], dict[str, _Json]()
    versions: dict[int, list[int]] = {}
    names: dict[int, str] = {}
    for entry in ledger.iter_rows(named=True):
        name, bookmark = entry["file"], json.loads(entry["bookmark"] or "null")
        is_new_version = entry["origin"] not in versions
        version = versions.setdefault(entry["origin"], [])
        before = files.get(name, {}).get("batches", ()) if is_new_version else ()
        state = {"previous": before, "last_position": bookmark["position"] if bookmark else 0}
        batches.append(Batch(**entry, **state, replaced=not entry["is_latest"]))
        if entry["is_latest"]:
            version.append(entry["sequence"])
            if (former := names.get(entry["origin"], name)) != name:  # it was rotated
                files[former]["is_gone"] |= files[former]["batches"] is version
            names[entry["origin"]] = name
            files[name] = {
                **{key: entry[key] for key in ("size_bytes", "modified_ns", "content", "flags")},
                **{"name": name, "batches": version, "read_as": entry["file_id"]},
                **{"crc": entry["checksum"], "bookmark": bookmark, "is_gone": False},
                "folder_label": entry["folder_label"],
            }
    return batches, list(files.values())


def _journals(root: Path, old: _Json, database: Database) -> None:
    cursors = old.get("cursors", {}).items()
    database.put("cursors", ({"source": name, **json.loads(entry)} for name, entry in cursors))
    registry = _json(root / "models/registry.json")
    versions = registry.get("versions", [])
    database.put("models", ({"version": entry["version"], "entry": entry} for entry in versions))
    database.set_state("registry", registry | {"versions": []})
    # The rest is history, or is found again. A damaged file of it holds nothing up.
    with suppress(DamagedFileError):
        nights = _json(root / "nights.json").get("nights") or _nights_of(versions)
        database.put("nights", ({"version": night["version"], "night": night} for night in nights))
    with suppress(DamagedFileError):
        log = _json(root / "problems.json")
        noted = {problem["id"]: problem for problem in log.get("noted", ())}
        times, done = log.get("first_seen", {}), ("alerted", "dismissed")
        for key in dict.fromkeys(
            [*noted, *times, *(k for name in done for k in log.get(name, ()))]
        ):
            row = {"id": key, "noted": noted.get(key), "first_seen": times.get(key)}
            database.put("problems", [row | {name: key in log[name] for name in done}])
    with suppress(DamagedFileError):
        if delivered := _json(root / "feed/delivered.json"):
            database.put("deliveries", [{k: delivered[k] for k in ("destination", "cursor")}])
    for file in sorted(root.glob(f"draws/{_OURS}")):
        rows = read_part(file).to_dicts()
        database.put("draws", (row | {"drawn_at": row["drawn_at"].isoformat()} for row in rows))


def _nights_of(versions: list[_Json]) -> Iterator[_Json]:
    """Format 1 kept no nights, so its models stand in."""
    for entry in versions:
        state = "Held back" if entry["held_back"] else "Promoted"
        yield entry | {"time": entry["created_at"], "state": state, "reasons": entry["held_back"]}


def _add_checksums(root: Path, old: _Json) -> None:
    """Writes the files that stay once more, as they are. `check` names any that cannot be read."""
    listed = [
        file for table in ("articles", "rejected", "erased") for file in parts(root, old, table)
    ]
    for file in (*listed, *(file for pattern in _KEPT for file in root.glob(pattern))):
        with suppress(*(() if file in listed else (UserError,))):
            table, footer = read_part(file), pl.read_parquet_metadata(file.read_bytes())
            ours = {key: value for key, value in footer.items() if key.startswith("newsbayes.")}
            if file.parent.name.startswith("date="):  # so that the folder reads as one table
                table = with_all_columns(table)
            parquet.write(table, file, ours)
    for card in root.glob("models/*-*/model.json"):
        checksums.write_list(card.parent)


def _json(path: Path) -> _Json:
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError):
        raise DamagedFileError(path) from None
