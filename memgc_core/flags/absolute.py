"""Rewrite a text so that it means the same on whatever day it is read."""

from collections.abc import Iterable
from datetime import date

from memgc_core.text.lexicon import Lexicon
from memgc_core.text.time import Mention
from memgc_core.text.tokens import in_place


def with_absolute_dates(
    text: str, mentions: Iterable[Mention], written: date, lexicon: Lexicon
) -> str:
    """The text with a date in place of each of these times, and the day of writing after it.

    A time with two readings, such as "next Friday", keeps its words: a guess would become a fact.
    """
    for mention in sorted(mentions, key=lambda mention: -mention.start):
        if wording := _wording(mention, written, lexicon):
            before, after = text[: mention.start], text[mention.end :]
            if lexicon.pattern("leads_with_preposition").search(in_place(before)):
                wording = wording.partition(" ")[2]
            elif text[mention.start].isupper() and not before.rstrip()[-1:].isalnum():
                wording = wording[0].upper() + wording[1:]
            text = before + wording + after
    body = text.rstrip()
    stop = "." if body.endswith(".") else ""
    stamp = lexicon.lists.tables["absolute_wording"]["stamp"].format(day=written)
    return f"{body.removesuffix(stop)} {stamp}{stop}"


def _wording(mention: Mention, written: date, lexicon: Lexicon) -> str | None:
    """It opens with a preposition."""
    parts, tables = mention.parts, lexicon.lists.tables
    wordings, day = tables["absolute_wording"], mention.last_day(written)
    if day is None:
        return None
    if "near" in parts:
        name = parts["near"] if parts["near"] in wordings else "day"
    elif "count" in parts:
        is_exact = parts["count"] not in tables["vague_counts"]
        name = "about" if is_exact and parts["unit"] in tables["exact_units"] else ""
    elif "period" in parts and parts["which"] not in tables["steps"]:
        name = "day"  # The end of a period.
    elif parts.get("period") in tables["weekdays"]:
        name = "" if tables["steps"][parts["which"]] else "day"
    else:
        name = parts.get("period") or ("day" if parts.keys() & {"day", "weekday"} else "month")
    month = next(word for word, number in tables["months"].items() if number == day.month)
    wording: str = wordings.get(name, "")
    return wording.format(day=day, month=month.capitalize(), year=day.year) or None
