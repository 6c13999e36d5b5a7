"""The problems of audits: one is needed, one fell short, or one cannot be counted."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

import polars as pl

from newsbayes.errors import UserError
from newsbayes.evaluation.weakness import weakness
from newsbayes.labels.accuracy import production_accuracy
from newsbayes.labels.audit import random_answers
from newsbayes.labels.classes import ClassList
from newsbayes.models.card import SETTLING_ANSWERS, ModelCard
from newsbayes.reports import problems as words
from newsbayes.results.problems import Problem
from newsbayes.results.train import Weakness
from newsbayes.settings import Settings
from newsbayes.settings.service import AUDIT_DAYS
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.predictions import prediction_files
from newsbayes.workspace.registry import open_card
from newsbayes.workspace.versions import read_out_of_fold


def audit_problems(workspace: Workspace, settings: Settings) -> Iterator[Problem]:
    found = production_accuracy(workspace, settings, with_later_labels=False)
    if found.unconfirmed_audit:
        yield words.unconfirmed_audit(workspace.root, found.unconfirmed_audit)
    card = None
    with suppress(UserError, OSError):  # no model is live, or another problem names its damage
        card = open_card(workspace)
    given = random_answers(workspace, settings)
    # The answers that the next training will be the first to read.
    new = int((given["recorded_at"] > card.created_at).sum()) if card else 0
    if found.audit and found.falls_short:
        cause = _cause(workspace, settings, card, given) if card else None
        is_learned = bool(card and card.crawl and card.crawl.answers and not new)
        target = settings.targets.accuracy
        yield words.low_accuracy(workspace.root, found.audit, target, cause, is_learned=is_learned)
    if card and card.crawl and card.crawl.needs_audit:
        is_answered = card.crawl.answers_weight + new >= SETTLING_ANSWERS
        if not is_answered and prediction_files(workspace):  # which an audit draws from
            yield words.needs_audit(workspace.root, card.crawl, settings.labels.none)


def _cause(
    workspace: Workspace, settings: Settings, card: ModelCard, given: pl.DataFrame
) -> Weakness | None:
    """Of the errors among what was accepted without review, in the latest week's draws."""
    audit = given.filter(pl.col("drawn_at") > pl.col("drawn_at").max() - timedelta(AUDIT_DAYS))
    classes = ClassList.of(workspace, settings)
    names = classes.today({*audit["label"], *audit["predicted"]}, card.classes)
    today = pl.col("label", "predicted").replace({k: v or classes.none for k, v in names.items()})
    credited = pl.when("is_right").then("label").otherwise("predicted")
    accepted = audit.filter(~pl.col("needs_review")).with_columns(predicted=credited).select(today)
    with suppress(UserError, OSError, pl.exceptions.PolarsError):
        return weakness(read_out_of_fold(workspace, card.version), accepted, settings.labels.none)
    return None
