"""The labels that are not on the list, such as a site's channels, and a proposal for each."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import polars as pl

from newsbayes.errors import UserError
from newsbayes.fingerprint import fingerprint
from newsbayes.labels.catalogue import open_catalogue
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import standing_events
from newsbayes.models.intervals import Estimate
from newsbayes.results.classes import UnknownLabel
from newsbayes.settings.sources import Source
from newsbayes.text.class_names import class_names, spelled_like
from newsbayes.workspace.cache.files import DamagedCache, read_table, write_table
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.registry import live_version, open_model
from newsbayes.workspace.store import tables

_SAMPLE = 100  # articles of each label
_MOST_LABELS = 200  # more are a column of something else; the largest come first
_CLEAR = 2 / 3  # of a label's articles. Its rows will be filed unreviewed, so a majority is too few
_SURE, _MOST_STRAYS = 0.7, 0.04  # a confidence, and the share that may surely be of other classes
_TALLIES = pl.Schema(
    {"sample": pl.String, "predicted": pl.String, "is_sure": pl.Boolean, "count": pl.UInt32}
)


@dataclass
class _Tally:
    """A label's articles by class, and those of them that the model is sure of."""

    filed: Counter[str] = field(default_factory=Counter)
    sure: Counter[str] = field(default_factory=Counter)


def unknown_labels(
    workspace: Workspace, classes: ClassList, source: Source | None = None
) -> list[UnknownLabel]:
    """Those of all rows, or of one source's. The label with most articles is first."""
    if not classes.listed:
        return []
    catalogue = open_catalogue(workspace, classes)
    among = catalogue.ids(pl.col("has_unknown"))
    events = classes.classify_each(standing_events(workspace, catalogue.manifest, among))
    events = events.drop_nulls("unknown")
    if source:
        files = [file for file in events["file"].unique() if source.holds(file)]
        events = events.filter(pl.col("file").is_in(files), pl.col("kind") != "review")
        events = events.with_columns(unknown="label")
    if events.is_empty():
        return []
    names = class_names(dict(events["unknown"].value_counts().iter_rows()), {})
    labels = (
        events.group_by(label=pl.col("unknown").replace_strict(names))
        .agg(
            articles=pl.col("article_id").n_unique(),
            ids=pl.col("article_id").unique().sort().head(_SAMPLE),
        )
        .sort("articles", "label", descending=[True, False])
        .head(_MOST_LABELS)
    )
    tallies = [_Tally()] * labels.height
    with suppress(UserError):  # no model yet, or a damaged one
        tallies = _tallies(workspace, classes, labels["ids"].to_list())
    pairs = zip(labels.select("label", "articles").rows(), tallies, strict=True)
    return [_proposal(label, articles, tally, classes) for (label, articles), tally in pairs]


def _proposal(label: str, articles: int, tally: _Tally, classes: ClassList) -> UnknownLabel:
    """A class where the articles clearly fall in it, or mostly do and the label is named for it."""
    if not tally.filed:
        return UnknownLabel(label=label, articles=articles)
    mostly, count = min(tally.filed.items(), key=lambda entry: (-entry[1], entry[0]))
    share = Estimate.of_share(count, tally.filed.total())
    # A front page mostly fits no class where the classes are few, yet it holds their articles too.
    strays = (tally.sure.total() - tally.sure[mostly]) / tally.filed.total()
    is_clear = share.value >= _CLEAR and share.low > 0.5
    is_named = share.value >= 0.5 and spelled_like(label, classes.names, mostly) == mostly
    return UnknownLabel(
        label=label,
        articles=articles,
        mostly=mostly,
        share=share.value,
        proposal=mostly if (is_clear or is_named) and strays <= _MOST_STRAYS else "",
    )


def _tallies(workspace: Workspace, classes: ClassList, samples: list[list[str]]) -> list[_Tally]:
    """How the live model files each sample. Every list of problems asks, so it is cached."""
    version, file = live_version(workspace), workspace.cache / "unknown-labels.parquet"
    keys = [fingerprint(version, ids) for ids in samples]
    known = _TALLIES.to_frame()
    with suppress(DamagedCache):
        known = read_table(file, _TALLIES.names()).filter(pl.col("sample").is_in(keys))
    cached = set(known["sample"])
    if missing := {key: ids for key, ids in zip(keys, samples, strict=True) if key not in cached}:
        wanted = pl.DataFrame({"sample": list(missing), "article_id": list(missing.values())})
        wanted = wanted.explode("article_id")
        filed = wanted.join(_filed(workspace, version, wanted["article_id"]), on="article_id")
        known = pl.concat([known, filed.group_by("sample", "predicted", "is_sure").len("count")])
        with suppress(OSError):  # whoever asks may only read
            write_table(known, file)
    today = classes.today(known["predicted"].drop_nulls().unique())
    tallies = {key: _Tally() for key in keys}
    for key, predicted, is_sure, count in known.iter_rows():
        name = today.get(predicted) or classes.none
        tallies[key].filed[name] += count
        tallies[key].sure[name] += count * is_sure
    return [tallies[key] for key in keys]


def _filed(workspace: Workspace, version: str, ids: pl.Series) -> pl.DataFrame:
    """Each `article_id`, its class `predicted` (null where it fits none), and if that `is_sure`."""
    from newsbayes.models.crawl.groups import fits_no_class
    from newsbayes.text.tokens import segment

    model = open_model(workspace, version)
    rows = (
        tables.articles(workspace, workspace.manifest(), article_id=ids)
        .select("article_id", tables.ARTICLE_TEXT)
        .collect(engine="streaming")
    )
    tokens = segment(rows["text"].to_list(), model.card.text).with_columns(rows["article_id"])
    made = model.table(model.classify(tokens))
    fits = pl.Series(~fits_no_class(model, tokens))
    return rows.select(
        "article_id",
        predicted=pl.when(fits).then(made["predicted"]),
        is_sure=fits & (made["confidence"] >= _SURE),
    )
