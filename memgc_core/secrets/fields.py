"""Values that are secrets because of their field's name: `{"api_key": …}`, `{"cookie": …}`."""

import re
from collections.abc import Callable
from functools import lru_cache

from memgc_core.secrets import shapes
from memgc_core.secrets.shapes import COOKIE, PASSWORD, PIN, TOKEN
from memgc_core.secrets.words import pattern

_FIELD, _HARMLESS_FIELD = re.compile(pattern("field")), re.compile(pattern("harmless_field"))
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[ .-]")


def _is_stated(value: str) -> bool:
    """Whether it is a value, as opposed to a remark such as "ask the team"."""
    parts = value.split()
    if len(parts) == 1:
        return shapes.is_given_password(value)
    return shapes.ORDINARY.isdisjoint(map(str.lower, parts[1:])) or _is_credential(value)


def _is_credential(value: str) -> bool:
    """Whether it, or its last word as in "Bearer X", is more than a name, a count or a scheme."""
    last = value.split()[-1]
    is_long = len(last) >= 16 and last.isalnum()
    return is_long or shapes.is_token(last) or (len(last) >= 6 and shapes.is_surely_password(last))


def _is_cookie(value: str) -> bool:
    return bool(re.search(r"\w=[^\s;]{3}", value)) or _is_credential(value)


_KINDS: dict[str, tuple[str, Callable[[str], bool]]] = {
    "password": (PASSWORD, _is_stated),
    "key": (TOKEN, _is_stated),
    "token": (TOKEN, _is_credential),
    "cookie": (COOKIE, _is_cookie),
    "pin": (PIN, shapes.is_pin),
}


@lru_cache(maxsize=4096)
def kind_of_field(name: str) -> str | None:
    """What kind of secret a field with this name would hold, if any."""
    spelt = _WORD_BREAK.sub("_", name[-60:]).lower()
    match = _FIELD.search(spelt)
    return match.lastgroup if match and not _HARMLESS_FIELD.search(spelt) else None


def named_secret(name: str, value: str) -> str | None:
    """What the value is, if its field's name makes all of it a secret."""
    if (kind := kind_of_field(name)) is None or shapes.is_placeholder(value := value.strip()):
        return None
    what, looks_real = _KINDS[kind]
    return what if looks_real(value) else None
