"""Messages in the workspace's language. Each is one whole sentence with named placeholders."""

import gettext
import os
import tomllib
from contextlib import suppress
from functools import cache
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from typing import Literal

Language = Literal["en", "zh"]

_language: Language = "en"


def _(message: str) -> str:
    """The message in the language of this process. Fill its placeholders with `format`."""
    return translations().gettext(message)


def ngettext(singular: str, plural: str, number: int) -> str:
    """The form of the message that suits this number."""
    return translations().ngettext(singular, plural, number)


def mark(message: str) -> str:
    """The message as it is, for a constant. It enters the catalogue, and `_` translates it."""
    return message


def language() -> Language:
    return _language


def set_language(name: Language) -> None:
    global _language
    _language = name


def language_of(settings_file: Path) -> Language:
    """The `language` setting. It is read alone, since a slip in another must be told in it."""
    name = os.environ.get("NEWSBAYES_LANGUAGE")
    with suppress(OSError, ValueError):
        name = name or tomllib.loads(settings_file.read_text("utf-8-sig")).get("language")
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
