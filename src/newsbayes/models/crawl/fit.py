"""From the model of the labels to the one that keeps its promise on the crawl."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from newsbayes.models.card import MODEL_FORMAT_VERSION, CrawlCard, ParentsCard
from newsbayes.models.crawl.detector import Detector, Rows, fit_detector
from newsbayes.models.crawl.evidence import FEWEST_ARTICLES
from newsbayes.models.crawl.foreign import allow_for, foreign_mass, logit, sigmoid
from newsbayes.models.crawl.promise import Predictions, crawl_thresholds
from newsbayes.models.filing.judging import for_thresholds
from newsbayes.models.filing.parents import Parents
from newsbayes.models.filing.tree import Tree
from newsbayes.models.model import Model
from newsbayes.models.scorers.naive_bayes import Floats
from newsbayes.models.thresholds import Decisions, decide, recall_rules
from newsbayes.models.training import Training, audit_weights, is_fair
from newsbayes.text.tokens import TOKENS

_MOST_LABELS = 15_000
_NONE_WORTH = 0.8  # of the log odds of none, which self-training overstates


def for_the_crawl(training: Training, *judged: tuple[Model, Decisions]) -> list[Model]:
    """Each model, allowing for the crawl's foreign subjects and following its audits.

    They come with their decisions out of fold, and share the first one's detector. They predict as
    before where the crawl is like the labels and there is no audit.
    """
    if training.crawl.is_empty() and not audit_weights(training.sample).any():
        return [model for model, _decisions in judged]
    read = [(model, *_rows(model, training, out_of_fold)) for model, out_of_fold in judged]
    detector = None
    if (rows := read[0][1]).is_crawl.sum() >= FEWEST_ARTICLES // 2:
        detector = fit_detector(rows, training.text.stop_words)
    return [_promising(training, detector, *each) for each in read]


def _promising(
    training: Training,
    detector: Detector | None,
    model: Model,
    rows: Rows,
    unfamiliar: NDArray[np.bool_],
) -> Model:
    card = model.card
    crawl = CrawlCard(
        articles=training.crawl.height,
        answers=int(np.count_nonzero(rows.audit)),
        answers_weight=float(rows.audit.sum()),
        none=None if rows.none is None else card.classes[rows.none],
        thresholds=card.thresholds,
    )
    if not detector and not crawl.answers:
        return model.changed(crawl=crawl)

    probabilities, rules = rows.probabilities, card.thresholds
    lost: Floats = np.zeros_like(probabilities)
    if detector:
        lost = foreign_mass(detector.card, rows.none, probabilities, detector.scores)
        probabilities = allow_for(detector.card, rows.none, probabilities, lost)
        own = ~rows.is_crawl
        labelled = for_thresholds(card, probabilities[own], rows.true[own], rows.members[own])
        recalls = recall_rules(*labelled, card.classes, card.recipe.targets)
        rules = (*(rule for rule in rules if rule.measure != "recall"), *recalls)
    decisions = decide(
        probabilities, unfamiliar, card.classes, rules, rows.none, never_main=card.never_main
    )
    predicted, recent = decisions.predicted, rows.is_crawl + rows.audit
    is_none = np.asarray(predicted == rows.none)
    # Doubt that was shared out among the classes makes none of them likelier to be right.
    each, tree = np.arange(len(predicted)), Tree.of(card.classes)
    kept = (rows.probabilities - lost)[each, predicted]
    # An answer that names only the parent cannot tell whether the child is right.
    is_coarse = tree.agrees(rows.members, predicted) & ~rows.members[each, predicted]
    found = Predictions(
        decisions.confidence,
        np.where(is_none, sigmoid(_NONE_WORTH * logit(decisions.confidence, 0.001)), kept),
        rows.members[each, predicted],
        rows.audit * ~is_coarse,
        recent * ~unfamiliar,
        training.sample.height,
    )
    thresholds = crawl_thresholds(found, predicted, ~is_none, card.classes, rules)
    accuracy = rules[0]
    of_none = found.threshold(is_none, accuracy.target, accuracy.threshold)
    foreign = lost.sum(axis=1) + (0 if rows.none is None else rows.probabilities[:, rows.none])
    final = decide(
        probabilities, unfamiliar, card.classes, thresholds, rows.none, of_none, card.never_main
    )
    crawl = crawl.model_copy(
        update={
            "foreign": detector.card if detector else None,
            "foreign_share": float(np.average(foreign, weights=recent)),
            "review_share": float(np.average(final.needs_review, weights=recent)),
            "thresholds": thresholds,
            "none_threshold": of_none,
            "parents": _parents(card.parents, tree, rows, lost, final, found),
        }
    )
    model = model.changed(crawl=crawl, format_version=MODEL_FORMAT_VERSION)
    if not detector:
        return model
    # A detector lowers the confidence of every day, and that is no drift.
    return replace(model.expecting(predicted, final.confidence, recent), detector=detector.linear)


def _parents(
    card: ParentsCard | None,
    tree: Tree,
    rows: Rows,
    lost: Floats,
    final: Decisions,
    of_classes: Predictions,
) -> ParentsCard | None:
    """The parents' thresholds, moved to where the crawl needs them."""
    if card is None:
        return None
    made = Parents.of(tree, final, card)
    found = replace(
        of_classes,
        confidence=made.confidence,
        chance=Parents.of(
            tree, replace(final, probabilities=rows.probabilities - lost), card
        ).confidence,
        is_right=tree.within_parent(rows.members, final.predicted) > 0,
        audit=rows.audit,
        recent=of_classes.recent * made.is_open,
    )
    rules = crawl_thresholds(found, made.predicted, made.is_open, tree.parents, card.thresholds)
    return card.model_copy(update={"thresholds": rules})


def _rows(
    model: Model, training: Training, out_of_fold: Decisions
) -> tuple[Rows, NDArray[np.bool_]]:
    """The audits' answers, a bounded sample of the labels and the crawl; which are unfamiliar."""
    audit, crawl = audit_weights(training.sample), training.crawl
    # One of each group of copies, as in the crawl, or the labels would seem too alike.
    firsts = pl.when(pl.col("article_id") == pl.col("article_id").min().over("group")).then(
        "article_id"
    )
    is_drawn = training.sample.select((firsts.rank() <= _MOST_LABELS).fill_null(False))
    is_read = is_drawn.to_series().to_numpy() | (audit > 0)
    columns = TOKENS.names()
    probabilities, unfamiliar = model.by_labels(crawl)
    rows = Rows(
        pl.concat([training.sample.select(columns).filter(is_read), crawl.select(columns)]),
        np.concatenate([out_of_fold.probabilities[is_read], probabilities]),
        np.pad(training.true[is_read], (0, crawl.height), constant_values=-1),
        np.pad(training.members[is_read], [(0, crawl.height), (0, 0)]),
        np.pad(is_fair(training.sample)[is_read], (0, crawl.height)),
        np.pad(audit[is_read], (0, crawl.height)),
        training.none_index,
    )
    return rows, np.concatenate([out_of_fold.unfamiliar[is_read], unfamiliar])
