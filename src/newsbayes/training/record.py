"""The end of a training run: its result, its line in the journal, and the classes that wait."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from newsbayes.evaluation.weakness import weakness
from newsbayes.formats.records.notices import deep_class_notices
from newsbayes.labels.classes import ClassList
from newsbayes.labels.effective import effective_labels
from newsbayes.reports import problems as words
from newsbayes.reports.promise import basis
from newsbayes.results.ingest import IngestResult
from newsbayes.results.problems import Problem
from newsbayes.results.train import EncoderUse, TrainResult
from newsbayes.settings import Settings
from newsbayes.text.class_names import spelled_like
from newsbayes.training.plan import Plan
from newsbayes.training.report import Report
from newsbayes.workspace.nights import Night, read_nights, record_night
from newsbayes.workspace.problems import note_problems
from newsbayes.workspace.registry import (
    editing_registry,
    note_repeat,
    open_card,
    open_model,
    read_registry,
)
from newsbayes.workspace.store import tables
from newsbayes.workspace.text_settings import dictionary_notices
from newsbayes.workspace.versions import read_out_of_fold


@dataclass(frozen=True)
class Work:
    """What a night did after its ingest. With nothing new, that is nothing."""

    is_new: bool = False
    segmented: int = 0
    counted: int = 0
    report: Report | None = None
    embedded: int = 0


def record(plan: Plan, settings: Settings, ingested: IngestResult, work: Work) -> TrainResult:
    """The caller holds the "train" lock, and has published the candidate if there is one."""
    workspace, version = plan.workspace, plan.version
    note_repeat(workspace, version)
    if work.report and not work.is_new:
        with editing_registry(workspace) as registry:
            registry.entry(version).report = workspace.relative(work.report.page)
    registry, card = read_registry(workspace), open_card(workspace, version)
    entry = registry.entry(version)
    nights = read_nights(workspace)
    before = [night for night in nights if night.time < entry.created_at]
    promoted = work.is_new and not entry.held_back
    has_returned = (
        any(night.version == version and night.state == "Promoted" for night in before)
        if promoted
        else version == registry.live and bool(nights) and nights[-1].version != version
    )
    scored = read_out_of_fold(workspace, version)
    notices = (*ingested.notices, *dictionary_notices(workspace, settings.text))
    notices += tuple(deep_class_notices(settings.classes, workspace.settings_file.name))
    result = TrainResult(
        state="Promoted" if promoted else "Held back" if work.is_new else "Nothing new",
        model_version=version,
        promoted=promoted,
        is_earlier_model=has_returned,
        live_version=registry.live or version,
        segmented=work.segmented,
        counted=work.counted,
        embedded=work.embedded,
        articles=entry.articles,
        accuracy=entry.accuracy,
        accuracy_interval=entry.accuracy_interval,
        scored=card.scores.articles,
        macro_f1=entry.macro_f1,
        report=str(work.report.page if work.report else workspace.inside(entry.report)),
        findings=work.report.findings if work.report else (),
        targets=work.report.targets if work.report else (),
        gate=entry.gate if work.is_new or (entry.held_back and version != registry.live) else None,
        levels=card.scores.levels,
        several=card.scores.several,
        drawn=card.drawn,
        pool=card.pool,
        encoder=EncoderUse.of(card),
        basis=basis(card.crawl),
        weakness=weakness(scored, scored, plan.none),
        ingest=ingested.model_copy(update={"notices": notices}),
    )
    night = Night(
        time=datetime.now(UTC),
        version=version,
        report=entry.report,
        reasons=entry.held_back,
        **result.model_dump(include={"state", "live_version", "articles", "accuracy", "macro_f1"}),
    )
    record_night(workspace, night)
    note_problems(workspace, "waiting_class", _waiting(plan, settings))
    drawn = open_card(workspace).drawn
    thin = {c.label: min(c.matches, c.articles) for c in drawn if c.found_too_little}
    thin |= {label: 0 for label in plan.keywords if label not in (*card.classes, *plan.waiting)}
    note_problems(workspace, "thin_class", [words.thin_class(*entry) for entry in thin.items()])
    return result


def _waiting(plan: Plan, settings: Settings) -> Iterator[Problem]:
    """Each waiting class, with the known class that it most resembles."""
    if not plan.waiting:
        return
    workspace, live = plan.workspace, open_model(plan.workspace)
    labels = effective_labels(workspace, plan.manifest, ClassList.of(workspace, settings))
    labels = labels.filter(pl.col("label").is_in(list(plan.waiting)))
    texts = tables.articles(workspace, plan.manifest).select("article_id", tables.ARTICLE_TEXT)
    rows = texts.join(labels.lazy(), on="article_id").sort("label", "article_id").collect()
    for (name,), own in rows.group_by("label", maintain_order=True):
        guesses = Counter(found.predicted for found in live.predict(own["text"].to_list()))
        [(reads_like, _count)] = guesses.most_common(1)
        yield words.waiting_class(
            workspace.root,
            name,
            file=own["file"][0],
            articles=own.height,
            needed=settings.labels.min_articles,
            reads_like=reads_like,
            spelled_like=spelled_like(name, live.classes, reads_like),
        )
