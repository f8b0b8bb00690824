"""The `secret` flag."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import chain, compress, filterfalse
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from memgc_core.flags.rule import Rule
from memgc_core.secrets import HINT, mask, secret_spans, secrets_in
from memgc_core.secrets.fields import kind_of_field

if TYPE_CHECKING:
    from memgc_core.records import MemoryRecord
    from memgc_core.text.prefilter import Prefilter

# Most values in fields are ids, times and short names, and one pass in C sets those aside.
_PLAINLY_HARMLESS = re.compile(r"[\w.-]{0,19}|[\da-fA-F:.TZ+-]*", re.ASCII).fullmatch


class SecretRule(Rule):
    kind = "secret"

    def suspects(self, prefilter: Prefilter) -> set[int]:
        found = set(self.evidence.positions(prefilter.matching(HINT)))
        for holder in ("metadata", "extra", "tags"):
            found.update(_suspect_holders(list(map(attrgetter(holder), self.evidence.records))))
        return found

    def judge(self, position: int) -> str | None:
        return secret_reason(self.evidence.records[position])


def secret_reason(record: MemoryRecord) -> str | None:
    whats = dict.fromkeys(
        f"{what} in its field '{mask(field)}'" if field else what
        for field, what in secrets_in(record)
    )
    return f"holds {' and '.join(whats)}" if whats else None


def _suspect_holders(holders: list[Any]) -> set[int]:
    """The positions of the dicts or lists that may hold a secret, at any depth.

    Each distinct name and text is tested once, and most stores need no pass record by record.
    """
    distinct = list(dict(zip(map(id, holders), holders, strict=True)).values())
    names, texts = _names_and_texts(distinct)
    # A text can name the value beside it, as an option or a variable's name does.
    labels = texts if "value" in names else (text for text in texts if text[:2] == "--")
    wanted = set(filter(kind_of_field, chain(names, labels))) | _with_secrets(names | texts)
    if not wanted:
        return set()
    suspect = {id(holder) for holder in distinct if _has_any(holder, wanted)}
    return set(compress(range(len(holders)), map(suspect.__contains__, map(id, holders))))


def _names_and_texts(values: list[Any]) -> tuple[set[str], set[str]]:
    names: set[Any] = set()
    texts: set[str] = set()
    while values:
        texts.update(value for value in values if type(value) is str)
        dicts = [value for value in values if type(value) is dict]
        lists = [value for value in values if type(value) is list and not _is_vector(value)]
        names.update(*dicts)
        values = [*chain.from_iterable(map(dict.values, dicts)), *chain.from_iterable(lists)]
    return set(map(str, names)), texts


def _with_secrets(texts: Iterable[str]) -> set[str]:
    texts = list(filterfalse(_PLAINLY_HARMLESS, texts))
    words = filterfalse(str.isdigit, set(" ".join(texts).split()))
    hinted = {word for word in words if HINT.search(word.lower())}
    return (
        {t for t in texts if not hinted.isdisjoint(t.split()) and secret_spans(t)}
        if hinted
        else set()
    )


def _has_any(value: Any, wanted: set[str]) -> bool:
    if type(value) is dict:
        return not wanted.isdisjoint(value) or _has_any(list(value.values()), wanted)
    if type(value) is list:
        return not _is_vector(value) and any(_has_any(item, wanted) for item in value)
    return type(value) is str and value in wanted


def _is_vector(values: list[Any]) -> bool:
    return len(values) > 32 and type(values[0]) is type(values[-1]) is float
