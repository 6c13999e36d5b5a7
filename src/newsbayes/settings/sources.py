"""Where rows come from, and where the feed goes: [[sources]] and [feed]."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveInt,
    SecretStr,
    field_validator,
    model_validator,
)

from newsbayes.formats.records.options import ReadOptions
from newsbayes.i18n import _, mark
from newsbayes.models.recipes import Section
from newsbayes.sources.remote import Address, is_database


class _Remote(Section):
    """The keys that a source and the feed share. Neither prints nor dumps its secrets."""

    url: SecretStr | None = Field(
        None, description=mark("A folder, a bucket prefix or a database.")
    )
    storage_options: dict[str, Any] = Field(
        {},
        repr=False,
        exclude=True,
        description=mark("Options for fsspec, such as a bucket's endpoint and keys."),
    )
    retry_seconds: tuple[NonNegativeFloat, ...] = Field(
        (2, 10, 30), description=mark("The waits before each new try, when it does not answer.")
    )
    timeout_seconds: PositiveInt | None = Field(
        None, description=mark("How long a server may stay silent.")
    )

    def address(self, base: Path) -> Address:
        """Where `url` points. A relative path starts from `base`."""
        url = self.url.get_secret_value() if self.url else ""
        return Address(url, base, self.storage_options, self.retry_seconds, self.timeout_seconds)


class Source(ReadOptions, _Remote):
    """A database or a bucket to read (`url`), or options for some files (`match`)."""

    match: str | None = Field(None, min_length=1)
    """A glob for the end of a path, such as sina/*.csv, or for a folder on it."""
    table: str | None = Field(None, min_length=1)
    query: str | None = Field(None, min_length=1)
    cursor_column: str | None = Field(None, min_length=1)
    """A column that grows: an id, or a time of last change."""
    name: str | None = Field(None, min_length=1)
    """Stands for the table's name in `shown`: for a query, or for like tables on two servers."""
    map: dict[str, str] = {}
    """Like `labels.map`, for this source's labels only, and before it."""

    @field_validator("url")
    @classmethod
    def _with_scheme(cls, url: SecretStr | None) -> SecretStr | None:
        """The store tells a source from a file by its scheme."""
        if url is None or "://" in url.get_secret_value():
            return url
        if not (folder := Path(url.get_secret_value()).expanduser()).is_absolute():
            raise ValueError(_("it must be a URL, or the absolute path of a folder"))
        return SecretStr(f"file://{folder}")

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.match) == bool(self.url):
            raise ValueError(_("a source needs either match or url"))
        if self.url and is_database(self.url.get_secret_value()):
            if bool(self.table) == bool(self.query) or not self.cursor_column:
                raise ValueError(_("a database needs cursor_column, and either table or query"))
        elif self.table or self.query or self.cursor_column or self.name:
            raise ValueError(_("table, query, cursor_column and name need a database's url"))
        return self

    @property
    def shown(self) -> str:
        """The source's name. A database keeps it when it moves to another server."""
        address = self.address(Path())
        if not address.is_database:
            return address.shown
        system = address.shown.partition(":")[0].partition("+")[0]
        database = PurePosixPath(address.shown).name.rpartition("@")[2]
        return f"{system}://{database}/{self.name or self.table or 'query'}"

    def holds(self, file: str) -> bool:
        """Whether a stored `file`, which is a path or a URL, is one of this source's."""
        if self.match:
            return self.matches(Path(file))
        return f"{file}/".startswith(f"{self.shown.rstrip('/')}/")

    def matches(self, path: Path) -> bool:
        if not self.match:
            return False
        pattern = self.match.lower().removeprefix("./").replace("**/", "").strip("/")
        return fnmatchcase(f"/{path.as_posix().lower()}/", f"*/{pattern}/*")


def options_for(
    path: Path, defaults: ReadOptions, sources: Sequence[Source], flags: ReadOptions
) -> ReadOptions:
    """Flags over the matching sources (a later one over an earlier one) over the defaults."""
    return layered(defaults, *(source for source in sources if source.matches(path)), flags)


def layered(*layers: ReadOptions) -> ReadOptions:
    """The read options that the layers set, each over those before it."""
    chosen = {}
    keys = set(ReadOptions.model_fields)
    for layer in layers:
        chosen.update(layer.model_dump(exclude_unset=True, exclude_none=True, include=keys))
    return ReadOptions(**chosen)


class FeedOptions(_Remote):
    """Where the daily flow delivers the feed's changes."""

    table: str = Field(
        "newsbayes_feed", min_length=1, description=mark("The feed's own table in a database.")
    )
    format: Literal["jsonl", "csv", "parquet", "xlsx"] = Field(
        "jsonl", description=mark("Of the files in a folder or a bucket.")
    )
