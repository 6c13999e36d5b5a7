"""Everything that decides how a text becomes words. A model carries its own copy."""

from functools import cache
from importlib.metadata import version
from typing import Literal

from pydantic import BaseModel, ConfigDict, field_validator

from newsbayes.fingerprint import fingerprint
from newsbayes.text.normalise import NORMALISER_VERSION, normaliser

Engine = Literal["rjieba", "jieba"]

_version = cache(version)


class DictionaryWord(BaseModel):
    """A user's word. Without a frequency it gets one that keeps it whole; 0 splits it."""

    model_config = ConfigDict(frozen=True)

    word: str
    frequency: int | None = None
    tag: str = "n"


class TextSpec(BaseModel):
    """The engine, the user dictionary and the stop words, by value."""

    model_config = ConfigDict(frozen=True)

    engine: Engine = "rjieba"
    normaliser: int = NORMALISER_VERSION
    dictionary: tuple[DictionaryWord, ...] = ()
    stop_words: tuple[str, ...] = ()

    @field_validator("normaliser")
    @classmethod
    def _is_known(cls, number: int) -> int:
        normaliser(number)
        return number

    def token_fingerprint(self) -> str:
        """Names the token cache. Stop words are dropped later, so they play no part."""
        return fingerprint(
            self.model_dump(exclude={"stop_words"}), _version(self.engine), _version("opencc")
        )
