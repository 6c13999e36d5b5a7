"""Loading the settings: flag, then environment, then newsbayes.toml, then default."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsError,
)

from newsbayes.errors import UserError
from newsbayes.i18n import _, os_error_text
from newsbayes.settings.mistakes import check_variables, describe_invalid
from newsbayes.settings.model import Settings

__all__ = ["SETTINGS_FILE", "Settings", "load_settings", "read_toml"]

SETTINGS_FILE = "newsbayes.toml"


def load_settings(
    workspace: Path, *, snippet: Path | None = None, flags: Mapping[str, object] | None = None
) -> Settings:
    """The workspace's settings. A `snippet` file counts as flags do, and None is no flag."""
    check_variables()
    file = workspace / SETTINGS_FILE
    from_file = read_toml(file) if file.is_file() else {}
    from_snippet = read_toml(snippet) if snippet else {}
    from_flags = {name: value for name, value in (flags or {}).items() if value is not None}
    layers = (from_flags, from_snippet, from_file)
    try:
        return _validated(_Layers(repr((layers, os.environ)), layers))
    except ValidationError as error:
        raise UserError(
            describe_invalid(error, _("{file} or the environment").format(file=snippet or file))
        ) from None
    except SettingsError as error:
        raise UserError(
            _("A NEWSBAYES_ variable is not valid JSON: {error}.").format(error=error)
        ) from None


@dataclass(frozen=True)
class _Layers:
    spelled: str  # with the environment, so that equal ones give equal settings
    values: tuple[dict[str, Any], ...] = field(compare=False)


@lru_cache(maxsize=8)  # a run asks a dozen times, and a new class is slow to build
def _validated(layers: _Layers) -> Settings:
    class Layered(Settings):
        @classmethod
        def settings_customise_sources(
            cls,
            settings_cls: type[BaseSettings],
            init_settings: PydanticBaseSettingsSource,
            env_settings: PydanticBaseSettingsSource,
            dotenv_settings: PydanticBaseSettingsSource,
            file_secret_settings: PydanticBaseSettingsSource,
        ) -> tuple[PydanticBaseSettingsSource, ...]:
            first, second, last = (
                InitSettingsSource(settings_cls, layer) for layer in layers.values
            )
            return first, second, env_settings, last

    return Settings.model_construct(**dict(Layered()))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise UserError(
            _("{file} cannot be read: {cause}. Check the path.").format(
                file=path, cause=os_error_text(error)
            )
        ) from None
    except UnicodeDecodeError:
        raise UserError(
            _("{file} is not UTF-8, which TOML must be. Save it as UTF-8.").format(file=path)
        ) from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            _(
                "{file} is not valid TOML: {error}.\n"
                'Correct that line; a Chinese key needs quotes, as in "财经" = 0.98.'
            ).format(file=path, error=error)
        ) from None
