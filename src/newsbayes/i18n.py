"""Messages in the workspace's language. Each is one whole sentence with named placeholders."""

import errno
import gettext
import os
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from io import BytesIO
from numbers import Integral, Real
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic_core import core_schema

Language = Literal["en", "zh"]

_language: Language = "en"


class Message(str):
    """A translated text that remembers its code and values, so that it can be stored as those.

    The code is the catalogue's: the English template, or its two forms with their number.
    """

    code: list[Any]
    values: dict[str, Any]

    @classmethod
    def of(cls, code: list[Any], values: dict[str, Any] | None = None) -> "Message":
        """The message in the language of this process."""
        catalogue = translations()
        text = catalogue.ngettext(*code) if code[1:] else catalogue.gettext(*code)
        message = cls(text if values is None else text.format(**values))
        message.code, message.values = code, {k: _coded(v) for k, v in (values or {}).items()}
        return message

    def format(self, **values: Any) -> "Message":  # type: ignore[override]
        return self.of(self.code, values)

    def __str__(self) -> str:
        return self


def _(message: str) -> str:
    """The message in the language of this process. Fill its placeholders with `format`."""
    return Message.of([message])


def ngettext(singular: str, plural: str, number: int) -> str:
    """The form of the message that suits this number."""
    return Message.of([singular, plural, int(number)])


def lines_of(texts: Iterable[str]) -> str:
    """The texts a line each, as one message."""
    values = {f"line{number}": text for number, text in enumerate(texts)}
    return Message.of(["\n".join(f"{{{name}}}" for name in values)], values)


def _coded(value: object) -> Any:
    """A message, or one of its values, as JSON."""
    if isinstance(value, Message):
        return {"code": value.code, "values": value.values}
    if isinstance(value, Exception):
        return _coded(str(value))
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    return str(value)


def _decoded(value: Any) -> Any:
    if isinstance(value, dict):
        values = {name: _decoded(part) for name, part in value["values"].items()}
        return Message.of(value["code"], values or None)
    return value


class _KeepsCode:
    @classmethod
    def __get_pydantic_core_schema__(cls, *_about: object) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            _decoded,
            json_schema_input_schema=core_schema.str_schema(),
            serialization=core_schema.plain_serializer_function_ser_schema(
                lambda text, info: _coded(text) if info.context == AS_CODES else str.__str__(text),
                info_arg=True,
            ),
        )


Text = Annotated[str, _KeepsCode]
"""A field of a model that holds a message. It is dumped as prose, or in the context `AS_CODES`."""
AS_CODES = "codes"


def mark(message: str) -> str:
    """The message as it is, for a constant. It enters the catalogue, and `_` translates it."""
    return message


_OS_ERRORS = {
    errno.ENOENT: mark("No such file or directory"),
    errno.EACCES: mark("Permission denied"),
    errno.EISDIR: mark("Is a directory"),
    errno.ENOSPC: mark("No space left on device"),
    errno.EROFS: mark("Read-only file system"),
}


def os_error_text(error: OSError) -> str:
    """What the system says of the error; the common ones in this process's language."""
    return _(_OS_ERRORS.get(error.errno or 0, error.strerror or type(error).__name__))


def language() -> Language:
    return _language


def set_language(name: Language) -> None:
    global _language
    _language = name


def language_of(settings_file: Path) -> Language:
    """The `language` setting. Its line is read alone: a slip in another must be told in it."""
    name = os.environ.get("NEWSBAYES_LANGUAGE")
    with suppress(OSError):
        lines = settings_file.read_text("utf-8-sig", errors="replace").splitlines()
        own = next((line for line in lines if line.lstrip().startswith("language")), "")
        with suppress(ValueError):
            name = name or tomllib.loads(own).get("language")
    return "zh" if name == "zh" else "en"


def translations() -> gettext.NullTranslations:
    """The catalogue of this process's language, as jinja2's i18n extension takes it."""
    return _catalogue(_language)


@cache
def _catalogue(name: Language) -> gettext.NullTranslations:
    """Compiled in memory, so that no build step can leave a stale one."""
    if name == "en":
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile

    compiled = BytesIO()
    with (files("newsbayes") / "locale" / name / "messages.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source, name))
    return gettext.GNUTranslations(BytesIO(compiled.getvalue()))
