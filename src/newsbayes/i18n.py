"""Messages in the workspace's language. Each is one whole sentence with named placeholders."""

import errno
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
