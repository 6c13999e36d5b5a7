"""model.json: everything about a model that is not a large array."""

from collections.abc import Collection
from datetime import datetime
from itertools import accumulate, pairwise, starmap
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from newsbayes.features.views import PartsOfSpeech, View
from newsbayes.features.weighting import Weighting
from newsbayes.models.encoder.weights import EncoderSpec
from newsbayes.models.familiar import Familiar
from newsbayes.models.folds import FOLDS
from newsbayes.models.intervals import Estimate
from newsbayes.models.recipes import Recipe
from newsbayes.models.scorers.calibration import Calibration
from newsbayes.models.thresholds import Decisions, Threshold, decide
from newsbayes.models.unlabelled.seen import Seen
from newsbayes.text.spec import TextSpec

CARD = "model.json"
MODEL_FORMAT_VERSION = 2
SETTLING_ANSWERS = 50


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class ViewCard(_Part):
    view: View
    terms: int
    min_df: int
    """The pruning that the data called for: rarer terms did not fit `bounds.terms_per_view`."""


class ScorerCard(_Part):
    """How much the combiner takes of one scorer."""

    name: str
    smoothing: float | None
    weight: float


class LevelScores(_Part):
    """For classes with parents. An article is filed if it is accepted at either level."""

    parent_accuracy: float
    parent_macro_f1: float
    accepted: float
    """The share whose class needs no review."""
    filed: float
    filed_accuracy: float
    """Each at the level at which it was filed."""


class SetScores(_Part):
    """For several classes an article: each class's yes or no, against all of the labels."""

    micro_f1: float
    macro_f1: float
    exact: float
    """The share of the articles that got all of their classes, and no other."""
    ece: float
    """Of the confidences of the classes that were given."""


class Scores(_Part):
    """Scores on real labels: in training, out of fold and with the recall targets.

    The main class is right if it is among the labels, or is a child of one. With no `articles`, no
    accuracy is known, and the figures are zero.
    """

    articles: int
    accuracy: float
    macro_f1: float
    ece: float
    levels: LevelScores | None = None
    several: SetScores | None = None

    @property
    def interval(self) -> Estimate:
        """The accuracy with its 95% interval."""
        return Estimate.of_share(round(self.accuracy * self.articles), self.articles)


class DrawnClass(_Part):
    """What a class has drawn from the unlabelled pool."""

    label: str
    keywords: tuple[str, ...]
    """Its name and its keywords, where the settings list the class."""
    matches: int
    """The articles in which most keywords are this class's."""
    articles: int
    """The articles that the model gives it."""
    words: tuple[str, ...]
    """The words that speak most for it, best first."""
    examples: tuple[str, ...]
    """The ids of a few of its articles."""
    found_too_little: bool


class PoolCard(_Part):
    """The unlabelled articles that training read."""

    articles: int
    weight: float
    """The pool's share in the model's scores, from 0 to 1."""
    classes: tuple[DrawnClass, ...]


class Division(_Part):
    """How the articles of a class that has both labels and children go to those children."""

    parent: str
    children: tuple[DrawnClass, ...]
    is_labelled: tuple[bool, ...]
    """This and the next three have an entry for each of `outcomes`."""
    heed: tuple[float, ...]
    """The weight of what the counts say of that child."""
    keyword_weight: tuple[float, ...]
    """What it adds to that child's log odds when most keywords in a text are the child's."""
    bias: tuple[float, ...]

    @property
    def outcomes(self) -> tuple[str, ...]:
        """The children, and last the parent, which keeps what fits none of them."""
        return (*(child.label for child in self.children), self.parent)


class DividerCard(_Part):
    """The table of terms that scores the outcomes of every division."""

    views: tuple[ViewCard, ...]
    articles: int
    divisions: tuple[Division, ...]

    @property
    def columns(self) -> list[slice]:
        """Where each division's outcomes stand in the table."""
        sizes = (len(division.outcomes) for division in self.divisions)
        return list(starmap(slice, pairwise(accumulate(sizes, initial=0))))


class ParentsCard(_Part):
    slopes: tuple[float, float, float]
    """An intercept, and those of the log odds of the parent's classes and of the predicted one."""
    thresholds: tuple[Threshold, ...]


class SeveralCard(_Part):
    """A logistic regression for each class that the counts know."""

    centre: tuple[float, ...]
    spread: tuple[float, ...]
    weights: tuple[tuple[float, ...], ...]
    never_main: tuple[int, ...] = ()
    """The places of the classes that are only given beside another."""


class Baseline(_Part):
    """What the training data leads one to expect of new articles. Drift is measured from here."""

    unseen_words: float
    mean_confidence: float = 0
    class_shares: tuple[float, ...] = ()


class ForeignCard(_Part):
    """The detector of subjects that the labels lack."""

    views: tuple[ViewCard, ...]
    articles: int
    intercept: float
    slopes: tuple[float, float]
    """Of the log odds of the labels' confidence, and of their none."""
    is_checked: tuple[bool, ...]
    """For each class, whether it has labels enough to tell what is unlike them."""
    confirmed: float
    """How far audits have shown that what looks foreign is none, from 0 to 1."""


class CrawlCard(_Part):
    """What the crawl and its audits showed, and the thresholds that follow."""

    articles: int
    """The recent unlabelled articles that training read."""
    answers: int
    """The audits' answers that count."""
    answers_weight: float
    """Their number, with older ones counting for less."""
    none: str | None
    """The class that means "none of these", if the model has it."""
    thresholds: tuple[Threshold, ...]
    parents: ParentsCard | None = None
    none_threshold: float | None = None
    """The least confidence at which none is accepted. None accepts it never."""
    foreign: ForeignCard | None = None
    foreign_share: float = 0
    """Of the crawl. Without answers it is what the thresholds allow for, and no measurement."""
    review_share: float | None = None
    """Of the crawl, where it or an audit moved the thresholds."""

    @property
    def is_applied(self) -> bool:
        """Whether it changes any decision. It does not where the crawl is like the labels."""
        return self.review_share is not None

    @property
    def is_audited(self) -> bool:
        return self.answers_weight >= SETTLING_ANSWERS

    @property
    def needs_audit(self) -> bool:
        """Whether articles go to review on a guess, which an audit would settle."""
        return self.foreign is not None and not self.is_audited


class Alone(_Part):
    """The fields of a card that differ when the counts score without their encoder."""

    thresholds: tuple[Threshold, ...]
    parents: ParentsCard | None
    scores: Scores
    baseline: Baseline
    crawl: CrawlCard | None


class EncoderCard(_Part):
    """A second reader, for the articles that the counts are unsure of."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    spec: EncoderSpec
    head: bytes
    """(width + 1, n_classes) Weights and then the bias, as little-endian float32."""
    weights: tuple[float, ...]
    """Of the counts and the head in the blend."""
    calibration: Calibration | None
    """None with several classes, where the blend gives each class's log odds."""
    limit: float
    """It is asked where the counts are less sure than this."""
    asked_share: float
    seen: Seen | None = None
    alone: Alone | None = None


class ModelCard(_Part):
    format_version: int = 1
    """The earliest that can predict as this model does. Version 2 brought the last six fields."""
    version: str
    created_at: datetime
    libraries: dict[str, str]
    recipe: Recipe
    text: TextSpec
    classes: tuple[str, ...]
    """The counts know the first ones, which each have a `bias`. Only the divider knows the rest."""
    class_sizes: tuple[int, ...]
    """The labelled articles of each class. A class that is known by its name alone has none."""
    labelled: int | None = None
    """How many articles those are: one with several labels is in several classes."""
    views: tuple[ViewCard, ...]
    scorers: tuple[ScorerCard, ...]
    weighting: Weighting
    parts_of_speech: PartsOfSpeech
    bias: tuple[float, ...]
    calibration: Calibration
    thresholds: tuple[Threshold, ...]
    """Those that the folds call for, on articles like the labelled ones."""
    scores: Scores
    baseline: Baseline
    pool: PoolCard | None = None
    familiar: Familiar = Familiar()
    seen: Seen | None = None
    crawl: CrawlCard | None = None
    several: SeveralCard | None = None
    divider: DividerCard | None = None
    parents: ParentsCard | None = None
    encoder: EncoderCard | None = None

    @property
    def alone(self) -> Self:
        """The card of the counts without their encoder. The two share the detector."""
        if not (self.encoder and (own := self.encoder.alone)):
            return self
        crawl = own.crawl and own.crawl.model_copy(update={"foreign": self.foreign})
        changes = {"version": f"{self.version}+counts", "crawl": crawl, "encoder": None}
        return self.model_copy(update=dict(own) | changes)

    @property
    def articles(self) -> int:
        """The labelled ones."""
        return self.labelled or sum(self.class_sizes)

    @property
    def drawn(self) -> tuple[DrawnClass, ...]:
        """What each class has drawn from the pool, and each child from its parent."""
        divisions = self.divider.divisions if self.divider else ()
        children = {child.label: child for each in divisions for child in each.children}
        pooled = {entry.label: entry for entry in (self.pool.classes if self.pool else ())}
        return tuple(
            (children | pooled | {n: c for n, c in children.items() if c.keywords}).values()
        )

    @property
    def tables(self) -> dict[str, tuple[tuple[ViewCard, ...], int]]:
        """The views of each table of terms that the model has, and its columns, by its name."""
        found = {"classes": (self.views, len(self.bias))}
        if self.foreign:
            found["foreign"] = self.foreign.views, FOLDS
        if self.divider:
            found["divider"] = self.divider.views, self.divider.columns[-1].stop
        return found

    @property
    def none(self) -> int | None:
        """The place of "none of these" among the classes, once a crawl or an audit was read."""
        return self.classes.index(self.crawl.none) if self.crawl and self.crawl.none else None

    @property
    def never_main(self) -> tuple[int, ...]:
        return self.several.never_main if self.several else ()

    @property
    def live_parents(self) -> ParentsCard | None:
        return (self.crawl.parents if self.crawl else None) or self.parents

    @property
    def live_thresholds(self) -> tuple[Threshold, ...]:
        """Those that predictions meet."""
        return self.crawl.thresholds if self.crawl else self.thresholds

    @property
    def foreign(self) -> ForeignCard | None:
        return self.crawl.foreign if self.crawl else None

    def decide(
        self,
        probabilities: NDArray[np.float64],
        unfamiliar: NDArray[np.bool_],
        without: Collection[Threshold] = (),
    ) -> Decisions:
        """What scoring makes of these probabilities, or would make `without` some thresholds."""
        rules = [rule for rule in self.live_thresholds if rule not in without]
        none, least = None, None
        if self.crawl and self.crawl.is_applied:
            none, least = self.none, self.crawl.none_threshold
        return decide(probabilities, unfamiliar, self.classes, rules, none, least, self.never_main)
