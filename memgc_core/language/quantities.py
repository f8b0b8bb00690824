"""Read amounts, dates and clock times, however they are spelled."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from memgc_core.language import tokens as t
from memgc_core.language.tokens import Token, Unit

AMOUNT, DATE, CLOCK, WEEKDAY = "amount", "date", "clock", "weekday"

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_CLOCK = re.compile(r"(\d\d?)(?:[:.]([0-5]\d))?")
_DAY = re.compile(r"(0?[1-9]|[12]\d|3[01])(?:th)?")
_YEAR = re.compile(r"(?:1[5-9]|2[01])\d\d")
_SHORT_DECIMAL = re.compile(r"\d{1,3}(?:\.\d\d?)?")
_MONEY = ("dollars", "euros", "sterling")
_SCALES = ("100", "1000", "1000000", "1000000000")
# Amounts in different units agree if they are this close, since people round when they convert.
_ROUNDING = 0.03


class Quantity(NamedTuple):
    kind: str
    value: str
    """Canonical, and exact: "3.10" is not "3.1". A date is year-month-day, with any part empty."""
    unit: Unit | None
    end: int
    """The position after its last token."""

    def differs_from(self, other: "Quantity") -> bool:
        """Whether the two cannot be the same: "March" may well be "12 March"."""
        if self.kind == DATE:
            parts = zip(self.value.split("-"), other.value.split("-"), strict=False)
            return any(mine and theirs and mine != theirs for mine, theirs in parts)
        if self.kind == CLOCK:
            return not _readings(self.value) & _readings(other.value)
        if self.unit and other.unit and self.unit != other.unit:
            try:
                mine = float(self.value) * self.unit.size
                theirs = float(other.value) * other.unit.size
            except ValueError:
                return False
            return abs(mine - theirs) > _ROUNDING * max(abs(mine), abs(theirs))
        shorter, longer = sorted((x.value.removesuffix("th") for x in (self, other)), key=len)
        return shorter != longer and not (self.unit is None and longer.startswith(shorter + "."))


def read_quantity(tokens: Sequence[Token], at: int) -> Quantity:
    """The quantity that starts at a number, a month or a weekday."""
    token = tokens[at]
    if token.traits & t.WEEKDAY:
        return Quantity(WEEKDAY, token.stem, None, at + 1)
    ahead = [token.text for token in tokens[at : at + 6]] + [""] * 5
    if date := _date(ahead):
        return Quantity(DATE, date[0], None, at + date[1])
    if clock := _CLOCK.fullmatch(token.text):
        hour, minute = int(clock[1]), clock[2] or "00"
        if ahead[1] in ("am", "pm") and 1 <= hour <= 12:
            hour = hour % 12 + (12 if ahead[1] == "pm" else 0)
            certain = "h" if 10 <= hour <= 12 else ""  # a bare "10:30" may be at night
            return Quantity(CLOCK, f"{hour:02}:{minute}{certain}", None, at + 2)
        if ":" in token.text:
            return Quantity(CLOCK, token.text, None, at + 1)
    value, end = _amount(tokens, at)
    unit = tokens[end].unit if end < len(tokens) else None
    if unit and unit.dimension in _MONEY:
        return _money(value, unit, tokens[end + 1 : end + 2], end + 1)
    return Quantity(AMOUNT, value, unit, end + bool(unit))


def _money(value: str, unit: Unit, following: Sequence[Token], end: int) -> Quantity:
    """ "$19.00" is $19. The sign of "$1.5 million" is read between the number and its scale."""
    for scale in filter(_is_number_word, following):
        if scale.text in _SCALES and _SHORT_DECIMAL.fullmatch(value):
            return Quantity(AMOUNT, str(round(float(value) * int(scale.text))), unit, end + 1)
    return Quantity(AMOUNT, value.removesuffix(".00"), unit, end)


def is_year(quantity: Quantity) -> bool:
    return quantity.unit is None and bool(_YEAR.fullmatch(quantity.value))


def _readings(clock: str) -> set[str]:
    """The 24-hour times that a clock time may mean: "8:30" does not say which half of the day."""
    hour, _, minute = clock.partition(":")
    if clock.endswith("h") or hour.startswith("0") or int(hour) > 12:
        return {clock.removesuffix("h").zfill(5)}
    return {clock.zfill(5), f"{(int(hour) + 12) % 24:02}:{minute}"}


def _date(words: list[str]) -> tuple[str, int] | None:
    """A date at the start of `words`, and how many of them it takes."""
    if iso := _ISO_DATE.fullmatch(words[0]):
        return "-".join(part.lstrip("0") for part in iso.groups()), 1
    day = _DAY.fullmatch(words[0])
    at = (2 if words[1] == "of" else 1) if day else 0
    if words[at] not in _MONTHS:
        return None
    month = _MONTHS.index(words[at]) + 1
    at += 1
    if not day and (day := _DAY.fullmatch(words[at])):
        at += 1
    year_at = at + (words[at] == ",")
    year = words[year_at] if _YEAR.fullmatch(words[year_at]) else ""
    return f"{year}-{month}-{day[1].lstrip('0') if day else ''}", year_at + 1 if year else at


def _amount(tokens: Sequence[Token], at: int) -> tuple[str, int]:
    """Join "twenty five" and "3 million", but neither "20 5" nor "five twenty"."""
    first = tokens[at].text
    if not first.isdecimal() or first.startswith("0") or len(first) > 3:
        return first, at + 1
    total, group, end = 0, int(first), at + 1
    room = 10 if tokens[at].written.isalpha() and group % 10 == 0 and group >= 20 else 0
    while end < len(tokens):
        at_and = room == 100 and tokens[end].text == "and" and _ends_number(tokens, end + 1)
        if not _is_number_word(tokens[end + at_and]):
            break
        end += at_and
        value = int(tokens[end].text)
        if value == 100 and 0 < group < 100:
            group, room = group * 100, 100
        elif value > 100 and group and tokens[end].text in _SCALES and not 0 < total <= value:
            total, group, room = total + group * value, 0, 100
        elif 0 < value < room:
            group, room = group + value, 10 if value % 10 == 0 and value >= 20 else 0
        else:
            break
        end += 1
    return (str(total + group) if end > at + 1 else first), end


def _is_number_word(token: Token) -> bool:
    return token.written.isalpha() and token.text.isdecimal()


def _ends_number(tokens: Sequence[Token], at: int) -> bool:
    """As after the "and" of "a hundred and five", but not of "one hundred and five hundred"."""
    words = list(takewhile(_is_number_word, tokens[at : at + 3]))
    return bool(words) and all(0 < int(token.text) < 100 for token in words)
