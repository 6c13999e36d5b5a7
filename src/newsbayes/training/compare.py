"""A candidate beside an earlier model, on articles that neither had seen."""

from collections.abc import Mapping
from pathlib import PurePath

import numpy as np
import polars as pl

from newsbayes.evaluation.gate import Comparison
from newsbayes.features.labels import label_lists
from newsbayes.models.filing.several import likely_classes
from newsbayes.models.model import Model
from newsbayes.text.class_names import parents_of, respell
from newsbayes.text.tokens import segment
from newsbayes.training.estimate import Candidate
from newsbayes.training.plan import Plan
from newsbayes.workspace.cache.segment import with_tokens
from newsbayes.workspace.registry import open_model
from newsbayes.workspace.store import tables
from newsbayes.workspace.versions import read_out_of_fold, read_training

_POOL_SAMPLE = 2000
_NO_LIST = pl.lit(None, pl.List(pl.String))


def compare(candidate: Candidate, version: str) -> Comparison:
    plan = candidate.plan
    model = open_model(plan.workspace, version)
    had = read_training(plan.workspace, version)
    labels = plan.labels.select(
        "article_id", "label", "file_id", "kind", now=label_lists(plan.labels)
    )
    trained = had.select(
        "article_id", was="label", all_was=label_lists(had), was_file_id="file_id"
    ).join(labels, "article_id", "left")
    # An article has kept its class if that is still among its labels, or the parent of one.
    parents = parents_of(sorted({*model.classes, *candidate.model.classes}))
    tops = pl.col("now").list.eval(pl.element().replace(parents))
    is_kept = pl.col("now").list.contains(pl.col("was")) | tops.list.contains(pl.col("was"))
    trained = trained.with_columns(label=pl.when(is_kept).then("was").otherwise("label"))
    today = _todays_names(candidate, model, trained)
    trained = trained.with_columns(
        pl.col("was").replace(today), pl.col("all_was").list.eval(pl.element().replace(today))
    ).filter(pl.col("was") != "")
    rows = _side_by_side(candidate, model, today, trained)
    new_classes = tuple(name for name in candidate.model.classes if name not in today.values())
    theirs = plan.labels.filter(pl.col("label").is_in(new_classes))
    sizes = plan.labels.group_by(name="label").agg(now=pl.len())
    classes = trained.group_by(name="was").agg(had=pl.len()).join(sizes, "name", "left")
    return Comparison(
        version=version,
        rows=pl.concat(
            [rows.filter(~pl.col("is_new")), _with_sources(plan, rows.filter("is_new"))],
            how="diagonal",
        ),
        classes=classes.fill_null(0).sort("name"),
        lost=_lost(plan, trained),
        new_classes=new_classes,
        new_class_rows=_with_sources(plan, theirs),
        possible=min(trained.height, candidate.judged.table.height or trained.height),
        is_stale=trained["was_file_id"].is_in(plan.manifest.withdrawn).any(),
    )


def agreement(candidate: Candidate, version: str) -> float | None:
    """The share of the unlabelled pool on which the two agree, where both know the classes.

    It is None without a pool, and when the settings list other classes or keywords than before.
    """
    plan, model = candidate.plan, open_model(candidate.plan.workspace, version)
    if plan.pool.is_empty() or _keywords(model) != _keywords(candidate.model):
        return None
    tokens = with_tokens(plan.token_cache, plan.pool.sort("article_id").head(_POOL_SAMPLE))
    before, after = (_classes(each, tokens, plan)["before"] for each in (model, candidate.model))
    is_shared = before.is_in(candidate.model.classes) & after.is_in(model.classes)
    return int(((before == after) & is_shared).sum()) / max(int(is_shared.sum()), 1)


def _keywords(model: Model) -> dict[str, tuple[str, ...]]:
    return {each.label: each.keywords for each in model.card.drawn if each.keywords}


def _todays_names(candidate: Candidate, model: Model, trained: pl.DataFrame) -> dict[str, str]:
    """Each of the model's classes under today's [labels], or "" where that drops it."""
    classes = candidate.model.classes
    today = respell(model.classes, classes, candidate.plan.label_map)
    today |= {name: name for name in model.classes if name in classes}
    # Where the same reading still gives the label, only the settings can have changed it. This
    # also follows a mapping that was altered or taken away.
    same = trained.filter(pl.col("was_file_id") == pl.col("file_id"))
    renamed = same.group_by("was").agg(pl.col("label").unique())
    today |= {name: labels[0] for name, labels in renamed.iter_rows() if len(labels) == 1}
    return {name: new or "" for name, new in today.items()}


def _side_by_side(
    candidate: Candidate, model: Model, today: dict[str, str], trained: pl.DataFrame
) -> pl.DataFrame:
    """The sample's labels that both can be judged on, with their classes `before` and `after`.

    An article has a row for each of its labels. A new child of a known class counts as that class.
    """
    plan, judged, classes = candidate.plan, candidate.judged, candidate.model.classes
    known = [name for name in classes if name in today.values()]
    stored = read_out_of_fold(plan.workspace, model.version)
    if model.encoder_fault:  # so its counts are what there is to improve on
        stored = stored.with_columns(pl.col("^.*_alone$").name.replace("_alone", ""))
    stored = stored.select("article_id", "fold", before="likeliest", all_before=_likely(stored))
    seen_groups = candidate.index.join(trained, on="article_id", how="semi")["group"].implode()

    parents = parents_of([*classes, *today.values()])
    coarse = {c: parents[c] for c in classes if c not in known and parents[c] in today.values()}
    known += sorted(set(coarse.values()) - set(known))
    names = pl.Series(list(dict.fromkeys([*classes, *known])))
    probabilities = np.pad(judged.decisions.probabilities, [(0, 0), (0, len(names) - len(classes))])
    for child, parent in coarse.items():
        probabilities[:, names.index_of(parent)] += probabilities[:, classes.index(child)]
        probabilities[:, classes.index(child)] = 0
    # A new class takes articles from the old ones, rightly. So both choose among the old ones.
    among_known = probabilities + 2 * names.is_in(known).to_numpy()
    rows = (
        judged.table.with_columns(
            labels=label_lists(judged.table).list.eval(pl.element().replace(coarse)),
            after=names[among_known.argmax(axis=1)],
            among_all=names[probabilities.argmax(axis=1)],
            all_after=likely_classes(names, probabilities) if judged.card.several else _NO_LIST,
        )
        .filter(pl.col("labels").list.eval(pl.element().is_in(known)).list.any())
        .join(trained.select("article_id", "all_was"), "article_id", "left", maintain_order="left")
        .join(stored, on=["article_id", "fold"], how="left", maintain_order="left")
    )
    # An article that moved to another fold, or is a copy of one that the model saw, is left out.
    unseen = rows.filter(~pl.col("group").is_in(seen_groups), pl.col("before").is_null())
    rows = pl.concat(
        [rows.drop_nulls("before"), unseen.with_columns(_classes(model, unseen, plan))]
    )
    rows = rows.drop("text", "lengths", "tags").with_columns(
        pl.col("before").replace(today),
        pl.col("all_before").list.eval(pl.element().replace(today)),
        label=pl.col("labels").list.unique(maintain_order=True),
    )
    rows = rows.explode("label").filter(pl.col("label").is_in(known))
    was = pl.col("all_was").list.eval(pl.element().replace(coarse))
    return rows.select(
        "label",
        *(_credited(name, f"all_{name}", parents) for name in ("before", "after")),
        _credited("among_all", "all_after", parents),
        ~was.list.contains(pl.col("label")).fill_null(False).alias("is_new"),
        *("article_id", "kind", "file", "file_id", "sequence"),
    )


def _credited(main: str, given: str, parents: Mapping[str, str]) -> pl.Expr:
    """The row's label where a model gave that class or a child of it, and else its main class."""
    label = pl.col("label")
    is_found = (pl.col(main).replace(parents) == label) | pl.col(given).list.contains(label)
    return pl.when(is_found).then(label).otherwise(main).alias(main)


def _likely(out_of_fold: pl.DataFrame) -> pl.Expr:
    return pl.col("likely") if "likely" in out_of_fold else _NO_LIST


def _classes(model: Model, tokens: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """`before`, each article's likeliest class by the labels alone, and `all_before`.

    The tokens are the plan's.
    """
    if model.card.text.token_fingerprint() != plan.text.token_fingerprint():
        tokens = segment(tokens["text"].to_list(), model.card.text)
    probabilities, names = model.by_labels(tokens)[0], pl.Series(model.classes)
    found = pl.DataFrame({"before": names.gather(probabilities.argmax(axis=1))})
    several = likely_classes(names, probabilities) if model.card.several else _NO_LIST
    return found.with_columns(all_before=several)


def _lost(plan: Plan, trained: pl.DataFrame) -> pl.DataFrame:
    """The articles that left a class which kept under half, where a file or a withdrawal did it.

    What the settings, an erasure or an authoritative file takes away was asked for.
    """
    has_left = pl.col("was").ne_missing(pl.col("label"))
    left = trained.filter(has_left & (has_left.mean().over("was") > 0.5))
    left = left.filter(pl.col("kind").ne_missing("authoritative"))
    left = left.select("article_id", "was_file_id", name="was")
    if left.is_empty():
        return left.with_columns(source=pl.lit(None), withdraw_as=pl.lit(None))
    withdrawn = plan.manifest.withdrawn
    latest = (
        tables.labels(plan.workspace, plan.manifest)
        .filter(~pl.col("file_id").is_in(withdrawn))
        .join(left.lazy(), on="article_id")
        .sort("sequence")
        .unique("article_id", keep="last")
        .filter(pl.col("file_id") != pl.col("was_file_id"))
        .collect()
    )
    is_withdrawn = pl.col("was_file_id").is_in(withdrawn)
    by_files = _with_sources(plan, latest.filter(~is_withdrawn))
    return pl.concat([by_files, left.filter(is_withdrawn)], how="diagonal").sort("sequence")


def _with_sources(plan: Plan, new: pl.DataFrame) -> pl.DataFrame:
    """Adds the `source` of each label, and the name that withdraws it and nothing older."""
    ledger = tables.ledger(plan.workspace, plan.manifest)
    is_only_version = pl.col("file_id").n_unique().over("file") == 1
    files = ledger.select("sequence", "file", "rows_read", is_only=is_only_version).collect()
    # An editor's answers are in no batch.
    new = new.join(files.drop("file"), on="sequence", how="left").with_columns(
        pl.col("is_only").fill_null(False) & ~pl.col("file").str.starts_with(tables.EDITOR)
    )
    # A folder a class is thousands of files. Only a folder that is all new can stand for them.
    is_one_article = (pl.col("rows_read") == 1) & pl.col("is_only")
    folders = {file: str(PurePath(file).parent) for file in new.filter(is_one_article)["file"]}
    if folders:
        older = files.filter(pl.col("sequence") < new["sequence"].min())["file"].unique()
        old_folders = {str(folder) for file in older for folder in PurePath(file).parents}
        folders = {file: folder for file, folder in folders.items() if folder not in old_folders}
    source = pl.when(is_one_article).then(pl.col("file").replace(folders)).otherwise("file")
    return new.with_columns(
        source=source, withdraw_as=pl.when("is_only").then(source).otherwise("file_id")
    ).drop("rows_read", "is_only")
