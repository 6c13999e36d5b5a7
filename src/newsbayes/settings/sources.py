"""Where rows come from, and where the feed goes: [[sources]] and [feed]."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import Field

from newsbayes.ingest.options import ReadOptions
from newsbayes.models.recipes import Section


class Source(ReadOptions):
    """Options for the files whose path matches a pattern."""

    match: str = Field(
        min_length=1,
        description="A glob for the end of a path, such as sina/*.csv, or for a folder on it.",
    )

    def matches(self, path: Path) -> bool:
        pattern = self.match.lower().removeprefix("./").replace("**/", "").strip("/")
        return fnmatchcase(f"/{path.as_posix().lower()}/", f"*/{pattern}/*")


def options_for(
    path: Path, defaults: ReadOptions, sources: Sequence[Source], flags: ReadOptions
) -> ReadOptions:
    """Flags over the matching sources (a later one over an earlier one) over the defaults."""
    chosen = {}
    for layer in (defaults, *(source for source in sources if source.matches(path)), flags):
        chosen.update(layer.model_dump(exclude_unset=True, exclude_none=True, exclude={"match"}))
    return ReadOptions(**chosen)


class FeedOptions(Section):
    """Where the daily flow delivers the feed's changes."""

    url: str | None = Field(None, description="A folder, a bucket prefix or a database.")
