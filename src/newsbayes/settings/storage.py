"""The settings of the article store."""

from pydantic import Field

from newsbayes.models.recipes import (
    Section,
)


class StorageOptions(Section):
    """The article store."""

    shard_chars: int = Field(2_000_000, ge=1, le=50_000_000, description="The size of a shard.")
    settle_seconds: float = Field(
        2, ge=0, le=600, description="How long an inbox file must stay unchanged to be read."
    )
