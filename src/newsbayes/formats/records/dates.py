"""Cells to the time published. Whatever is unreadable or ambiguous is None."""

import re
import unicodedata
from datetime import date, datetime, timedelta, timezone
from email.utils import parsedate_to_datetime

from newsbayes.formats.records.values import name_of

_BEIJING = timezone(timedelta(hours=8))
_EXCEL_EPOCH = datetime(1899, 12, 30)
_PLAIN = re.compile(r"\d{4}-\d\d-\d\d([ T]([01]\d|2[0-3]):\d\d(:\d\d)?)?", re.A)
_NUMBER = re.compile(r"\d+(\.\d+)?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?")
# Ten digits are otherwise an epoch's seconds, which reach 20... only in 2033.
_COMPACT_HOUR = re.compile(r"20\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([01]\d|2[0-3])")
_HALF = "凌晨|清晨|早晨|早上|上午|中午|下午|傍晚|晚上|晚间|夜间|夜里|深夜"
_CLOCK = (
    r"(?:[\sT,]*(?:(?:[(\[【][^)\]】]{1,9}[)\]】]|(?:星期|礼拜|周|週).)[\s,]*)?"
    rf"(?P<before>{_HALF}|早|晚|[AP]M)?\s*"
    r"(?P<hour>\d\d?)(?::(?=\d)|[时点時點])(?P<minute>\d\d?|半)?"
    r"(?:[:分](?P<second>\d\d?))?(?:\.\d+)?[分秒]?"
    rf"(?:\s*(?P<after>[AP]M|(?:{_HALF})(?![一-龥])))?"
    # 08:05-09:00 is a span of time, and 08:05:00-05:00 has an offset.
    r"(?P<zone>\s*(?:UTC|GMT|Z\b)|\s+(?=[+-]\d)|(?=\+\d\d)|(?(second)(?=-\d\d:?\d\d(?!:))|(?!)))?"
    r"(?P<offset>[+-]\d\d??:?(?:[03]0|45)?(?!\d))?)?"
)
_MORNING = ("AM", "凌晨", "清晨", "早晨", "早上", "早", "上午")
_NIGHT = ("晚上", "晚间", "晚", "夜间", "夜里", "深夜")
_YEAR_FIRST = re.compile(
    r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d) ?[日号]?" + _CLOCK, re.I
)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})" + _CLOCK, re.I)


def orders_of(cell: object) -> set[str] | None:
    """The orders in which a date such as 5/3/2024 can be read, or None for any other form."""
    if not (isinstance(cell, str | list) and (match := _YEAR_LAST.match(_text(cell)))):
        return None
    months = {"day-first": match[2], "month-first": match[1]}
    return {order for order, month in months.items() if int(month) <= 12}


def date_of(cell: object, order: str | None = None) -> datetime | None:
    """The time without a zone. One that had a zone is given in Beijing time."""
    try:
        moment = _parse(cell, order)
        if moment is not None and moment.tzinfo is not None:
            return moment.astimezone(_BEIJING).replace(tzinfo=None)
    except (ValueError, OverflowError, OSError):
        return None
    return moment


def _text(cell: object) -> str:
    return unicodedata.normalize("NFKC", (name_of(cell) or "")[:100])


def _parse(cell: object, order: str | None) -> datetime | None:
    if type(cell) is str and _PLAIN.fullmatch(cell):
        return datetime.fromisoformat(cell)
    if isinstance(cell, datetime):
        return cell
    if isinstance(cell, date):
        return datetime(cell.year, cell.month, cell.day)
    if not (text := _text(cell)):
        return None
    if match := _COMPACT.fullmatch(f"{text}00" if _COMPACT_HOUR.fullmatch(text) else text):
        year, month, day, hour, minute, second = map(int, match.groups("0"))
        return datetime(year, month, day, hour, minute, second)
    if _NUMBER.fullmatch(text):
        return _from_number(float(text))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if match := _YEAR_FIRST.search(text):
        return _with_clock(int(match[1]), int(match[2]), int(match[3]), match)
    if match := _YEAR_LAST.match(text):
        first, second = int(match[1]), int(match[2])
        if not order and first != second and max(first, second) <= 12:
            return None
        is_day_first = order == "day-first" if order else first > second
        month, day = (second, first) if is_day_first else (first, second)
        return _with_clock(int(match[3]), month, day, match)
    if not re.search(r"\d{4}", text):
        return None
    # Mail and RSS dates, and by the same parser 5 March 2024 and Mar 5, 2024, given a time.
    # Its CST is Chicago's, where Java and Unix in China mean Beijing's.
    text = re.sub(r"\b(CST|HKT|(GMT|UTC)\+0?8(:?00)?)\b", "+0800", text)
    half = re.search(r" ?\b([AP]M)\b", text, re.I)
    text = text.replace(half[0], "") if half else text
    moment = parsedate_to_datetime(text if ":" in text else f"{text} 00:00")
    return moment.replace(hour=_hour(moment.hour, half[1].upper())) if half else moment


def _from_number(number: float) -> datetime | None:
    if 20_000 < number < 80_000:  # Excel's days, from 1954 to 2119
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 < number / per_second < 5e9:
            return datetime.fromtimestamp(number / per_second, _BEIJING)
    return None


def _with_clock(year: int, month: int, day: int, clock: re.Match[str]) -> datetime:
    hour, second = int(clock["hour"] or 0), int(clock["second"] or 0)
    minute = 30 if clock["minute"] == "半" else int(clock["minute"] or 0)
    if half := (clock["before"] or clock["after"] or "").upper():
        hour = _hour(hour, half)
    days, hour = divmod(hour, 24) if hour <= 24 or half else (0, hour)
    moment = datetime(year, month, day, hour, minute, second) + timedelta(days)
    offset = re.fullmatch(r"([+-]\d\d??):?([03]0|45)?", clock["offset"] or "+0")
    zone = clock["zone"]
    if zone is None or not (zone.strip() or clock["offset"]) or not offset:
        return moment
    ahead = timedelta(hours=abs(int(offset[1])), minutes=int(offset[2] or 0))
    return moment.replace(tzinfo=timezone(-ahead if offset[1][0] == "-" else ahead))


def _hour(hour: int, half: str) -> int:
    """The hour on a clock of 24, given the part of the day. 晚上12点 is 24, the day's end."""
    if hour > 12:
        return hour
    if half in _MORNING:
        return hour % 12
    if half == "中午":
        return hour if hour > 9 else hour + 12
    if half in _NIGHT and hour % 12 < 5:
        return 24 if hour == 12 else hour
    return hour % 12 + 12
