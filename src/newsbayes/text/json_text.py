"""Any reader's cells as JSON."""

import json


def cells_json(cells: object) -> str:
    """The cells, or one of them, as JSON. Times, bytes and decimals become text, NaN null."""
    try:
        return _ENCODER.encode(cells)
    except ValueError:
        loose = json.dumps(cells, default=_as_text)
        return _ENCODER.encode(json.loads(loose, parse_constant=lambda _: None))


def _as_text(value: object) -> str:
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_as_text
)
