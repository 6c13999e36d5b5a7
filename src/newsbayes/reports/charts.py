"""Small SVG charts. Labels stay text, so the reader's browser supplies the Chinese font."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Self

_WIDTH, _RIGHT, _TOP, _PLOT_HEIGHT, _LINE = 460, 440, 34, 220, 18
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_DASHES = ("none", "6 3", "2 3")
_MOST_MARKERS = 20


@dataclass(frozen=True)
class _Axis:
    """Round ticks that cover the values, and where a value falls between two pixels."""

    ticks: list[float]
    low: float
    high: float
    start: float
    end: float
    is_log: bool = False

    @classmethod
    def linear(cls, values: Sequence[float], start: float, end: float) -> Self:
        low, high = min(values, default=0.0), max(values, default=1.0)
        if math.isclose(low, high):
            low, high = low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
        power = 10 ** math.floor(math.log10((high - low) / 5))
        step = next(power * n for n in (1, 2, 5, 10) if (high - low) / (power * n) <= 6)
        if all(float(value).is_integer() for value in values) and high - low > 1:
            step = max(step, 1)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        ticks = [n * step for n in range(first, max(last, first + 1) + 1)]
        return cls(ticks, ticks[0], ticks[-1], start, end)

    @classmethod
    def log(cls, values: Sequence[float], start: float, end: float) -> Self:
        low, high = min(values, default=1.0) / 1.1, max(values, default=1.0) * 1.1
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
        marks = (1, 2, 5) if high / low < 500 else (1,)
        ticks = [n * 10.0**p for p in powers for n in marks if low <= n * 10.0**p <= high]
        return cls(ticks or list(values[:1]), low, high, start, end, is_log=True)

    def __call__(self, value: float) -> float:
        scale = math.log if self.is_log else float
        share = (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
        return round(self.start + share * (self.end - self.start), 1)


def line_chart(
    series: Mapping[str, Sequence[tuple[float, float]]],
    *,
    x_label: str,
    y_label: str,
    title: str,
    log_x: bool = False,
) -> str:
    """A line through each series' (x, y) points, in the order given."""
    left, bottom = 60, _TOP + _PLOT_HEIGHT
    xs, ys = ([point[n] for line in series.values() for point in line] for n in (0, 1))
    x = (_Axis.log if log_x else _Axis.linear)(xs, left, _RIGHT)
    y = _Axis.linear(ys, bottom, _TOP)
    parts = _x_axis(x, bottom, x_label)
    for tick in y.ticks:
        parts.append(f'<path d="M{left} {y(tick)}H{_RIGHT}" stroke="#e3e3e3"/>')
        parts.append(_text(left - 6, y(tick) + 4, _number(tick), "end"))
    turned = _text(-(_TOP + bottom) / 2, 14, y_label, "middle")
    parts.append(f'<g transform="rotate(-90)">{turned}</g>')

    legend_x, legend_y = left, bottom + 56
    for number, (name, line) in enumerate(series.items()):
        colour = _COLOURS[number % len(_COLOURS)]
        dash = _DASHES[number // len(_COLOURS) % len(_DASHES)]
        stroke = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dash}"'
        points = [(x(across), y(up)) for across, up in line]
        parts.append(f'<polyline points="{" ".join(f"{a},{b}" for a, b in points)}" {stroke}/>')
        if len(points) <= _MOST_MARKERS:
            parts += [f'<circle cx="{a}" cy="{b}" r="2.5" fill="{colour}"/>' for a, b in points]
        name = _shortened(name, _RIGHT - left - 20)
        if legend_x > left and legend_x + 20 + _pixels(name) > _WIDTH:
            legend_x, legend_y = left, legend_y + _LINE
        parts.append(f'<path d="M{legend_x} {legend_y - 4}h16" {stroke}/>')
        parts.append(_text(legend_x + 20, legend_y, name))
        legend_x += 34 + _pixels(name)
    return _svg(parts, legend_y + 10, title)


def bar_chart(values: Mapping[str, float], *, x_label: str, title: str) -> str:
    """A horizontal bar a value, from zero, in the order given."""
    names = [_shortened(name, 210) for name in values]
    left, bottom = 16 + max(map(_pixels, names), default=0), _TOP + _LINE * len(values) + 4
    x = _Axis.linear([0, *values.values()], left, _RIGHT - 30)
    parts = _x_axis(x, bottom, x_label)
    for number, (name, value) in enumerate(zip(names, values.values(), strict=True)):
        middle = _TOP + _LINE * number + 11
        bar = f'd="M{x(0)} {middle}H{x(value)}" stroke="{_COLOURS[0]}" stroke-width="12"'
        parts += [f"<path {bar}/>", _text(left - 6, middle + 4, name, "end")]
        parts.append(_text(max(x(0), x(value)) + 4, middle + 4, _number(round(value, 3))))
    return _svg(parts, bottom + 42, title)


def data_uri(svg: str) -> str:
    """The only form in which Prefect's Markdown shows a chart."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def _x_axis(x: _Axis, bottom: float, label: str) -> list[str]:
    parts = [_text((x.start + x.end) / 2, bottom + 34, label, "middle")]
    for tick in x.ticks:
        parts.append(f'<path d="M{x(tick)} {_TOP}V{bottom}" stroke="#e3e3e3"/>')
        parts.append(_text(x(tick), bottom + 16, _number(tick), "middle"))
    return parts


def _svg(parts: Sequence[str], height: float, title: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" font-family="sans-serif" font-size="12" fill="#222">'
        f'<rect width="100%" height="100%" fill="#fff"/>'
        f'<g font-size="13" font-weight="bold">{_text(_WIDTH / 2, 18, title, "middle")}</g>'
        f"{''.join(parts)}</svg>"
    )


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    # One control character would make the whole image invalid XML.
    printable = "".join(char if char.isprintable() else " " for char in text)
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(printable)}</text>'


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:g}"


def _pixels(text: str) -> int:
    return sum(7 if char.isascii() else 12 for char in text)


def _shortened(text: str, pixels: int) -> str:
    kept = text[:pixels]
    while _pixels(kept) > pixels:
        kept = kept[:-1]
    return text if kept == text else f"{kept[:-1]}…"
