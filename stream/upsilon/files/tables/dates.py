"""Dates as people and spreadsheets write them. A time with no zone is taken as UTC."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from upsilon.errors import Refusal
from upsilon.events import epoch_seconds

_EPOCH, _SPREADSHEET_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_FILLER = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\b(of|at)\b")
_CLOCK = re.compile(
    r"(?:^|[ t])(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?\s*(?:([+-])(\d\d):?(\d\d)?)?$"
)
_YEAR_LAST = re.compile(r"(?:[A-Za-z]+,? )?(\d\d?) ?[./-] ?(\d\d?) ?([./-]) ?(\d{4}|\d\d)(?!\d)").match
_ORDERS = ("day-first", "month-first")


class Doubt(Refusal):
    """A cell that can be read in two ways, which puts its whole column in doubt."""

    def __init__(self, text: str, detail: str) -> None:
        super().__init__(detail)
        self.text = text


def date_parser(texts: Sequence[str], how: str | None) -> Callable[[str], float]:
    """A function from any of these cells to epoch seconds. It raises ValueError for what is no date."""
    if how is not None and how not in _ORDERS:
        fields = re.findall("%[^%]", how)
        if not fields or len(set(fields)) < len(fields):
            raise Refusal(f"--dates takes day-first, month-first, or a format such as %d.%m.%Y, and not {how!r}")
        return lambda text: _seconds(datetime.strptime(text, how))
    day_first = how == "day-first" if how else _is_day_first(texts)

    def parse(text: str) -> float:
        try:
            if text[4:5] == "-" or (len(text) == 8 and text.isdigit()):
                return _seconds(datetime.fromisoformat(text))
        except ValueError:
            pass
        if re.fullmatch(r"\d+([.,]\d+)?", text):
            return _of_number(float(text.replace(",", ".")))
        clock = _CLOCK.search(text := text.lower())
        return _day(text[: clock.start()], day_first) + time_of_day(clock[0]) if clock else _day(text, day_first)

    return parse


def time_of_day(text: str) -> float:
    """In seconds. A workbook's cell has a day before the time, which means nothing."""
    if not (clock := _CLOCK.search(text.lower())):
        raise ValueError
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = clock.groups("")
    hour = int(hours) % 12 + 12 * (half == "p") if half else int(hours)
    if int(hours) > 24 or int(minutes) > 59 or float(seconds or 0) >= 61:
        raise ValueError
    zone = int(sign + "1") * (int(zone_hours or 0) * 60 + int(zone_minutes or 0))
    return (hour * 60 + int(minutes) - zone) * 60 + float(seconds or 0)


def _seconds(moment: datetime) -> float:
    if not 1 < moment.year < 9999:  # databases use these for "never"
        raise ValueError
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _is_day_first(texts: Sequence[str]) -> bool:
    found = list(filter(None, map(_YEAR_LAST, texts)))
    if short := [date.string for date in found if date[3] == "-" and len(date[4]) == 2]:
        raise Doubt(
            short[0], "could start with the day, the month or the year; give its format, as in --dates %y-%m-%d"
        )
    days = [date.string for date in found if int(date[1]) > 12 >= int(date[2])]
    months = [date.string for date in found if int(date[2]) > 12 >= int(date[1])]
    advice = "give --dates day-first or --dates month-first"
    if days and months:
        raise Doubt(days[0], f"is day-first, but {months[0]!r} is month-first; {advice}")
    if not days and not months and (either := [d.string for d in found if 12 >= int(d[1]) != int(d[2]) <= 12]):
        raise Doubt(either[0], f"could be day-first or month-first; {advice}")
    return bool(days)


def _of_number(number: float) -> float:
    if number.is_integer() and 1500 <= number <= 2200:
        return _seconds(datetime(int(number), 1, 1))
    if 2200 < number < 100_000:  # a spreadsheet counts days, and its fractions miss the second by a little
        return round((_SPREADSHEET_EPOCH + timedelta(number) - _EPOCH).total_seconds())
    if 1e8 <= number < 1e14:
        return epoch_seconds(number)
    raise ValueError


@lru_cache(maxsize=4096)
def _day(text: str, day_first: bool) -> float:
    first, second, third = re.findall(r"\d+|[^\W\d]+", _FILLER.sub(" ", text))
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif second.isalpha() or (day_first and first.isdigit()):
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    if len(year) not in (2, 4):
        raise ValueError
    (number,) = [int(month)] if month.isdigit() else [i + 1 for i, name in enumerate(_MONTHS) if name.startswith(month)]
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    return _seconds(datetime(century + int(year), number, int(day)))
