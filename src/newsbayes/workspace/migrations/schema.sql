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
-- `day` is in the workspace's time zone. One `in_group` was given for many articles at once.
CREATE TABLE answers (
    id INTEGER PRIMARY KEY, article_id TEXT, labels JSON TEXT, editor TEXT, recorded_at TEXT,
    day TEXT, file_id TEXT, sequence INTEGER, turn INTEGER, is_undone INTEGER, withdrawn INTEGER,
    in_group INTEGER, checksum INTEGER
);
CREATE INDEX answers_by_article ON answers (article_id);
CREATE INDEX answers_by_day ON answers (day, editor);
CREATE INDEX answers_by_turn ON answers (turn);
CREATE INDEX withdrawn_answers ON answers (file_id) WHERE withdrawn;
CREATE INDEX undone_answers ON answers (id) WHERE is_undone;

-- The desk's editors, and the SHA-256 of each sign-in link's and each session's token.
CREATE TABLE editors (name TEXT PRIMARY KEY, added_at TEXT, classes JSON TEXT, checksum INTEGER);
CREATE TABLE tokens (
    hash TEXT PRIMARY KEY, editor TEXT, kind TEXT, expires_at TEXT, checksum INTEGER
);

-- Each time that the desk put an article before an editor.
CREATE TABLE turns (
    id INTEGER PRIMARY KEY, article_id TEXT, editor TEXT, chosen TEXT, state TEXT, expires_at TEXT,
    checksum INTEGER
);
CREATE INDEX turns_by_article ON turns (article_id);
CREATE INDEX turns_by_editor ON turns (editor);
CREATE INDEX open_turns ON turns (editor, state) WHERE state = 'open';
CREATE INDEX second_turns ON turns (id) WHERE chosen = 'second';

-- The predictions that the desk drew at random, each as it was made on `day`.
CREATE TABLE desk_draws (
    article_id TEXT PRIMARY KEY, day TEXT, predicted TEXT, needs_review INTEGER,
    model_version TEXT, drawn_at TEXT, checksum INTEGER
);
CREATE INDEX desk_draws_by_day ON desk_draws (day, article_id);
CREATE INDEX desk_draws_by_time ON desk_draws (drawn_at);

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
