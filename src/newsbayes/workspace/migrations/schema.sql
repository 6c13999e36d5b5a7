-- Each table ends in the checksum of its row's other values. Times are ISO 8601, in UTC.

-- Single values: the manifest's revision, the registry's history, the schema's checksum.
CREATE TABLE state (name TEXT PRIMARY KEY, value JSON TEXT, checksum INTEGER);

-- The Parquet files that count, in order: KIND/NAME.parquet.
CREATE TABLE parts (kind TEXT, name TEXT, articles INTEGER, chars INTEGER, checksum INTEGER);

CREATE TABLE batches (
    sequence INTEGER PRIMARY KEY, file_id TEXT, file TEXT, source TEXT, ingested_at TEXT,
    reader_version INTEGER, previous JSON TEXT, last_position INTEGER, rows_read INTEGER,
    added INTEGER, updated INTEGER, duplicates INTEGER, rejected INTEGER, labelled INTEGER,
    withdrawn INTEGER, authoritative INTEGER, replaced INTEGER, checksum INTEGER
);

-- What each file or object held when it was last seen.
CREATE TABLE files (
    name TEXT PRIMARY KEY, batches JSON TEXT, read_as TEXT, size_bytes INTEGER, modified_ns INTEGER,
    content TEXT, head INTEGER, crc INTEGER, bookmark JSON TEXT, flags TEXT, folder_label TEXT,
    is_gone INTEGER, checksum INTEGER
);

-- How far each database has been read.
CREATE TABLE cursors (source TEXT PRIMARY KEY, cursor JSON TEXT, seen TEXT, checksum INTEGER);

-- Labels that editors gave one at a time. Each follows the batch `sequence`.
CREATE TABLE answers (
    id INTEGER PRIMARY KEY, article_id TEXT, labels JSON TEXT, editor TEXT, recorded_at TEXT,
    sequence INTEGER, checksum INTEGER
);

-- The articles that were put before editors, and how each was chosen.
CREATE TABLE draws (
    drawn_at TEXT, workbook TEXT, article_id TEXT, chosen TEXT, predicted TEXT,
    needs_review INTEGER, model_version TEXT, checksum INTEGER
);

-- The model versions in the order of their training, and each training run's verdict.
CREATE TABLE models (version TEXT PRIMARY KEY, entry JSON TEXT, checksum INTEGER);
CREATE TABLE nights (version TEXT, night JSON TEXT, checksum INTEGER);

-- The open problems. One that only a run could see is `noted`; the others are derived.
CREATE TABLE problems (
    id TEXT PRIMARY KEY, noted JSON TEXT, first_seen TEXT, alerted INTEGER, dismissed INTEGER,
    checksum INTEGER
);

-- How far the daily flow has delivered the feed.
CREATE TABLE deliveries (destination TEXT PRIMARY KEY, cursor TEXT, checksum INTEGER);
