"""A recipe names the terms to count and the estimator to fit. These are their settings."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from newsbayes.features.views import PartsOfSpeech, Selector, View

RecipeName = Literal["bayes", "nbsvm", "paper"]
Share = Annotated[float, Field(gt=0, le=1)]


class Section(BaseModel):
    """A table in newsbayes.toml. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class BayesOptions(Section):
    """The terms of `bayes` and `nbsvm`."""

    word_ngrams: int = Field(2, ge=1, le=4, description="Count runs of up to this many words.")
    char_ngrams: int = Field(2, ge=0, le=4, description="Count runs of up to this many characters.")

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

    ngrams: int = Field(2, ge=1, le=4, description="Count runs of up to this many words.")
    terms_per_class: int = Field(25_000, ge=1, description="How many terms each class selects.")
    selection: Selector = Field("frequency", description="What a class ranks its terms by.")
    parts_of_speech: PartsOfSpeech = Field(
        "nouns+verbs", description="The words of a new text that count."
    )

    def views(self) -> tuple[View, ...]:
        return tuple(View(unit="word", n=n) for n in range(1, self.ngrams + 1))


class Targets(Section):
    """What the user asks of predictions. Training turns these into thresholds."""

    accuracy: Share = Field(0.95, description="The accuracy of what is accepted without review.")
    precision: dict[str, Share] = Field({}, description="A precision for a class, by its name.")
    recall: dict[str, Share] = Field({}, description="A recall for a class, by its name.")


class Bounds(Section):
    """What keeps a night's time and memory from following the archive."""

    terms_per_view: int = Field(
        500_000, ge=10, description="The most terms a view keeps; the rarest are dropped."
    )
    sample_articles: int = Field(
        60_000, ge=10, description="The most articles that are scored out of fold."
    )
    sample_chars: int = Field(
        20_000_000, ge=1_000, description="The most characters that are scored out of fold."
    )


class Recipe(Section):
    """Everything but the text settings and the data that decides a model."""

    name: RecipeName = "bayes"
    bayes: BayesOptions = BayesOptions()
    paper: PaperOptions = PaperOptions()
    targets: Targets = Targets()
    bounds: Bounds = Bounds()

    def views(self) -> tuple[View, ...]:
        """The first is always single words."""
        return self.paper.views() if self.name == "paper" else self.bayes.views()
