"""Small SVG charts. Labels stay text, so the reader's browser supplies the Chinese font."""

import base64
import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from html import escape
from typing import Self

_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM, _LINE = 460, 60, 440, 34, 254, 18
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#999999")
_MOST_MARKERS = 20


@dataclass(frozen=True)
class Chart:
    title: str
    svg: str

    @property
    def uri(self) -> str:
        """The image as an address: the only form in which Prefect's Markdown shows it."""
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"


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
            low, high = (low - abs(low) / 10, high) if low else (0, 1)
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

    @classmethod
    def days(cls, days: Sequence[date]) -> Self:
        return cls.steps(min(days).toordinal(), max(days).toordinal())

    @classmethod
    def steps(cls, first: int, last: int) -> Self:
        """Over whole numbers, with ticks counted back from the last."""
        ticks = [float(n) for n in range(last, first - 1, -((last - first) // 6 + 1))]
        return cls(ticks, first - 0.5, last + 0.5, _LEFT, _RIGHT)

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
) -> Chart:
    """A line through each series' (x, y) points, in the order given."""
    xs, ys = ([point[n] for line in series.values() for point in line] for n in (0, 1))
    x = (_Axis.log if log_x else _Axis.linear)(xs, _LEFT, _RIGHT)
    y = _Axis.linear(ys, _BOTTOM, _TOP)
    parts = [*_x_axis(x, _BOTTOM), *_y_axis(y, y_label)]
    parts.append(_text((_LEFT + _RIGHT) / 2, _BOTTOM + 34, x_label, "middle"))
    for number, line in enumerate(series.values()):
        parts += _line([(x(across), y(up)) for across, up in line], _colour(number))
    return _with_legend(parts, list(series), _BOTTOM + 56, title)


def time_chart(
    series: Mapping[str, Sequence[tuple[date, float]]], *, title: str, as_percent: bool = False
) -> Chart:
    """A line through each series' (day, y) points. An axis of percentages starts at zero."""
    x = _Axis.days([day for line in series.values() for day, _ in line])
    ys = [up for line in series.values() for _, up in line]
    y = _Axis.linear([0, *ys] if as_percent else ys, _BOTTOM, _TOP)
    parts = [*_x_axis(x, _BOTTOM, _day), *_y_axis(y, "", _percent if as_percent else _number)]
    for number, line in enumerate(series.values()):
        parts += _line([(x(day.toordinal()), y(up)) for day, up in line], _colour(number))
    return _with_legend(parts, list(series), _BOTTOM + 40, title)


def run_chart(
    days: Sequence[date],
    series: Mapping[str, Sequence[tuple[int, float]]],
    *,
    title: str,
    dotted: Collection[str] = (),
) -> Chart:
    """Runs at even steps, each under its day. A point is (run, y); `dotted` series have no line."""
    x = _Axis.steps(0, len(days) - 1)
    y = _Axis.linear([up for line in series.values() for _, up in line], _BOTTOM, _TOP)
    parts = [*_x_axis(x, _BOTTOM, lambda run: f"{days[round(run)]:%m-%d}"), *_y_axis(y, "")]
    for number, (name, line) in enumerate(series.items()):
        draw = _dots if name in dotted else _line
        parts += draw([(x(run), y(up)) for run, up in line], _colour(number))
    return _with_legend(parts, list(series), _BOTTOM + 40, title)


def stacked_chart(series: Mapping[str, Mapping[date, int]], *, title: str) -> Chart:
    """A bar a day, made of each series' count for it."""
    totals: Counter[date] = Counter()
    for counts in series.values():
        totals.update(counts)
    x, y = _Axis.days(list(totals)), _Axis.linear([0, *totals.values()], _BOTTOM, _TOP)
    parts = [*_x_axis(x, _BOTTOM, _day), *_y_axis(y, "")]
    pitch = (_RIGHT - _LEFT) / (x.high - x.low)
    width = round(min(0.8 * pitch, 40) if pitch > 4 else pitch, 2)
    below: Counter[date] = Counter()
    for number, counts in enumerate(series.values()):
        bars = "".join(
            f"M{x(day.toordinal())} {y(below[day])}V{y(below[day] + count)}"
            for day, count in counts.items()
        )
        parts.append(f'<path d="{bars}" stroke="{_colour(number)}" stroke-width="{width}"/>')
        below.update(counts)
    return _with_legend(parts, list(series), _BOTTOM + 40, title)


def bar_chart(values: Mapping[str, float], *, x_label: str, title: str) -> Chart:
    """A horizontal bar a value, from zero, in the order given."""
    names = [_wrapped(name, 210) for name in values]
    left = 16 + max((_pixels(line) for lines in names for line in lines), default=0)
    x = _Axis.linear([0, *values.values()], left, _RIGHT - 30)
    parts, top = [], float(_TOP)
    for lines, value in zip(names, values.values(), strict=True):
        middle = top + 4 + 7 * len(lines)
        bar = f'd="M{x(0)} {middle}H{x(value)}" stroke="{_COLOURS[0]}" stroke-width="12"'
        parts.append(f"<path {bar}/>")
        parts += [_text(left - 6, top + 15 + 14 * n, line, "end") for n, line in enumerate(lines)]
        parts.append(_text(max(x(0), x(value)) + 4, middle + 4, _number(round(value, 3))))
        top += 6 + 14 * len(lines)
    parts.append(_text((x.start + x.end) / 2, top + 38, x_label, "middle"))
    return _chart([*_x_axis(x, top + 4), *parts], top + 46, title)


def sparkline(values: Sequence[int], *, title: str) -> Chart:
    """Counts at even steps, as bars the height of a line of text."""
    highest = max([1, *values])
    bars = "".join(f"M{n}.5 20v-{20 * value / highest:.1f}" for n, value in enumerate(values))
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="90" height="20" '
        f'viewBox="0 0 {len(values)} 20" preserveAspectRatio="none">'
        f'<path d="{bars}" stroke="{_COLOURS[0]}" stroke-width="0.8"/></svg>'
    )
    return Chart(title, svg)


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _line(points: Sequence[tuple[float, float]], colour: str) -> list[str]:
    path = " ".join(f"{a},{b}" for a, b in points)
    line = f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>'
    return [line, *_dots(points if len(points) <= _MOST_MARKERS else [], colour, 2.5)]


def _dots(points: Sequence[tuple[float, float]], colour: str, radius: float = 4) -> list[str]:
    return [f'<circle cx="{a}" cy="{b}" r="{radius}" fill="{colour}"/>' for a, b in points]


def _x_axis(x: _Axis, bottom: float, spell: Callable[[float], str] | None = None) -> list[str]:
    parts = []
    for tick in x.ticks:
        parts.append(f'<path d="M{x(tick)} {_TOP}V{bottom}" stroke="#e3e3e3"/>')
        parts.append(_text(x(tick), bottom + 16, (spell or _number)(tick), "middle"))
    return parts


def _y_axis(y: _Axis, label: str, spell: Callable[[float], str] | None = None) -> list[str]:
    turned = _text(-(_TOP + _BOTTOM) / 2, 14, label, "middle")
    parts = [f'<g transform="rotate(-90)">{turned}</g>']
    for tick in y.ticks:
        parts.append(f'<path d="M{_LEFT} {y(tick)}H{_RIGHT}" stroke="#e3e3e3"/>')
        parts.append(_text(_LEFT - 6, y(tick) + 4, (spell or _number)(tick), "end"))
    return parts


def _with_legend(parts: list[str], names: Sequence[str], top: float, title: str) -> Chart:
    x, y = _LEFT, top
    for number, name in enumerate(names):
        lines = _wrapped(name, _RIGHT - _LEFT - 16)
        if x > _LEFT and x + 16 + _pixels(name) > _RIGHT:
            x, y = _LEFT, y + _LINE
        parts.append(
            f'<rect x="{x}" y="{y - 10}" width="11" height="11" fill="{_colour(number)}"/>'
        )
        parts += [_text(x + 16, y + _LINE * n, line) for n, line in enumerate(lines)]
        x, y = x + 30 + _pixels(name), y + _LINE * (len(lines) - 1)
    return _chart(parts, y + 10, title)


def _chart(parts: Sequence[str], height: float, title: str) -> Chart:
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" xml:lang="zh-Hans" width="{_WIDTH}" '
        f'height="{height}" viewBox="0 0 {_WIDTH} {height}" font-family="sans-serif" '
        f'font-size="12" fill="#222"><rect width="100%" height="100%" fill="#fff"/>'
        f'<g font-size="13" font-weight="bold">{_text(_WIDTH / 2, 18, title, "middle")}</g>'
        f"{''.join(parts)}</svg>"
    )
    return Chart(title, svg)


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    # One control character would make the whole image invalid XML.
    printable = "".join(char if char.isprintable() else " " for char in text)
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(printable)}</text>'


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:g}"


def _percent(value: float) -> str:
    return f"{100 * value:g}%"


def _day(ordinal: float) -> str:
    return f"{date.fromordinal(round(ordinal)):%m-%d}"


def _pixels(text: str) -> int:
    return sum(7 if char.isascii() else 12 for char in text)


def _wrapped(text: str, pixels: int) -> list[str]:
    """The whole text, in lines of at most this width."""
    lines = [""]
    for char in text:
        if _pixels(lines[-1] + char) > pixels:
            lines.append("")
        lines[-1] += char
    return lines
