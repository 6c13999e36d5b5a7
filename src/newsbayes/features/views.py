"""A view is one way to read an article as a bag of terms."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

PartsOfSpeech = Literal["all", "nouns", "verbs", "nouns+verbs"]
Selector = Literal["frequency", "df", "information_gain", "mutual_information", "chi_squared"]


class View(BaseModel):
    """Runs of `n` words or characters: all, or only the first or the last few of an article."""

    model_config = ConfigDict(frozen=True)

    unit: Literal["word", "char"]
    n: int = 1
    first: int | None = None
    last: int | None = None

    @property
    def is_end(self) -> bool:
        return bool(self.first or self.last)

    @property
    def name(self) -> str:
        """As the vocabulary and the reports call it: word1, char2, char2-first60."""
        first = f"-first{self.first}" if self.first else ""
        last = f"-last{self.last}" if self.last else ""
        return f"{self.unit}{self.n}{first}{last}"


WORDS = View(unit="word")
