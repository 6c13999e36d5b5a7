"""What is wrong with a setting, and how to put it right."""

import os
from difflib import get_close_matches

from pydantic import BaseModel, ValidationError

from newsbayes.errors import UserError
from newsbayes.i18n import _, language, mark
from newsbayes.settings.model import Settings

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


def check_variables() -> None:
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
