"""The settings as one typed model: flag, then environment, then newsbayes.toml, then default."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError, model_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from newsbayes.errors import UserError
from newsbayes.formats.records.options import Limits, ReadOptions
from newsbayes.i18n import Language, _, language, mark, os_error_text
from newsbayes.models.encoder.options import EncoderOptions
from newsbayes.models.recipes import (
    BayesOptions,
    Bounds,
    KnownRecipe,
    PaperOptions,
    Recipe,
    Targets,
)
from newsbayes.settings.service import (
    AlertOptions,
    DaskOptions,
    DeskOptions,
    Retention,
    Schedule,
    ServerOptions,
)
from newsbayes.settings.sources import FeedOptions, Source
from newsbayes.settings.storage import StorageOptions
from newsbayes.settings.training import DriftOptions, GateOptions, LabelOptions, TextOptions

SETTINGS_FILE = "newsbayes.toml"


class Settings(BaseSettings):
    """Each key is also an environment variable, such as NEWSBAYES_TEXT__ENGINE."""

    model_config = SettingsConfigDict(
        env_prefix="NEWSBAYES_", env_nested_delimiter="__", extra="forbid", frozen=True
    )

    recipe: KnownRecipe = Field("bayes", description=mark("bayes, nbsvm or paper."))
    language: Language = Field("en", description=mark("Of reports and messages: en or zh."))
    workers: int = Field(
        0, ge=0, description=mark("Processes for the heavy steps; 0 is one a core.")
    )
    classes: dict[str, tuple[str, ...]] = Field(
        {}, description=mark("The only classes, by name, each with its keywords, if any.")
    )
    text: TextOptions = TextOptions()
    labels: LabelOptions = LabelOptions()
    targets: Targets = Targets()
    bayes: BayesOptions = BayesOptions()
    paper: PaperOptions = PaperOptions()
    encoder: EncoderOptions = EncoderOptions()
    bounds: Bounds = Bounds()
    read: ReadOptions = ReadOptions()
    sources: tuple[Source, ...] = ()
    feed: FeedOptions = FeedOptions()
    limits: Limits = Limits()
    gate: GateOptions = GateOptions()
    drift: DriftOptions = DriftOptions()
    schedule: Schedule = Schedule()
    server: ServerOptions = ServerOptions()
    desk: DeskOptions = DeskOptions()
    alerts: AlertOptions = AlertOptions()
    retention: Retention = Retention()
    storage: StorageOptions = StorageOptions()
    dask: DaskOptions = DaskOptions()

    @model_validator(mode="after")
    def _one_target_a_class(self) -> Self:
        if both := self.targets.precision.keys() & self.targets.recall.keys():
            raise ValueError(
                _("{label} has a precision and a recall target; keep one").format(label=min(both))
            )
        return self

    def chosen_recipe(self) -> Recipe:
        """The recipe, without the sections that it does not read."""
        common = Recipe(name=self.recipe, targets=self.targets, bounds=self.bounds)
        section = common.method.section
        return common.model_copy(update={section: getattr(self, section)})

    def worker_count(self) -> int:
        allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
        return self.workers or allowed or os.cpu_count() or 1


def load_settings(
    workspace: Path, *, snippet: Path | None = None, flags: Mapping[str, object] | None = None
) -> Settings:
    """The workspace's settings. A `snippet` file counts as flags do, and None is no flag."""
    _check_variables()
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


# pydantic's own messages are in English only.
_WRONG_FORM = mark("its form is wrong")
_EXPECTED = {
    "int_type": mark("it must be a whole number"),
    "float_type": mark("it must be a number"),
    "bool_type": mark("it must be true or false"),
    "string_type": mark("it must be a text in quotes"),
    "literal_error": mark("it must be one of {expected}"),
    "greater_than": mark("it must be over {gt}"),
    "greater_than_equal": mark("it must be at least {ge}"),
    "less_than": mark("it must be under {lt}"),
    "less_than_equal": mark("it must be at most {le}"),
    "missing": mark("it is missing"),
}


def describe_invalid(error: ValidationError, where: str) -> str:
    """The first fault and its fix. It leaves the value out, which may be an alert's secret URL."""
    fault = error.errors(include_input=False)[0]
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] != "extra_forbidden":
        cause = fault["msg"].removeprefix("Value error, ")
        if language() != "en" and fault["type"] != "value_error":
            kind = fault["type"].replace("_parsing", "_type").replace("_from_float", "_type")
            cause = _(_EXPECTED.get(kind, _WRONG_FORM)).format(**fault.get("ctx", {}))
            cause = cause.replace("' or '", "', '")
        if key:
            message = _("Invalid setting {key}: {cause}.\nCorrect it in {where}.")
        else:
            message = _("Invalid setting: {cause}.\nCorrect it in {where}.")
        return message.format(key=key, cause=cause, where=where)
    if close := get_close_matches(key, _keys(), n=1, cutoff=0.6):
        message = _("Unknown setting {key}.\nDid you mean {close}? Correct it in {where}.")
        return message.format(key=key, close=close[0], where=where)
    return _("Unknown setting {key}.\nRemove it in {where}.").format(key=key, where=where)


def _check_variables() -> None:
    """Only near misses are refused: Kubernetes, for one, sets variables with our prefix."""
    ours = ["NEWSBAYES_" + key.upper().replace(".", "__") for key in _keys()]
    given = {name for name in map(str.upper, os.environ) if name.startswith("NEW")}
    for name in given - set(ours):
        is_nested = any(name.startswith(f"{known}__") for known in ours)
        if not is_nested and (close := get_close_matches(name, ours, n=1, cutoff=0.94)):
            raise UserError(
                _("Unknown variable {name}.\nDid you mean {close}?").format(
                    name=name, close=close[0]
                )
            )


def _keys() -> list[str]:
    sections = {name: field.default for name, field in Settings.model_fields.items()}
    tables = {name: value for name, value in sections.items() if isinstance(value, BaseModel)}
    return [*sections, *(f"{name}.{key}" for name, table in tables.items() for key in dict(table))]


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
