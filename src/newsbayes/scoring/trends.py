"""The rising words of each class. Scoring counts the words, so that no article is read again."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

import polars as pl

from newsbayes.errors import DamagedFileError
from newsbayes.evaluation.trends import WORD_COUNTS, count_words, rising_words
from newsbayes.fingerprint import fingerprint
from newsbayes.text.class_names import todays_names
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import latest_day
from newsbayes.workspace.report_folders import word_count_files, word_counts_file
from newsbayes.workspace.store import parquet

_WORDS_A_CLASS = 8


def record_words(
    workspace: Workspace,
    day: date,
    shard: str,
    tokens: pl.DataFrame,
    predicted: pl.Series,
    stop_words: tuple[str, ...],
) -> None:
    """Stores the word counts of newly scored articles. A retry writes the same file."""
    if tokens.height:
        name = fingerprint(shard, tokens["article_id"].str.join().item())
        counts = count_words(tokens, predicted, stop_words)
        parquet.write(counts, word_counts_file(workspace, day, name))


def latest_rising_words(
    workspace: Workspace, classes: Sequence[str], label_map: Mapping[str, str]
) -> tuple[date, pl.DataFrame] | None:
    """The latest day that was scored and its rising words, once there is a day before it."""
    files = word_count_files(workspace, latest_day(workspace))
    if len(files) < 2:
        return None
    day, latest = files.popitem()
    both = [_read(latest), _read(path for paths in files.values() for path in paths)]
    names = todays_names(pl.concat(both)["label"].unique(), classes, label_map)
    now, earlier = (counts.with_columns(pl.col("label").replace(names)) for counts in both)
    return day, rising_words(now, earlier, top=_WORDS_A_CLASS)


def _read(paths: Iterable[Path]) -> pl.DataFrame:
    """The counts in these files. A damaged one costs its words, and never the overview."""
    parts = [WORD_COUNTS.to_frame()]
    for path in paths:
        with suppress(DamagedFileError):
            parts.append(parquet.read(path))
    return pl.concat(parts)
