"""How files are read: the [read], [[sources]] and [limits] settings."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from newsbayes.i18n import _, mark


class ReadOptions(BaseModel):
    """What a file does not say about itself. A column is a name, a number from 1, or a path."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    title_column: str | None = Field(None, description=mark("The column that holds the title."))
    body_column: str | None = Field(None, description=mark("The column that holds the text."))
    label_column: str | None = Field(None, description=mark("The column that holds the label."))
    id_column: str | None = Field(
        None, description=mark("The column that holds the source's own id.")
    )
    url_column: str | None = Field(None, description=mark("The column that holds the URL."))
    date_column: str | None = Field(
        None, description=mark("The column that holds the time published.")
    )
    columns: tuple[str, ...] | None = Field(
        None, description=mark("Names for the columns of a table that has no header, in order.")
    )
    encoding: str | None = Field(
        None,
        description=mark(
            "The encoding of text that is not UTF-8, UTF-16 or GB18030, such as big5."
        ),
    )
    label_from: Literal["auto", "column", "folder", "file", "none"] = Field(
        "auto",
        description=mark(
            "Where labels come from: a column, the folder's name, the file's name, or none. "
            "auto takes the column in tables, and the folder for texts and pages of one article."
        ),
        # Prefect's form would send the default, and that would count as a choice.
        json_schema_extra=lambda schema: schema.__delitem__("default"),
    )

    several_labels: Literal["all", "first", "none", "whole"] | None = Field(
        None,
        description=mark(
            "What a cell with several labels, such as 体育,财经, gives: all (the default), the "
            "first, none, or its whole text as one class."
        ),
    )

    date_order: Literal["day-first", "month-first"] | None = Field(
        None,
        description=mark(
            "How to read 5/3/2024 where no other date in its column shows that: day-first or "
            "month-first."
        ),
    )
    escapes: Literal["backslash", "none"] | None = Field(
        None,
        description=mark(
            "Whether a CSV file has MySQL's escapes: backslash or none. By default its first rows "
            "decide."
        ),
    )

    @field_validator("encoding")
    @classmethod
    def _is_text_encoding(cls, name: str | None) -> str | None:
        if name is not None:
            try:
                b"news".decode(name, "replace")
            except (LookupError, ValueError):
                raise ValueError(
                    _("{name!r} is not an encoding. Try utf-8, gb18030, big5 or utf-16.").format(
                        name=name
                    )
                ) from None
        return name


class Limits(BaseModel):
    """The sizes past which input is refused."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    article_chars: int = Field(
        1_000_000, ge=1, le=4_000_000, description=mark("The most characters in a title and body.")
    )
    file_bytes: int = Field(4_000_000_000, ge=1, description=mark("The largest file."))
    unpacked_bytes: int = Field(
        4_000_000_000,
        ge=1,
        description=mark("The most that one archive or workbook may unpack to."),
    )
    document_bytes: int = Field(
        250_000_000,
        ge=1,
        description=mark(
            "The largest file that is held in memory whole: a JSON or XML document "
            "or, unpacked, a workbook. CSV, JSON Lines and Parquet are streamed."
        ),
    )
    nesting: int = Field(
        3, ge=1, le=20, description=mark("The most levels of archives in archives.")
    )
    classes: int = Field(200, ge=2, description=mark("The most distinct labels."))
