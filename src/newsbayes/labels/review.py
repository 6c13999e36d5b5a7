"""Choosing the articles that a person should look at, and writing their workbook."""

from pathlib import Path

import numpy as np
import polars as pl

from newsbayes.errors import UserError
from newsbayes.features.labels import label_lists
from newsbayes.formats.writing import check_output_path
from newsbayes.i18n import _
from newsbayes.labels.audit import audit_population, draw_audit
from newsbayes.labels.catalogue import Catalogue, in_lots, open_catalogue, with_stories
from newsbayes.labels.classes import ClassList
from newsbayes.labels.draws import new_workbook, record_draw
from newsbayes.labels.stories import covering_labels, one_a_story
from newsbayes.results.score import ReviewResult
from newsbayes.settings import Settings
from newsbayes.text.class_names import children_of, parents_of, respell
from newsbayes.workspace.cache.lookup import united
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import predictions
from newsbayes.workspace.registry import open_card, open_model
from newsbayes.workspace.store import tables

_EXCERPT_CHARS = 1_000
_CANDIDATES = 10  # for each article that is offered
_IS_QUEUED = pl.col("is_queued")


def review_queue(workspace: Workspace, classes: ClassList) -> pl.DataFrame:
    """The predictions that need review and that nobody has labelled, least confident first.

    Of a story it holds one, with the number of its `reprints` that wait too.
    """
    queue, _size = _front(open_catalogue(workspace, classes))
    made = predictions(workspace, queue["article_id"]).unique("article_id", keep="last").collect()
    return queue.join(made, on="article_id", maintain_order="left")


def queue_size(catalogue: Catalogue) -> int:
    """How many stories wait for review."""
    stories = catalogue.scan(catalogue.shards(_IS_QUEUED)).select("story").collect().to_series()
    return len(united([stories.drop_nulls().to_numpy()]))


def _front(catalogue: Catalogue, limit: int | None = None) -> tuple[pl.DataFrame, int]:
    """The `article_id` and `reprints` of the queue's first stories, and how many it has in all."""
    schema = {"article_id": pl.String, "story": pl.UInt64, "confidence": pl.Float64}

    def first(parts: list[pl.DataFrame]) -> pl.DataFrame:
        ranked = pl.concat(parts).sort("confidence", "article_id")
        return ranked.unique("story", keep="first", maintain_order=True).slice(0, limit)

    parts, stories = [pl.DataFrame(schema=schema)], [np.empty(0, np.uint64)]
    for part in in_lots(catalogue.select(_IS_QUEUED, *schema)):
        stories.append(part["story"].to_numpy())
        if parts[0].height == limit:
            part = part.filter(pl.col("confidence") <= parts[0]["confidence"].max())
        parts = [first([*parts, part])] if limit else [*parts, part]
    front, every = first(parts), np.sort(np.concatenate(stories))
    ends = [every.searchsorted(front["story"].to_numpy(), side) for side in ("left", "right")]
    reprints = pl.Series(ends[1] - ends[0] - 1, dtype=pl.UInt32)
    size = len(every) - np.count_nonzero(every[1:] == every[:-1])
    return front.select("article_id", reprints=reprints), int(size)


def review(
    workspace: Workspace, settings: Settings, limit: int, output: Path | None = None
) -> ReviewResult:
    """Writes the least sure articles of the queue, with the live model's guesses."""
    path = _free_path(workspace, "review", output)
    classes = ClassList.of(workspace, settings)
    front, waiting = _front(with_stories(open_catalogue(workspace, classes)), limit)
    drawn = front.with_columns(chosen=pl.lit("unsure"))
    rows = _with_guesses(workspace, drawn).sort("confidence", "article_id")
    _write(workspace, classes, rows, path)
    return ReviewResult(exported=rows.height, waiting=waiting, output=str(path))


def review_to_learn(
    workspace: Workspace, settings: Settings, count: int, output: Path | None = None
) -> ReviewResult:
    """Writes the articles whose labels would teach most, and suggests keywords."""
    from newsbayes.labels.choose import choose_for_learning  # `status` does without the models

    path = _free_path(workspace, "learn", output)
    classes = ClassList.of(workspace, settings)
    drawn, words = choose_for_learning(workspace, settings, count)
    rows = _with_guesses(workspace, drawn.select("article_id", "chosen"))
    _write(workspace, classes, rows, path)
    by_class = words.group_by("class", maintain_order=True).agg("word").rows()
    today = classes.today(name for name, _words in by_class)
    offered = [(today[name], own) for name, own in by_class]
    return ReviewResult(
        exported=rows.height,
        waiting=open_catalogue(workspace, classes).count(pl.col("label").is_null()),
        output=str(path),
        words={name: own for name, own in offered if name and not classes.is_none(name)},
    )


def review_class(
    workspace: Workspace, settings: Settings, name: str, count: int, output: Path | None = None
) -> ReviewResult:
    """Writes articles that are labelled with this very class, or predicted in or under it.

    Each class that the live model gives them has its turn, so that a small child is not left out.
    """
    path = _free_path(workspace, "class", output)
    classes = ClassList.of(workspace, settings)
    choices = classes.choices(open_card(workspace).classes)
    children = children_of(choices)
    wanted = respell([name], [*choices, *children], classes.mapping)[name]
    if wanted not in choices and wanted not in children:
        message = _("There is no class {name}.\nName one of: {classes}.")
        raise UserError(message.format(name=name, classes=", ".join(choices[:30])))
    with_stories(open_catalogue(workspace, classes))
    labels = covering_labels(workspace, workspace.manifest(), classes)
    made = predictions(workspace).select("article_id", "predicted").collect()
    today = classes.today(made["predicted"].unique())
    under = [old for old, new in today.items() if new in (wanted, *children.get(wanted, ()))]
    guessed = made.filter(pl.col("predicted").is_in(under)).join(labels, "article_id", "anti")
    given = labels.filter(label_lists(labels).list.contains(wanted))
    ids = pl.concat(rows.select("article_id") for rows in (given, guessed)).sort("article_id")
    waiting = one_a_story(workspace, ids).select("article_id", "reprints", chosen=pl.lit("thin"))
    # Ids are hashes, so the first are a random sample.
    rows = _with_guesses(workspace, waiting.head(_CANDIDATES * count))
    parent = parents_of([*choices, wanted])[wanted]
    turn = pl.int_range(pl.len()).over(pl.when(pl.col("parent") == parent).then("predicted"))
    rows = rows.sort(turn, maintain_order=True).head(count).sort("predicted", "article_id")
    _write(workspace, classes, rows, path)
    return ReviewResult(exported=rows.height, waiting=waiting.height, output=str(path))


def audit(
    workspace: Workspace, settings: Settings, count: int, output: Path | None = None
) -> ReviewResult:
    """Writes a random sample of the recent predictions, each as it was made."""
    path = _free_path(workspace, "audit", output)
    classes = ClassList.of(workspace, settings)
    population = audit_population(workspace, classes)
    if population.is_empty():
        raise UserError(_("There is no prediction to audit yet. Run `newsbayes score` first."))
    rows = _with_text(workspace, draw_audit(population, count))
    _write(workspace, classes, rows, path)
    return ReviewResult(exported=rows.height, waiting=population.height, output=str(path))


def _free_path(workspace: Workspace, kind: str, output: Path | None) -> Path:
    open_card(workspace)  # before a folder is made where there is no workspace
    path = output.expanduser().resolve() if output else new_workbook(workspace, kind)
    if path.exists():
        raise UserError(
            _("{file} exists, and may hold corrections. Choose another --output.").format(file=path)
        )
    check_output_path(path)
    return path


def _with_text(workspace: Workspace, drawn: pl.DataFrame) -> pl.DataFrame:
    texts = (
        tables.articles(workspace, workspace.manifest(), article_id=drawn["article_id"])
        .select("article_id", "title", "body", "url")
        .collect(engine="streaming")
    )
    return drawn.join(texts, on="article_id", maintain_order="left")


def _with_guesses(workspace: Workspace, drawn: pl.DataFrame) -> pl.DataFrame:
    """The articles with their text, and what the model that is live now makes of it.

    A stored prediction may come from a model that has since been replaced or rolled back.
    """
    from newsbayes.text.tokens import segment

    model, rows = open_model(workspace), _with_text(workspace, drawn)
    tokens = segment(rows.select(tables.ARTICLE_TEXT).to_series().to_list(), model.card.text)
    return rows.hstack(model.table(model.classify(tokens.with_columns(rows["article_id"]))))


def _write(workspace: Workspace, classes: ClassList, rows: pl.DataFrame, path: Path) -> None:
    from newsbayes.formats.review_sheet import write_review

    others = pl.col("classes").list.slice(1).list.join(",").replace("", None)
    has_several = open_card(workspace).several or (rows["classes"].list.len() > 1).any()
    shown = rows.select(
        "predicted",
        *([others.alias("also_predicted")] if has_several else ()),
        pl.col("confidence").round(2),
        "runner_up",
        pl.col("title").replace("", None),
        pl.col("body").str.head(_EXCERPT_CHARS),
        "url",
        pl.col("^reprints$"),
        "article_id",
        "model_version",
    )
    write_review(shown, classes.choices(open_card(workspace).classes), path)
    record_draw(workspace, rows, path)
