"""The fields and tags by which a record itself says that it should stay.

Owners spell these in every way, so a mark is known by the words in it, and doubt keeps the record.
"""

import re
from functools import lru_cache

from memgc_core.fields import Role, is_like, leaves, role_of, time_in
from memgc_core.records import MemoryRecord
from memgc_core.times import DAY_MS

_YES, _NO = {"true", "yes", "y", "t", "x", "1", "on"}, {"false", "no", "n", "f", "0", "off", "none"}
_KEEPING = re.compile(
    r"\b(?:pin(?:ned)?|sticky|star(?:red)?|favou?rite|keep|core|locked|protected|immutable|hold"
    r"|permanent(?:ly)?|persist(?:ent)?|forever|evergreen|indefinite(?:ly)?|long term|important"
    r"|critical|(?:never|not|no|dont) (?:delete|forget|expir\w+|decay|prune|remove))\b"
)
_KEPT_TYPE = re.compile(r"\b(?:instructions?|rules?|directive|identity|allerg\w+|medical)\b")
_IMPORTANCE = re.compile(r"importance|priority|salience|significance|criticality|severity|^weight$")
_HIGH = re.compile(r"\b(?:high(?:est)?|critical|crucial|urgent|vital|essential|top|p[01])\b")
_ENDING = re.compile(r"expir|decay|prun|delet|forget|evict|ttl|ephemeral|temporary|transient")
_DAY_AHEAD = re.compile(r"\b(?:due|remind\w*|date|deadline|until|start\w*|ends?|at|on|expir\w+)\b")
# Any other field that is set to true may be the owner's way to say "keep this".
_PLAIN_SWITCH = (
    r"(is|can)?(temp(orary)?|ephemeral|transient|expires?|decays?|deletable|prunable|processed"
    r"|embedded|indexed|synced|synthesized|infer(red)?|auto\w*|public)"
)


def keep_mark(record: MemoryRecord, now: int) -> str | None:
    """The name of the first such field, or the first such tag."""
    for name, value in leaves(record):
        if _says_keep(name, value) or _is_still_current(name, value, record, now):
            return name
    return next((tag for tag in record.tags if _is_keeping_word(_spaced(tag))), None)


def _says_keep(name: str, value: object) -> bool:
    if not isinstance(value, str | int | float) or value == "":
        return False
    words, said = _spaced(name), str(value).lower()
    if _IMPORTANCE.search(words):
        return _is_high(said, is_rank="priority" in words)
    if _KEEPING.search(words) or "retention" in words:
        return said not in _NO and said not in ("short", "temporary")
    if role_of(name, value) is Role.LIFECYCLE:
        return bool(_KEEPING.search(said))
    if _ENDING.search(words) and said in (*_NO, "never", "-1"):
        return True
    if said in ("true", "yes"):
        return not is_like(_PLAIN_SWITCH, name)
    return len(said) < 24 and not said.isdigit() and _is_keeping_word(_spaced(said))


def _is_keeping_word(words: str) -> bool:
    is_high = _IMPORTANCE.search(words) and _HIGH.search(words)
    return bool(is_high or _KEEPING.search(words) or _KEPT_TYPE.search(words))


def _is_still_current(name: str, value: object, record: MemoryRecord, now: int) -> bool:
    """Whether a field names a day still ahead, or shows a later use than the record's own times."""
    if role_of(name, value) is Role.TIME:
        return (time_in(value) or 0) > (record.last_active_at or now) + DAY_MS
    return bool(_DAY_AHEAD.search(_spaced(name))) and (time_in(value) or 0) > now


def _is_high(said: str, *, is_rank: bool) -> bool:
    """Whether an importance is high on any usual scale: to 1, 5, 10 or 100, or a rank from 0."""
    try:
        number = float(said)
    except ValueError:
        return said in _YES or said == "important" or bool(_HIGH.search(_spaced(said)))
    return 0.7 <= number <= 1 or 4 <= number <= 10 or number >= 70 or (is_rank and number == 0)


@lru_cache(maxsize=16_384)
def _spaced(name: str) -> str:
    """A name's words in lower case: "doNotDelete" and "do-not-delete" are "do not delete"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", str(name).replace("'", "")).lower()
