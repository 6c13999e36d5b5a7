"""A view is one way to read an article as a bag of terms."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

PartsOfSpeech = Literal["all", "nouns", "verbs", "nouns+verbs"]


class View(BaseModel):
    """Runs of `n` words or characters, anywhere or only near one end of the article."""

    model_config = ConfigDict(frozen=True)

    unit: Literal["word", "char"]
    n: int = 1
    first_chars: int | None = None
    last_chars: int | None = None

    @property
    def is_end(self) -> bool:
        return bool(self.first_chars or self.last_chars)

    @property
    def name(self) -> str:
        """As the vocabulary and the reports call it: word1, char2, word1-first60."""
        first = f"-first{self.first_chars}" if self.first_chars else ""
        last = f"-last{self.last_chars}" if self.last_chars else ""
        return f"{self.unit}{self.n}{first}{last}"


WORDS = View(unit="word")
