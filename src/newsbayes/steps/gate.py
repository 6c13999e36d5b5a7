"""Decide whether a candidate may replace the live model, and which files to suspect if not."""

import math
from pathlib import PurePath

import numpy as np
import polars as pl

from newsbayes.evaluation.falls import Change, changes
from newsbayes.models.intervals import wilson
from newsbayes.models.model import Model
from newsbayes.results.train import GateResult, Suspect
from newsbayes.settings.training import GateOptions
from newsbayes.steps.estimate import Candidate
from newsbayes.store import tables
from newsbayes.store.registry import open_model, read_registry
from newsbayes.store.versions import OUT_OF_FOLD, TRAINING
from newsbayes.text.class_names import respell
from newsbayes.text.tokens import segment

_SUSPECTS = 5
_FEWEST_TO_JUDGE = 50  # labels of one file
_MOST_TAKEN = 0.2  # the share of the articles it knew that new classes may take from a model


def run_gate(candidate: Candidate, live: Model, options: GateOptions) -> GateResult:
    rows = _side_by_side(candidate, live)
    plan = candidate.plan
    old = {*live.classes, *respell(live.classes, plan.classes, plan.label_map).values()}
    new_classes = tuple(name for name in plan.classes if name not in old)
    if not rows.height:
        return GateResult(live_version=live.version, articles=0, new_classes=new_classes)
    overall = _changes(rows)
    falls = _falls(overall, options, "")
    # A large, consistently wrong file would outvote the rest: the candidate fits it, and gains.
    if (settled := rows.filter(~pl.col("is_new"))).height:
        falls = falls or _falls(_changes(settled), options, " on the articles that it knew")
    right = pl.col("live") == pl.col("label")
    accuracy = (settled if settled.height else rows).select(right.mean()).item()
    # A review holds the articles that the model finds hard, so disagreeing with it proves nothing.
    sources = _sources(candidate, rows.filter("is_new", pl.col("kind") != "review"), accuracy)
    reasons = (*falls, *_unrelated(sources, accuracy))
    if takeover := _takeover(settled, new_classes):
        theirs = candidate.judged.table.filter(pl.col("label").is_in(new_classes))
        theirs = theirs.with_columns(live=pl.lit(""), candidate="label")
        sources = pl.concat([_sources(candidate, theirs, accuracy), sources])
    return GateResult(
        live_version=live.version,
        articles=rows.height,
        live_macro_f1=overall[0].before,
        candidate_macro_f1=overall[0].after,
        live_error_rate=1 - accuracy,
        new_classes=new_classes,
        reasons=(*takeover, *reasons),
        suspects=tuple(Suspect(**row) for row in sources.head(_SUSPECTS).iter_rows(named=True)),
    )


def _side_by_side(candidate: Candidate, live: Model) -> pl.DataFrame:
    """The sample's rows that both can be judged on, with their `live` and `candidate` classes."""
    plan, judged = candidate.plan, candidate.judged
    folder = plan.workspace.models / live.version
    # Through today's label mapping, so that merging two classes does not count against either.
    today = respell(live.classes, plan.classes, plan.label_map)
    today |= {name: name for name in live.classes if name in plan.classes}
    known = [name for name in plan.classes if name in today.values()]
    as_today = {name: new or "" for name, new in today.items()}
    trained = tables.read(folder / TRAINING, ["article_id", "label"]).select(
        "article_id", trained_as=pl.col("label").replace(as_today)
    )
    stored = tables.read(folder / OUT_OF_FOLD).select("article_id", "fold", live="predicted")
    seen_groups = candidate.index.join(trained, on="article_id", how="semi")["group"].implode()

    # A new class takes articles from the old ones, rightly. So both choose among the old ones.
    among_known = judged.decisions.probabilities + np.isin(plan.classes, known)
    names = pl.Series(plan.classes)
    rows = (
        judged.table.with_columns(
            candidate=names[among_known.argmax(axis=1)], among_all=names[judged.predicted]
        )
        .filter(pl.col("label").is_in(known))
        .join(trained, on="article_id", how="left", maintain_order="left")
        .join(stored, on=["article_id", "fold"], how="left", maintain_order="left")
        .with_columns(is_new=pl.col("trained_as").ne_missing(pl.col("label")))
    )
    # An article that moved to another fold, or is a copy of one the live model saw, is left out.
    unseen = rows.filter(~pl.col("group").is_in(seen_groups))
    tokens = unseen
    if live.card.text.token_fingerprint() != plan.text.token_fingerprint():
        tokens = segment(unseen["text"].to_list(), live.card.text)
    best = live.classify(tokens).probabilities.argmax(axis=1)
    rows = pl.concat(
        [rows.drop_nulls("live"), unseen.with_columns(live=pl.Series(live.classes)[best])]
    )
    return rows.with_columns(pl.col("live").replace(as_today)).drop("text", "lengths", "tags")


def _changes(rows: pl.DataFrame) -> list[Change]:
    columns = [rows[name] for name in ("label", "live", "candidate")]
    classes = pl.concat(columns).unique().sort().to_list()
    true, before, after = (c.cast(pl.Enum(classes)).to_physical().to_numpy() for c in columns)
    return changes(true, before, after, classes)


def _falls(found: list[Change], options: GateOptions, where: str) -> list[str]:
    allowed = [options.macro_f1_drop, *[options.recall_drop] * (len(found) - 1)]
    return [
        f"{change.measure} falls from the live model's {change.before:.3f} "
        f"to {change.after:.3f}{where}."
        for change, limit in zip(found, allowed, strict=True)
        if change.is_fall(limit)
    ]


def _takeover(settled: pl.DataFrame, new_classes: tuple[str, ...]) -> list[str]:
    """A label such as 未分类, or a site's name, is no topic: it draws from every class."""
    taken = settled["among_all"].is_in(new_classes).to_numpy()
    if wilson(taken.sum(), len(taken))[0] <= _MOST_TAKEN:
        return []
    return [
        f"{taken.mean():.0%} of the articles that the live model knew would go to a new class "
        f"({', '.join(new_classes[:_SUSPECTS])})."
    ]


def _sources(candidate: Candidate, new: pl.DataFrame, accuracy: float) -> pl.DataFrame:
    """The files behind the new labels, by how many more disagree than the live model's errors."""
    ledger = tables.ledger(candidate.plan.workspace, candidate.plan.manifest)
    is_only_version = pl.col("file_id").n_unique().over("file") == 1
    files = ledger.select("sequence", "rows_read", is_only_version=is_only_version).collect()
    folders = {file: str(PurePath(file).parent) for file in new["file"].unique()}
    # A folder a class is thousands of files. Only a folder that is all new can stand for them.
    index = candidate.index.filter(
        pl.col("sequence") < new["sequence"].min() if new.height else False
    )
    old_folders = {str(PurePath(file).parent) for file in index["file"].unique()}
    folders = {file: folder for file, folder in folders.items() if folder not in old_folders}
    is_one_article = pl.col("rows_read") == 1
    source = pl.when(is_one_article).then(pl.col("file").replace(folders)).otherwise("file")
    by_name = is_one_article | pl.col("is_only_version")
    return (
        new.join(files, on="sequence")
        .with_columns(file=source, withdraw_as=pl.when(by_name).then(source).otherwise("file_id"))
        .group_by("file", "withdraw_as")
        .agg(
            articles=pl.len(),
            disagreement=(pl.col("live") != pl.col("label")).mean(),
            learned=(pl.col("candidate") == pl.col("label")).mean(),
        )
        .with_columns(excess=(pl.col("disagreement") - (1 - accuracy)) * pl.col("articles"))
        .filter(pl.col("disagreement") > 0)
        .sort("excess", "file", descending=[True, False])
    )


def _unrelated(sources: pl.DataFrame, accuracy: float) -> list[str]:
    """Naive Bayes shrugs off random labels, so the scores may hold while confidence is ruined."""
    reasons = []
    for row in sources.filter(pl.col("articles") >= _FEWEST_TO_JUDGE).iter_rows(named=True):
        agreement = max(1 - row["disagreement"], row["learned"])
        noise = math.sqrt(0.25 / row["articles"])
        if agreement + 2 * noise < accuracy * 2 / 3:
            reasons.append(
                f"The new labels of {row['file']} hardly follow from the text: neither model gets "
                f"over {agreement:.0%} of them, against {accuracy:.0%} elsewhere."
            )
    return reasons[:_SUSPECTS]


def gate(candidate: Candidate, options: GateOptions) -> GateResult | None:
    workspace = candidate.plan.workspace
    if not read_registry(workspace).live:
        return None
    return run_gate(candidate, open_model(workspace), options)
