"""Node attributes as columns, which can be read as labels, numbers or dates, and tested."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from crawler.conditions import Condition
from crawler.walking.arrays import Array
from oracles.errors import InputError

MISSING = 0
"""The code of a node that has no value."""

_FLAGS = {"true": 1.0, "false": 0.0}
_PERIOD = re.compile(r"(\d{4})(?:-(\d\d))?(?:-(\d\d))?")
_LAST_YEAR = 9998
_MILLISECONDS_FROM = 1e11  # as seconds, this would be the year 5138


class Column:
    """One attribute of some nodes. Node i has the value whose text is `labels[codes[i]]`."""

    def __init__(self, name: str, labels: Sequence[str], codes: Array) -> None:
        self.name, self.labels, self.codes = name, labels, codes

    @classmethod
    def of(cls, name: str, values: Iterable[Any]) -> "Column":
        """None and the empty text are missing values."""
        numbering: defaultdict[str, int] = defaultdict(count(1).__next__, {"": MISSING})
        codes = [MISSING if value is None else numbering[str(value)] for value in values]
        return cls(name, list(numbering), np.array(codes, np.int64))

    @classmethod
    def of_counts(cls, name: str, counts: Array) -> "Column":
        """A negative count is a missing value."""
        distinct, codes = np.unique(np.r_[-1, np.maximum(counts, -1)], return_inverse=True)
        return cls(name, ["", *map(str, distinct[1:].tolist())], codes[1:])

    def numbers(self) -> Array:
        """Each node's value, with true as 1, and NaN where it is missing or not finite."""
        if (text := self._first_unread(self._numbers)) is not None:
            raise InputError(f"{self.name!r} has no mean or median, as {text!r} is not a number")
        numbers: Array = np.where(np.isfinite(self._numbers), self._numbers, np.nan)[self.codes]
        return numbers

    def by_year(self) -> "Column":
        """Dates as their years. Any other column stays as it is."""
        if not all(map(_is_date, self.labels[1:])):
            return self
        years = Column.of(self.name, (label[:4] for label in self.labels))
        return Column(self.name, years.labels, years.codes[self.codes])

    def meets(self, condition: Condition) -> Array:
        """Which nodes meet the condition. A node without a value meets none."""
        _, operator, value = condition
        period, number = _period(value), _number(value)
        if period and (math.isnan(number) or any(map(_is_date, self.labels))):
            scale = self._times
            before, after = scale < period[0], scale >= period[1]
        else:
            scale = self._numbers
            before, after = scale < number, scale > number
        if operator in ("=", "!="):
            same = ~(before | after | np.isnan(scale)) & bool(period or not math.isnan(number))
            if re.match(r"0\d", value):  # a code such as 007 is not the number 7
                same[:] = False
            same |= np.array([label == value for label in self.labels])
            chosen = same if operator == "=" else ~same
        elif math.isnan(number) and not period:
            raise InputError(f"{condition} needs a number, or a date like 2023-05-31")
        elif len(scale) > 1 and np.isnan(scale).all():
            raise InputError(
                f"{condition} cannot be tested: {self.labels[1]!r} is no number or ISO date"
            )
        else:
            sides = {"<": before, ">": after, "<=": ~after, ">=": ~before}
            chosen = sides[operator] & ~np.isnan(scale)
        chosen[MISSING] = False
        met: Array = chosen[self.codes]
        return met

    @cached_property
    def _numbers(self) -> Array:
        return np.fromiter(map(_number, self.labels), float, len(self.labels))

    @cached_property
    def _times(self) -> Array:
        return np.fromiter(map(_time, self.labels), float, len(self.labels))

    def _first_unread(self, numbers: Array) -> str | None:
        unread = (self.labels[code] for code in np.flatnonzero(np.isnan(numbers)).tolist())
        return next((text for text in unread if text.lower() not in ("", "nan")), None)


class NodeTable:
    """The attributes of some nodes, each made into a column when it is first wanted.

    Each of `degrees`, of which one is named `degree`, is a column too, unless the source has an
    attribute of that name. A negative degree is unknown, and one that is `cut` is a lower bound.
    """

    def __init__(
        self,
        degrees: Mapping[str, Array],
        values: Callable[[str], Iterable[Any]],
        cut: Array | None = None,
    ) -> None:
        self.degrees, self._values = degrees, values
        self.cut = np.zeros(len(self), bool) if cut is None else cut
        self._columns: dict[str, Column] = {}

    def __len__(self) -> int:
        return len(self.degrees["degree"])

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            column = Column.of(name, self._values(name))
            if name in self.degrees and len(column.labels) == 1:
                column = Column.of_counts(name, self.degrees[name])
            self._columns[name] = column
        return self._columns[name]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return _FLAGS.get(text.lower(), math.nan)


def _is_date(text: str) -> bool:
    return text[4:5] == "-" and not math.isnan(_time(text))


def _time(text: str) -> float:
    """Seconds since 1970, from an ISO date, a year, or a count of seconds or milliseconds."""
    try:
        if text[4:5] == "-":
            moment = datetime.fromisoformat(f"{text}-01" if len(text) == 7 else text)
        elif (number := float(text)) > _LAST_YEAR:
            return number / 1000 if number > _MILLISECONDS_FROM else number
        else:
            moment = datetime(int(number), 1, 1)
    except (ValueError, OverflowError):
        return math.nan
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _period(text: str) -> tuple[float, float] | None:
    """When a year, month, day or moment begins, and when the next one does."""
    begin = _time(text)
    if math.isnan(begin):
        return None
    if not (match := _PERIOD.fullmatch(text)):
        return (begin, math.nextafter(begin, math.inf)) if _is_date(text) else None
    _, month, day = match.groups()
    if int(match[1]) > _LAST_YEAR:
        return None
    later = datetime.fromtimestamp(begin, UTC) + timedelta(1 if day else 31 if month else 366)
    return begin, (later if day else later.replace(day=1)).timestamp()
