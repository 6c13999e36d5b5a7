"""The table [encoder] of the settings."""

from pydantic import Field

from newsbayes.i18n import mark
from newsbayes.models.recipes import Section

SUGGESTED = "google-bert/bert-base-chinese"


class EncoderOptions(Section):
    """A pretrained encoder, as a second reader."""

    model: str | None = Field(
        None, description=mark("A name on Hugging Face, or a folder. It needs newsbayes[encoder].")
    )
    layers: int = Field(0, ge=0, description=mark("Run only this many of its layers; 0 is all."))
    tokens: int = Field(64, ge=8, description=mark("How much of an article's opening it reads."))
    articles: int = Field(
        30_000, ge=10, description=mark("The most labelled articles that training has it read.")
    )
