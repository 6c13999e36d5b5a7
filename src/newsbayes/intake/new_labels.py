"""Which of the labels that files bring are events, and which only repeat an earlier batch's.

A label belongs to the batch that first gave it to its row. A file that corrects any label speaks
anew for all its rows. So a copy changes nothing, and a correction wins whole under any name.

A row is known by its `key`, and its labels by the number `classes`. The tables here:

said      every staged row, with its `reading` and `how` that stands to its file's earlier ones
stated    those with a label, each label of a row once a batch
known     the stored labels that bear on them
previous  the `sequence` of each earlier batch of each `reading`'s file
"""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from newsbayes.text.class_names import class_key

_PAIR = ["key", "classes"]
_OF_ROW = ["reading", "key"]


@dataclass(frozen=True)
class NewLabels:
    records: pl.DataFrame
    """The `index` of each staged row that gets a record, its `is_repeat` and its `replaces`."""
    correcting: pl.Series
    """The readings that speak anew."""
    previous: pl.DataFrame
    """The earlier batches of each reading, unless they have arrived under another name."""
    stale: dict[int, int]
    """By batch, how many of its labels were corrected by another before it came."""


def classes_of(labels: pl.Series) -> pl.Series:
    """A number for each label or list of them, however they are spelled. It is never stored."""
    joined = labels.list.join("\0").replace("", None) if labels.dtype == pl.List else labels
    keys = {text: class_key(text) for text in joined.drop_nulls().unique()}
    return pl.select(classes=pl.when(joined.is_not_null()).then(joined.replace(keys).hash()))[:, 0]


def new_labels(
    said: pl.DataFrame, stored: Callable[..., pl.LazyFrame], previous: pl.DataFrame
) -> NewLabels:
    """Judges the staged rows of files against the records that `stored` looks up in labels/."""
    known = _known(said, stored, previous)
    stated = said.drop_nulls("classes").unique(["sequence", *_PAIR], keep="last").sort("index")
    previous = _unless_rotated(previous, known, said, stated)
    # A reading's last word on each row. A line with a label outweighs one without.
    last = said.sort(pl.col("classes").is_not_null(), "index").unique(_OF_ROW, keep="last")
    again = _said_before(last, known, previous)
    changed = again.filter(pl.col("classes").ne_missing(pl.col("was")))
    stated = _with_novelty(stated, known)
    correcting = _correcting(stated, changed)

    # A row that comes again without a label gets a record too, which may take its label back.
    records = pl.concat([stated, again.filter(pl.col("classes").is_null())], how="diagonal")
    records = _judged(records, known, changed, correcting)
    stale = records.filter("is_repeat", "is_outdated", pl.col("how").is_in(["new", "rewritten"]))
    stale = stale.join(last, on="index", how="semi")
    return NewLabels(
        records.select("index", "is_repeat", "replaces"),
        correcting,
        previous,
        dict(stale.group_by("sequence").len().rows()),
    )


def _known(
    said: pl.DataFrame, stored: Callable[..., pl.LazyFrame], previous: pl.DataFrame
) -> pl.DataFrame:
    """Oldest first: the labels of these rows, of files that are rewritten, and of reviews."""
    rewritten = previous.join(said.filter(how="rewritten"), on="reading", how="semi")
    reviews = pl.Series(["review"] * said["is_review"].any(), dtype=pl.String)
    old = stored(key=said["key"], sequence=rewritten["sequence"], kind=reviews)
    old = old.filter(pl.col("row_id").is_null())
    known = old.select("key", "labels", "sequence", "position", "kind", "is_repeat").collect(
        engine="streaming"
    )
    known = known.with_columns(classes_of(known["labels"])).sort("sequence", maintain_order=True)
    # A label that went with its row, which a record without a position says, is new again.
    went = pl.col("sequence").filter(pl.col("position").is_null(), pl.col("classes").is_null())
    return known.filter(pl.col("sequence") > went.max().over("key").fill_null(0))


def _unless_rotated(
    previous: pl.DataFrame, known: pl.DataFrame, said: pl.DataFrame, stated: pl.DataFrame
) -> pl.DataFrame:
    """Without the past of a rewritten file whose labels have all arrived under another name.

    That file was rotated, and what stands under its name now corrects nothing.
    """
    own = known.drop_nulls("classes").join(previous, on="sequence")
    own = own.join(said.filter(how="rewritten"), on="reading", how="semi")
    copies = _repeated_whole(own.select(*_PAIR, group="reading"), stated)
    rotated = copies.filter(pl.col("group") != pl.col("reading"))["group"]
    return previous.filter(~pl.col("reading").is_in(rotated.implode()))


def _said_before(last: pl.DataFrame, known: pl.DataFrame, previous: pl.DataFrame) -> pl.DataFrame:
    """The rows that their file has spoken of before, with what that `was`, which may be no label.

    An appended line is one more row and restates none, unless it is a person's answer.
    """
    own = known.join(previous, on="sequence", maintain_order="left").unique(_OF_ROW, keep="last")
    is_answer = pl.col("is_review") & pl.col("classes").is_not_null()
    again = last.join(own.select(*_OF_ROW, was="classes"), on=_OF_ROW)
    return again.filter(is_answer | (pl.col("how") != "appended"))


def _correcting(stated: pl.DataFrame, changed: pl.DataFrame) -> pl.Series:
    """The readings that change their own file's label, or give a labelled row only new ones.

    Appended lines and a file that is only read again are no word from its author on the rest.
    """
    contradicts = pl.col("is_new").all().over(_OF_ROW) & pl.col("had_label") & ~pl.col("is_review")
    both = (stated.filter(contradicts), changed)
    readings = pl.concat(rows.select("reading", "how") for rows in both)
    return readings.filter(~pl.col("how").is_in(["appended", "again"]))["reading"]


def _judged(
    records: pl.DataFrame, known: pl.DataFrame, changed: pl.DataFrame, correcting: pl.Series
) -> pl.DataFrame:
    """Adds `is_repeat`, `replaces`, and `is_outdated` where the row's latest label differs."""
    latest = known.filter(~pl.col("is_repeat")).unique("key", keep="last")
    records = records.join(latest.select("key", now="classes"), on="key", how="left")
    is_outdated = pl.col("classes").ne_missing(pl.col("now"))
    has_changed = pl.col("index").is_in(changed["index"].implode())
    speaks_anew = pl.col("reading").is_in(correcting.implode())
    # A review that also gives new answers is no copy: its author has gone back to an earlier one.
    goes_back = is_outdated & pl.col("is_review") & (pl.col("how") == "new")
    goes_back &= pl.col("is_new").any().over("reading")
    is_event = pl.col("is_new").fill_null(False) | has_changed | goes_back
    is_event |= speaks_anew & pl.col("classes").is_not_null()
    return records.with_columns(
        is_outdated=is_outdated,
        is_repeat=~is_event,
        # Without an id, the same text under another label may be another site's row.
        replaces=(has_changed & (pl.col("how") != "appended")) | (speaks_anew & pl.col("is_named")),
    )


def _with_novelty(stated: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Adds whether each label `is_new`, and whether its row `had_label` before this reading.

    A person may go back to an earlier answer, so one is new unless its whole batch comes again.
    """
    known = known.drop_nulls("classes").with_columns(reading=pl.lit(0, pl.Int64))
    both = pl.concat(rows.select("reading", *_PAIR) for rows in (known, stated))
    first = pl.col("reading").min()
    since = both.select(pair=first.over(_PAIR), row=first.over("key")).tail(stated.height)
    answers = stated.filter("is_review")
    earlier = pl.concat(
        rows.select(*_PAIR, group="sequence")
        for rows in (known.filter(~pl.col("is_repeat"), kind="review"), answers)
    )
    whole = _repeated_whole(earlier, answers).filter(pl.col("group") < pl.col("reading"))
    copied = answers.join(earlier.join(whole, on="group"), on=["reading", *_PAIR], how="semi")
    return stated.with_columns(
        is_new=pl.when("is_review")
        .then(~pl.col("index").is_in(copied["index"].implode()))
        .otherwise(since["pair"] == pl.col("reading")),
        had_label=since["row"] < pl.col("reading"),
    )


def _repeated_whole(groups: pl.DataFrame, stated: pl.DataFrame) -> pl.DataFrame:
    """Each `group` of labels, with each `reading` that gives all of them."""
    groups = groups.unique().with_columns(size=pl.len().over("group"))
    shared = groups.join(stated.select("reading", *_PAIR).unique(), on=_PAIR)
    counts = shared.group_by("group", "size", "reading").len()
    return counts.filter(pl.col("len") == pl.col("size")).select("group", "reading")
