"""Erasing articles from everything that newsbayes wrote."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, starmap
from pathlib import Path

import polars as pl

from newsbayes import atomic
from newsbayes.errors import UserError
from newsbayes.formats.review_sheet import remove_rows
from newsbayes.i18n import _
from newsbayes.operations.conclude import refresh_overview
from newsbayes.operations.erasing import erasure, traces
from newsbayes.operations.erasing.erasure import Selection
from newsbayes.operations.erasing.quotations import Quotations, telling_texts
from newsbayes.operations.removal import is_among, remove_derived
from newsbayes.results.erase import ErasedArticle, EraseResult
from newsbayes.text.normalise import normalise
from newsbayes.workspace.feed import delivered
from newsbayes.workspace.folder import Lock, Workspace
from newsbayes.workspace.store.manifest import Manifest
from newsbayes.workspace.store.tables import ARTICLE_TEXT, stored, stored_name
from newsbayes.workspace.store.writing import commit, writing

_SHOWN = 10
_OPENING_CHARS = 40
_LOCKS: tuple[Lock, ...] = ("train", "study", "score", "delivery", "feed", "stories", "desk")


@dataclass(frozen=True)
class _Found:
    articles: pl.DataFrame
    quotations: Quotations
    reports: Sequence[Path]
    workbooks: Sequence[Path]
    result: EraseResult


def preview_erasure(workspace: Workspace, chosen: Selection) -> EraseResult:
    """What `erase` would remove."""
    return _find(workspace, workspace.manifest(), chosen).result


def erase(
    workspace: Workspace,
    chosen: Selection,
    elsewhere: Callable[[Workspace, Quotations], None] | None = None,
) -> EraseResult:
    """What was removed. `elsewhere` removes quotations from a place outside the workspace.

    The tables go last, in one commit. So an erasure that is cut short still finds its articles,
    and is completed by running it again.
    """
    if not workspace.manifest_file.exists():  # refused before a lock's file is left behind
        return preview_erasure(workspace, chosen)
    with ExitStack() as stack:
        for lock in _LOCKS:
            stack.enter_context(workspace.lock(lock))
        before = stack.enter_context(writing(workspace))
        found = _find(workspace, before, chosen)
        ids, quotations = found.articles["article_id"], found.quotations
        remove_derived(workspace, ids)
        if elsewhere:
            elsewhere(workspace, quotations)
        for folder in found.reports:
            atomic.remove(folder)
        for workbook in found.workbooks:
            remove_rows(workbook, set(ids))
        texts = [normalise(text) for text in found.articles.select(ARTICLE_TEXT).to_series()]
        traces.erase_from_models(workspace, ids, pl.Series(texts, dtype=pl.String), quotations)
        traces.erase_from_caches(workspace, before, ids)
        traces.erase_from_desk(workspace, ids)
        refresh_overview(workspace)
        commit(workspace, before, erasure.without(workspace, before, ids, chosen.urls, quotations))
    refresh_overview(workspace)
    return found.result.model_copy(update={"erased": True})


def _find(workspace: Workspace, manifest: Manifest, chosen: Selection) -> _Found:
    if not any((chosen.urls, chosen.ids, chosen.sites, chosen.files)):
        raise UserError(_("Say what to erase: --url, --id, --site, or an ingested file."))
    articles = erasure.selected_articles(workspace, manifest, chosen)
    ids = articles["article_id"]
    rows = stored(workspace, manifest, "rows").filter(is_among(ids)).collect()
    labels = stored(workspace, manifest, "labels").filter(is_among(ids)).collect()
    urls = {*chosen.urls, *articles["url"].drop_nulls(), *rows["url"].drop_nulls()}
    texts = starmap(telling_texts, articles.select("title", "body").iter_rows())
    quotations = Quotations.of(chain.from_iterable(texts), urls, chosen.sites)
    rejected = [
        part.filter(quotes)["sequence"]
        for _name, part, quotes in erasure.quoting_rejected(workspace, manifest, quotations)
    ]
    if articles.is_empty() and not rejected:
        raise UserError(_("Nothing in this workspace matches. It may have been erased already."))
    reports = traces.quoting_reports(workspace, quotations)
    reviews = traces.review_files(workspace, ids)
    workbooks = [path for path in reviews if traces.is_editable(workspace, path)]
    repeats = stored(workspace, manifest, "repeats").join(rows.lazy(), on="row_id", how="semi")
    sequences = pl.concat([t["sequence"] for t in (rows, labels, repeats.collect())] + rejected)
    holding = {*erasure.holding_files(workspace, manifest, sequences), *map(stored_name, reviews)}
    holding |= set(map(stored_name, traces.damaged_tables(workspace)))
    shown = articles.head(_SHOWN).select("article_id", ARTICLE_TEXT.str.head(_OPENING_CHARS), "url")
    result = EraseResult(
        erased=False,
        articles=articles.height,
        rows=rows["row_id"].n_unique(),
        labels=labels["label"].count(),
        rejected_rows=sum(map(len, rejected)),
        examples=tuple(
            ErasedArticle(article_id=article, opening=" ".join(text.split()), url=url)
            for article, text, url in shown.iter_rows()
        ),
        reports=tuple(map(stored_name, reports)),
        workbooks=tuple(map(stored_name, workbooks)),
        still_in_files=tuple(sorted(holding - set(map(stored_name, workbooks)))),
        still_in_feeds=tuple(delivered(workspace, ids)),
        similar_articles=tuple(erasure.similar_articles(workspace, manifest, articles)),
    )
    return _Found(articles, quotations, reports, workbooks, result)
