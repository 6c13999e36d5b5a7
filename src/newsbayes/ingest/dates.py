"""Cells to the time published. Whatever is unreadable or ambiguous is None."""

import re
import unicodedata
from datetime import date, datetime, timedelta, timezone
from email.utils import parsedate_to_datetime

from newsbayes.ingest.values import name_of

_BEIJING = timezone(timedelta(hours=8))
_EXCEL_EPOCH = datetime(1899, 12, 30)
_NUMBER = re.compile(r"\d+(\.\d+)?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?")
_CLOCK = (
    r"(?:[\sT,]*(?:(?:星期|周).\s*)?(?P<before>上午|下午|晚上)?\s*"
    r"(?P<hour>\d\d?)[:时点](?P<minute>\d\d?)(?:[:分](?P<second>\d\d?))?(?:\.\d+)?"
    r"(?:\s*(?P<after>[AP]M))?(?P<zone>\s*(?:UTC|GMT)|\s+(?=[+-]\d))?(?P<offset>[+-]\d\d?:?(?:[03]0)?)?)?"
)
_YEAR_FIRST = re.compile(
    r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d) ?[日号]?" + _CLOCK, re.I
)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})" + _CLOCK, re.I)


def date_of(cell: object) -> datetime | None:
    try:
        moment = _parse(cell)
        if moment is not None and moment.tzinfo is not None:
            return moment.astimezone(_BEIJING).replace(tzinfo=None)
    except (ValueError, OverflowError, OSError):
        return None
    return moment


def _parse(cell: object) -> datetime | None:
    if isinstance(cell, datetime):
        return cell
    if isinstance(cell, date):
        return datetime(cell.year, cell.month, cell.day)
    text = unicodedata.normalize("NFKC", (name_of(cell) or "")[:100])
    if not text:
        return None
    if match := _COMPACT.fullmatch(text):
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
        month, day = sorted((int(match[1]), int(match[2])))
        return _with_clock(int(match[3]), month, day, match) if day > 12 or day == month else None
    has_year = re.search(r"\d{4}", text)
    # Mail and RSS dates, and by the same parser 5 March 2024 and Mar 5, 2024, given a time.
    if not has_year:
        return None
    moment = parsedate_to_datetime(text if ":" in text else f"{text} 00:00")
    if half := re.search(r"\b[AP]M\b", text.upper()):
        return moment.replace(hour=_hour(moment.hour, half[0]))
    return moment


def _from_number(number: float) -> datetime | None:
    if 20_000 < number < 80_000:  # Excel's days, from 1954 to 2119
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 < number / per_second < 5e9:
            return datetime.fromtimestamp(number / per_second, _BEIJING)
    return None


def _with_clock(year: int, month: int, day: int, clock: re.Match[str]) -> datetime:
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if half := (clock["before"] or clock["after"] or "").upper():
        hour = _hour(hour, half)
    offset = re.fullmatch(r"([+-]\d\d??):?([03]0)?", clock["offset"] or "+0")
    if not (clock["zone"] and offset):
        return datetime(year, month, day, hour, minute, second)
    zone = timezone(timedelta(hours=float(offset[1] + (".5" if offset[2] == "30" else ""))))
    return datetime(year, month, day, hour, minute, second, tzinfo=zone)


def _hour(hour: int, half: str) -> int:
    return hour % 12 + (0 if half in ("上午", "AM") else 12)
