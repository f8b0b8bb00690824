"""What a value looks like: a placeholder, a password, a token or an ordinary word."""

import re
from typing import NamedTuple

from memgc_core.secrets.words import pattern, words

PASSWORD, TOKEN, COOKIE, PIN = "a password", "a key or token", "a cookie", "a PIN or access code"
ORDINARY = words("ordinary_words")

_PLACEHOLDER = re.compile(
    r"""\[redacted\]|[•…]|\W*$|[x*.]{3,}$|[<{\[]|\$[{(]|%[(s]|%\w+%$
    | (?-i:\$[A-Za-z_]+$|\$[A-Z_\d]+$)|.*(?:\.\.\.|x{6}|\*{4})$
    | [a-z][\w+]*://|~?\.{0,2}/[\w.-]+/|~/|\.env
    | [a-z_][\w.]*[(\[](?!\d)|[a-z_]{2,}(?:\.[a-z_]{2,})+$
    | (?-i:[A-Z][A-Z\d]*(?:_[A-Z]+\d{0,2})+$)
    | [\w./-]+\.(?:txt|json|ya?ml|toml|env|md|pem|kdbx|py)$|"""
    + pattern("placeholder"),
    re.VERBOSE | re.IGNORECASE,
)
_DESCRIPTION = re.compile(
    r"(?:argon|sha|md|aes|pbkdf|base|utf|wpa|oauth|rsa|[her]s)-?\d+[a-z]{0,2}(?:-[a-z]+)?"
    r"|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|v\d+(?:\.\d+)*|" + pattern("description"),
    re.IGNORECASE,
)


class Secret(NamedTuple):
    start: int
    end: int
    name: str
    """What it is, in words that hold none of it: "a password"."""


def is_placeholder(value: str) -> bool:
    """Whether it is empty, or stands for a secret that is kept elsewhere."""
    return bool(_PLACEHOLDER.match(value))


def is_description(value: str) -> bool:
    """Whether it is something that people say about a password, such as "expired" or "sha256"."""
    return bool(_DESCRIPTION.fullmatch(value))


def is_unusual_word(value: str) -> bool:
    word = value.lower().rstrip("!?")
    return len(word) >= 4 and word not in ORDINARY and not is_description(word)


def is_password(value: str) -> bool:
    """Whether it has a digit, a symbol or capitals in a way that words do not."""
    if len(value) < 4 or is_description(value) or is_placeholder(value):
        return False
    return bool(re.search(r"\d|[!@#$%^&*_+=~].|[a-z][A-Z].*[a-z][A-Z]|\w-\w+-\w+-\w", value))


def is_surely_password(value: str) -> bool:
    """Whether it looks like a password even where the wording leaves doubt."""
    return is_password(value) and is_mixed(value) and not value.isupper()


def is_given_password(value: str) -> bool:
    """Whether it is a real value, in a place where only a password can stand."""
    return not is_placeholder(value) and (is_password(value) or is_unusual_word(value))


def is_mixed(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))


def is_token(value: str) -> bool:
    """Whether it is long and random enough that no person chose it as a name."""
    if len(value) < 10 or " " in value or is_description(value):
        return False
    if re.fullmatch(r"0x[\da-fA-F]{40}", value):
        return False  # The public address of a crypto token.
    parts = re.split(r"[-_./:]", value)
    if any(len(part) >= 6 and is_mixed(part) for part in parts):
        return True
    grouped = sum(len(part) >= 4 and is_mixed(part) for part in parts) >= 2
    class_name = re.fullmatch(r"(?:[A-Z][a-z]{2,})+", value)
    unbroken = max(map(len, parts)) >= 24 and not class_name
    return grouped or unbroken or bool(re.search(r"[a-z][_-]\d{9}", value))


def is_random(value: str) -> bool:
    """Whether it has more variety than a hash or a UUID, which are often mere ids."""
    longest = max(re.split(r"[-_./:]", value), key=len)
    cased = longest not in (longest.lower(), longest.upper())
    return len(longest) >= 20 and cased and is_mixed(longest)


def is_pin(value: str) -> bool:
    return bool(re.fullmatch(r"#?\d{3,8}(?:-\d{3,8}){0,3}[#*!]?", value))
