"""The settings of the article store."""

from pydantic import Field

from newsbayes.i18n import mark
from newsbayes.models.recipes import Section


class StorageOptions(Section):
    """The article store."""

    shard_chars: int = Field(
        2_000_000, ge=1, le=50_000_000, description=mark("The characters in one shard of articles.")
    )
    settle_seconds: float = Field(
        2,
        ge=0,
        le=600,
        description=mark(
            "How long an inbox file must stay unchanged to be read whole. Of a JSON Lines or CSV "
            "file that keeps growing, the complete lines are read."
        ),
    )
