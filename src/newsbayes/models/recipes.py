"""A recipe names the terms to count and the estimator to fit. These are their settings."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from newsbayes.features.views import PartsOfSpeech, Selector, View
from newsbayes.i18n import _, mark

NONE = "其他"
"""The usual name of "none of these"."""
FEWEST_ARTICLES = 5
"""Of a new class, unless the settings say otherwise."""


@dataclass(frozen=True)
class Method:
    """A row of the table of recipes. Code is named, not imported, so that settings load quickly."""

    estimator: str
    """What makes an `Estimator` of the counts, given (recipe, views, vocabularies)."""
    section: Literal["bayes", "paper"] = "bayes"
    """The table of the settings that it reads."""
    weighting: Literal["sublinear-l2", "paper"] = "sublinear-l2"
    refinement: str | None = None
    """What adds scorers that learn from articles, as `with_svm` does."""
    sample_factor: int = 1
    """A refinement learns from the sample alone, and so takes this many times the usual one."""
    uses_pool: bool = False
    """Whether it can learn from unlabelled articles and keywords."""


RECIPES = {
    "bayes": Method("newsbayes.models.scorers.stacked:estimate", uses_pool=True),
    "nbsvm": Method(
        "newsbayes.models.scorers.stacked:estimate",
        refinement="newsbayes.models.scorers.nbsvm:with_svm",
        sample_factor=3,
        uses_pool=True,
    ),
    "paper": Method("newsbayes.models.scorers.paper:estimate", section="paper", weighting="paper"),
}


def _in_the_table(name: str) -> str:
    if name not in RECIPES:
        raise ValueError(_("the recipes are {names}").format(names=", ".join(RECIPES)))
    return name


KnownRecipe = Annotated[str, AfterValidator(_in_the_table)]
if TYPE_CHECKING:
    RecipeName = str
else:
    RecipeName = Literal[*RECIPES]  # a list to choose from, for --help and the Prefect UI
Share = Annotated[float, Field(gt=0, le=1)]


class Section(BaseModel):
    """A table in newsbayes.toml. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class BayesOptions(Section):
    """The terms of `bayes` and `nbsvm`."""

    word_ngrams: int = Field(
        2, ge=1, le=4, description=mark("Count runs of up to this many words.")
    )
    char_ngrams: int = Field(
        2, ge=0, le=4, description=mark("Count runs of up to this many characters.")
    )

    @property
    def parts_of_speech(self) -> PartsOfSpeech:
        return "all"

    def views(self) -> tuple[View, ...]:
        return (
            *(View(unit="word", n=n) for n in range(1, self.word_ngrams + 1)),
            *(View(unit="char", n=n) for n in range(1, self.char_ngrams + 1)),
            # How an article opens and closes says more than its middle does.
            View(unit="char", n=2, first=5),
            View(unit="char", n=2, last=5),
            View(unit="char", n=2, first=60),
            View(unit="char", n=2, last=40),
        )


class PaperOptions(Section):
    """The parameters that the paper varies."""

    ngrams: int = Field(2, ge=1, le=4, description=mark("Count runs of up to this many words."))
    terms_per_class: int = Field(
        25_000, ge=1, description=mark("How many terms each class selects.")
    )
    selection: Selector = Field("frequency", description=mark("What a class ranks its terms by."))
    parts_of_speech: PartsOfSpeech = Field(
        "nouns+verbs", description=mark("The words of a new text that count.")
    )

    def views(self) -> tuple[View, ...]:
        return tuple(View(unit="word", n=n) for n in range(1, self.ngrams + 1))


class Targets(Section):
    """What the user asks of predictions. Training turns these into thresholds."""

    accuracy: Share = Field(
        0.95, description=mark("The accuracy of what is accepted without review.")
    )
    precision: dict[str, Share] = Field(
        {}, description=mark("A precision for a class, by its name.")
    )
    recall: dict[str, Share] = Field({}, description=mark("A recall for a class, by its name."))


class Bounds(Section):
    """What keeps a night's time and memory from following the archive."""

    terms_per_view: int = Field(
        500_000, ge=10, description=mark("The most terms a view keeps; the rarest are dropped.")
    )
    sample_articles: int = Field(
        60_000, ge=10, description=mark("The most articles that are scored out of fold.")
    )
    sample_chars: int = Field(
        20_000_000, ge=1_000, description=mark("The most characters that are scored out of fold.")
    )


class Recipe(Section):
    """Everything but the text settings and the data that decides a model."""

    name: KnownRecipe = "bayes"
    bayes: BayesOptions = BayesOptions()
    paper: PaperOptions = PaperOptions()
    targets: Targets = Targets()
    bounds: Bounds = Bounds()

    @property
    def method(self) -> Method:
        return RECIPES[self.name]

    @property
    def options(self) -> BayesOptions | PaperOptions:
        options: BayesOptions | PaperOptions = getattr(self, self.method.section)
        return options

    def views(self) -> tuple[View, ...]:
        """The views that are counted. The first is always single words."""
        return self.options.views()
