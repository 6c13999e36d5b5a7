"""Which files' labels a harm is traced to.

These functions take the rows that two models were compared on: `label`, the earlier model's class
as `before`, the candidate's as `after`, whether the label `is_new` to the earlier model, its
`kind`, and for a new label its `source`, `withdraw_as` and the `sequence` of its reading.
"""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from newsbayes.models.metrics import Values

_FEWEST_TO_JUDGE = 50  # labels of one file
_FEWEST_REVIEWED = 10
_EVIDENCE = 8.0  # a log likelihood ratio; every run of latest files is tried, so it must be high
# Of the articles that read like a class: the shares under other labels that noise does not explain.
_UNDER_ONE_LABEL, _UNDER_ANY_LABEL = 0.12, 0.25

# A review holds the articles that the model finds hard, so disagreeing with it proves nothing.
_FROM_SOURCES = pl.col("is_new") & (pl.col("kind") != "review")


@dataclass(frozen=True)
class Dispute:
    """New articles that read like the class `name`, but carry other labels, mostly `other`."""

    name: str
    other: str
    share: float
    withdraw_as: tuple[str, ...]


def by_source(rows: pl.DataFrame, accuracy: float) -> pl.DataFrame:
    """A row a source, led by those with the most disagreements beyond the usual errors."""
    return (
        rows.group_by("source", "withdraw_as")
        .agg(
            articles=pl.len(),
            disagreement=(pl.col("before") != pl.col("label")).mean(),
            learned=(pl.col("after") == pl.col("label")).mean(),
            is_review=(pl.col("kind") == "review").all(),
        )
        .with_columns(excess=(pl.col("disagreement") - (1 - accuracy)) * pl.col("articles"))
        .sort("is_review", "excess", "source", descending=[False, True, False])
    )


def unrelated(sources: pl.DataFrame, accuracy: float) -> pl.DataFrame:
    """The sources whose labels neither model can follow, with the better one's `agreement`.

    Naive Bayes shrugs off random labels, so the scores may hold while confidence is ruined.
    """
    noise = (0.25 / pl.col("articles")).sqrt()
    return sources.with_columns(
        agreement=pl.max_horizontal(1 - pl.col("disagreement"), "learned")
    ).filter(
        ~pl.col("is_review"),
        pl.col("articles") >= _FEWEST_TO_JUDGE,
        pl.col("agreement") + 2 * noise < accuracy * 2 / 3,
    )


def likeliest(sources: pl.DataFrame, accuracy: float) -> pl.DataFrame:
    """The one source that disagrees most, if that is beyond chance; else the new reviews."""
    noise = (max(accuracy * (1 - accuracy), 0.05) * pl.col("articles")).sqrt()
    first = sources.filter(~pl.col("is_review"), pl.col("excess") > 3 * noise).head(1)
    return first if first.height else _outlying(sources.filter("is_review"))


def _outlying(reviews: pl.DataFrame) -> pl.DataFrame:
    """The reviews of whoever disagrees clearly more than the other people do; else all that do."""
    articles, against = pl.col("articles"), pl.col("articles") * pl.col("disagreement")
    own, own_against = articles.sum().over("source"), against.sum().over("source")
    rest, rest_against = articles.sum() - own, against.sum() - own_against
    lead = own_against / own - rest_against / rest
    is_excess = pl.col("excess") > 0
    outliers = reviews.filter(is_excess, rest > 0, lead > 2 * (0.25 / own + 0.25 / rest).sqrt())
    return outliers if outliers.height else reviews.filter(is_excess)


def dispute(rows: pl.DataFrame, name: str) -> Dispute | None:
    """Whether the latest sources give other labels to the articles that read like this class.

    The earlier model's own errors say how many to expect under each other label. So a class that
    only became rare, or a file that holds one class, raises no dispute.
    """
    is_other = pl.col("label") != name
    given = rows.filter(_FROM_SOURCES, is_other, before=name)["label"]
    if given.is_empty():
        return None
    # A trickle into one class is lost among the usual errors of all, so that one is tried alone.
    is_main = pl.col("label") == pl.lit(given.mode().min())
    return _dispute(rows, name, is_other) or _dispute(rows, name, is_main)


def _dispute(rows: pl.DataFrame, name: str, is_other: pl.Expr) -> Dispute | None:
    reads_so = pl.col("before") == name
    known = rows.filter(~pl.col("is_new"), is_other)
    if known.is_empty():
        return None
    errors = known.select(reads_so.sum()).item()
    slack = (2 * math.sqrt(errors) + 2) / known.height  # the rates are estimates: take them high
    usual = known.group_by("label").agg(expected=reads_so.mean() + slack)
    new = (
        rows.filter(_FROM_SOURCES)
        .join(usual, on="label", how="left")
        .with_columns(
            expected=pl.when(is_other).then(pl.col("expected").fill_null(slack)).otherwise(0.0),
            found=reads_so & is_other,
        )
    )
    sources = (
        new.group_by("withdraw_as")
        .agg(pl.col("found", "expected").sum(), pl.col("sequence").max())
        .sort("sequence", "withdraw_as", descending=True)
    )
    found, expected = (sources[n].cast(pl.Float64).to_numpy() for n in ("found", "expected"))
    evidence = _log_likelihood_ratio(found.cumsum(), expected.cumsum())
    if not len(evidence) or evidence.max() < _EVIDENCE:
        return None
    latest = np.arange(len(found)) <= evidence.argmax()
    is_suspect = latest
    for _round in range(3):  # each source is either as usual, or as bad as the suspects together
        ratio = found[is_suspect].sum() / expected[is_suspect].sum()
        is_suspect = latest & (found * math.log(ratio) > (ratio - 1) * expected)

    since = new.join(sources.filter(latest), on="withdraw_as", how="semi")
    excess = since.group_by("label").agg(excess=pl.col("found").sum() - pl.col("expected").sum())
    other, most = excess.sort("excess", "label").row(-1)
    like_it = since.select(reads_so.sum()).item()
    if max(most / _UNDER_ONE_LABEL, float(excess["excess"].sum()) / _UNDER_ANY_LABEL) < like_it:
        return None
    named = sources.filter(is_suspect)["withdraw_as"].reverse()
    theirs = new.filter(reads_so, pl.col("withdraw_as").is_in(named.implode()))
    return Dispute(name, other, theirs.select(pl.col("found").mean()).item(), tuple(named))


def disputing_reviews(rows: pl.DataFrame, name: str) -> Dispute | None:
    """The new reviews that gave one other class to most of what reads like this one.

    A review of hard articles corrects many, so this only explains a fall and never proves one.
    """
    theirs = rows.filter("is_new", kind="review", before=name)
    pairs = theirs.group_by("withdraw_as", "label").len().sort("len", "withdraw_as", "label")
    share = pl.col("len") / pl.col("len").sum().over("withdraw_as")
    found = pairs.with_columns(share=share).filter(
        pl.col("label") != name, pl.col("share") > 0.5, pl.col("len") >= _FEWEST_REVIEWED
    )
    if found.is_empty():
        return None
    return Dispute(name, found["label"][-1], found["share"][-1], tuple(found["withdraw_as"]))


def _log_likelihood_ratio(found: Values, expected: Values) -> Values:
    """Of Poisson counts at their own rate, against the expected one. It is 0 for a shortfall."""
    expected = np.maximum(expected, 1e-9)
    found = np.maximum(found, expected)
    return np.asarray(found * np.log(found / expected) - (found - expected))
