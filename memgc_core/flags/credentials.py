"""Secrets as memories hold them: in a known format, in a URL, or after a label in a sentence."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memgc_core.flags.key_formats import formatted_keys
from memgc_core.flags.rule import lower_in_place


class Secret(NamedTuple):
    start: int
    end: int
    name: str
    """What it is, in words that hold none of it: "a password"."""


_PRIVATE_KEY = re.compile(
    r"(?:-{4,5} ?)?BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?(?: ?-{4,5})?"
    # The body runs to the END line, or for as long as it looks like one if the key was cut short.
    r"(?:(?:(?!BEGIN ).){8,20000}?END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?(?: ?-{4,5})?"
    r"|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)++)"
    r"|PuTTY-User-Key-File-\d.*",
    re.DOTALL,
)
_URL_PASSWORD = re.compile(r"://[^\s:/@]{0,200}+:(?!\d{1,5}[/?,])([^\s\"<>]{1,200})@[\w\[]")
_HOST_PASSWORD = re.compile(r"(?<![\w/])(?!mailto)\w{1,40}:([^\s@:]{6,100})@(?!sha256)\w")

_LABEL = re.compile(
    r"(?P<password>pass(?:word|wort|wd|code)s?|(?<![a-z])(?:pwd?|mot de passe|senha)|(?<=_)pass"
    r"|sshpass -p"
    r"|contraseña|пароль|密码|密碼|パスワード|비밀번호)(?![a-z])"
    r"|(?P<phrase>(?:pass|seed|recovery|mnemonic) ?phrase|(?<=wallet )mnemonic)\b"
    r"|(?P<pin>(?<![a-z])(?:pin(?: code| number)?|cv[vc]"
    r"|(?:access|alarm|backup|door|garage|gate|lockbox|recovery|safe|security|unlock) code))\b"
    r"|(?P<pass>\bpass(?= ?[:=]))"
    r"|(?P<login>\b(?:login|credentials?|creds)\b|--user\b)"
    r"|(?P<token>(?:api|access|secret|private|auth|signing|encryption|master|licen[cs]e)[ _-]?key"
    r"|(?<=_)key(?= ?=)|secret|token|bearer|authorization: basic)(?![a-z])"
    r"|(?P<key>(?<![a-z])key)\b"
)
# What leads from a label to its value: "for the staging box is", `": `, "was changed to".
_LINK = re.compile(
    r"""["'`*\]]{0,3}(?:[ ]\([^()\n]{1,40}\))?
    (?: (?:[ ](?:for|to|of|on|at|in)(?:[ ][^\s:=,;]{1,60}(?<![.!?])){1,6}?)??
        (?: [ \t]{0,9}(?P<sign>=>|:=|[:=：])\**
          | (?:[ ](?:is|was|are|has[ ]been))?[ ](?:set|changed|reset|updated)[ ]to\b
          | (?:[ ](?:is|was|are|ist|es|est|é)\b|'s\b)(?:[ ](?:now|still|just))?:?
          | [ ]?(?:[是为為は는]|[-–—](?=[ ]))
        )
      | (?P<bare>(?:[ ]to)?(?=[ ]))
    )\s{0,9}""",
    re.VERBOSE | re.IGNORECASE,
)
_VALUE = re.compile(
    r"""\*{0,2}(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|`([^`\n]{1,200})`|[“‘]([^”’\n]{1,200})[”’])"""
    r"|((?:(?!\s)[\0-\u2fff]){1,256})"  # Chinese and Japanese follow a value with no space.
)
_LONG_VALUE = 200
"""A longer value may have been cut short by the bound above, which keeps a search linear."""
_REST_OF_WORD = re.compile(r"\S*")
_SENTENCE_END = re.compile(r"[.!,;)]*(?:[ \t]*(?:\n|$)|(?<=[.!,;)])\s)")
_PHRASE = re.compile(r"[a-z]{2,12}(?: [a-z]{2,12}){2,23}")
_USER_AND_PASSWORD = re.compile(r"[\w.@+-]{1,60}(?::| ?/ ?)(\S{4,100})")
_PLACEHOLDER = re.compile(
    r"""\[redacted\]|[•…]|\W*$|[x*.]{3,}$|[<{\[]|\$[{(]|%[(s]|(?-i:\$[A-Za-z_]+$|\$[A-Z_\d]+$)
    | your[_-]|[a-z_.-]+[._-](?:password|secret|token|key)$
    | (?:none|null|true|false|redacted|str|string|bytes)$|.*(?:\.\.\.|x{6}|\*{4})$
    | [a-z][\w+]*://|~?\.{0,2}/[\w.-]+/|~/|\.env
    | [a-z_][\w.]*[(\[](?!\d)|[a-z_]{2,}(?:\.[a-z_]{2,})+$
    | (?-i:[A-Z][A-Z\d]*(?:_[A-Z]+\d{0,2})+$)
    | [\w./-]+\.(?:txt|json|ya?ml|toml|env|md|pem|kdbx|py)$""",
    re.VERBOSE | re.IGNORECASE,
)
# What people say about a password, as opposed to the password.
_DESCRIPTION = re.compile(
    r"""[a-z-]+(?:ed|ing|ly|able|ible|ive|ory|ous|less|ful)|1password|[2m]fa|\d+fa
    | (?:argon|sha|md|aes|pbkdf|base|utf|wpa|oauth|rsa|[her]s)-?\d+[a-z]{0,2}(?:-[a-z]+)?
    | \d{1,3}\+?(?:-\d{1,3})?(?:-?(?:char|digit|bit|day|word|letter)[a-z]*)?
    | \d{4}-\d\d-\d\d|(?:case|non|one|per|read|too|un|user|write)-[a-z]+""",
    re.VERBOSE | re.IGNORECASE,
)
_ORDINARY = frozenset(
    """a also an and are as at bad bcrypt before bitwarden blank broken but by complex
    confidential correct dashlane default different due easy elsewhere empty enough field fine
    for forgotten from gone good hard her here hidden his identical important in incorrect
    insecure invalid is it keepass keychain kept known lastpass long lost mine my necessary
    never new no not now of off ok okay old on only optional or our out personal private public
    random ready required reset right safe same scrypt secret secure sent set short simple
    something stale stolen strong tbd temporary that the their there this to too unique unknown
    unsafe unset valid vault very weak what with written wrong yes your""".split()  # noqa: SIM905
)
_NOT_A_SECRET_KEY = re.compile(
    r"(?:public|cache|primary|foreign|partition|idempotency|host|object)[ _-]?$"
)
_PASSWORD_FIRST = re.compile(
    r"(?<!\S)[\"'`]?(\S{4,64}?)[\"'`]? (?:is|as) (?:my|the|his|her|their|our)(?: \S{1,20})? "
    r"password(?=[.,;!]|$| (?:for|on|to|and)\b)"
)
_NAMES = {
    "password": "a password",  # pragma: allowlist secret
    "phrase": "a passphrase",
    "pin": "a PIN or access code",
    "login": "a password",
    "pass": "a password",
    "token": "a key or token",
    "key": "a key or token",
}


def find_secrets(text: str) -> list[Secret]:
    """Every secret, the most exactly named first. They may overlap."""
    found = [Secret(*key) for key in formatted_keys(text)]
    if "PRIVATE KEY" in text or "PuTTY" in text:
        found += [Secret(*key.span(), "a private key") for key in _PRIVATE_KEY.finditer(text)]
    for url in _URL_PASSWORD.finditer(text):
        if not _PLACEHOLDER.match(url[1]) and url[1].lower() not in {"password", "pass"}:
            found.append(Secret(*url.span(1), "a URL with a password"))
    if "@" in text:
        logins = (
            match
            for match in _HOST_PASSWORD.finditer(text)
            if _is_typed(match[1]) and not match[1].islower()
        )
        found += [Secret(*match.span(1), "a password") for match in logins]
    found += _labelled(text)
    if " password" in text:
        stated = (match for match in _PASSWORD_FIRST.finditer(text) if _is_typed(match[1]))
        found += [Secret(*match.span(1), "a password") for match in stated]
    return found + list(_repeats(text, found)) if found else found


def _labelled(text: str) -> Iterator[Secret]:
    lowered = lower_in_place(text)
    end = 0
    for label in _LABEL.finditer(lowered):
        kind = str(label.lastgroup)
        if label.start() < end or not (link := _LINK.match(text, label.end())):
            continue
        if label[0] == "key" and _NOT_A_SECRET_KEY.search(
            lowered, max(label.start() - 13, 0), label.start()
        ):
            continue
        if span := _value_after(link, kind):
            end = span[1]
            yield Secret(*span, _NAMES[kind])


def _value_after(link: re.Match[str], kind: str) -> tuple[int, int] | None:
    """The span of the secret that this link leads to, if it does lead to one."""
    text, start = link.string, link.end()
    if kind == "login":
        pair = _USER_AND_PASSWORD.match(text, start)
        if not pair or not _is_password(password := pair[1].rstrip(".,;)")):
            return None
        return pair.start(1), pair.start(1) + len(password)
    stated = link["bare"] is None
    phrase = _PHRASE.match(text, start) if stated and kind in {"phrase", "password"} else None
    if phrase and _is_phrase(phrase, kind):
        return phrase.span()
    match = _VALUE.match(text, start)
    if not match or not match.lastindex:
        return None
    quoted = match.lastindex < _VALUE.groups
    start = match.start(match.lastindex)
    value = match[match.lastindex] if quoted else _trimmed(match[match.lastindex])
    end = start + len(value)
    if _PLACEHOLDER.match(value):
        return None
    if kind in _SHAPES:
        found = _SHAPES[kind](value)
    elif stated:
        # A plain word counts only where nothing else could be meant: "my password is swordfish."
        alone = link["sign"] == "=" or _SENTENCE_END.match(text, end)
        found = quoted or _is_password(value) or bool(alone and _is_unusual_word(value))
    else:
        in_quotes = quoted and text[end] != "`" and _is_unusual_word(value)
        found = in_quotes or (_is_password(value) and _is_mixed(value))
    if found and len(value) > _LONG_VALUE and (rest := _REST_OF_WORD.match(text, end)):
        end = rest.end()
    return (start, end) if found else None


def _trimmed(word: str) -> str:
    """An unquoted value, without the punctuation or URL parameters that follow it."""
    value = re.split(r"&\w+=", word)[0]
    return value.rstrip(".,;:\"'`}" if "(" in value else ".,;:\"'`})")


def _is_phrase(phrase: re.Match[str], kind: str) -> bool:
    words = phrase[0].split()
    if kind == "phrase" and len(words) >= 12 and not {"the", "a", "in", "is"} & set(words):
        return True
    ends = _SENTENCE_END.match(phrase.string, phrase.end())
    unusual = _ORDINARY.isdisjoint(words[1:]) and not _DESCRIPTION.fullmatch(words[0])
    opens_well = words[0] == "correct" or words[0] not in _ORDINARY
    return bool(ends) and unusual and opens_well and len(words) >= (3 if kind == "phrase" else 4)


def _is_unusual_word(value: str) -> bool:
    word = value.lower().rstrip("!?")
    return len(word) >= 4 and word not in _ORDINARY and not _DESCRIPTION.fullmatch(word)


def _is_password(value: str) -> bool:
    if len(value) < 4 or _DESCRIPTION.fullmatch(value) or _PLACEHOLDER.match(value):
        return False
    return bool(re.search(r"\d|[!@#$%^&*_+=~].|[a-z][A-Z].*[a-z][A-Z]|\w-\w+-\w+-\w", value))


def _is_typed(value: str) -> bool:
    """Whether it looks like a password even where the wording leaves doubt."""
    return _is_password(value) and _is_mixed(value) and not value.isupper()


def _is_mixed(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))


def _is_token(value: str) -> bool:
    """Whether it is long and random enough that no person chose it as a name."""
    if len(value) < 10 or " " in value or _DESCRIPTION.fullmatch(value):
        return False
    if re.fullmatch(r"0x[\da-fA-F]{40}", value):
        return False  # The public address of a crypto token.
    parts = re.split(r"[-_./:]", value)
    if any(len(part) >= 6 and _is_mixed(part) for part in parts):
        return True
    grouped = sum(len(part) >= 4 and _is_mixed(part) for part in parts) >= 2
    class_name = re.fullmatch(r"(?:[A-Z][a-z]{2,})+", value)
    unbroken = max(map(len, parts)) >= 24 and not class_name
    return grouped or unbroken or bool(re.search(r"[a-z][_-]\d{9}", value))


def _is_random(value: str) -> bool:
    """A bare "key" is often an id, so its value needs more than a hash or a UUID has."""
    longest = max(re.split(r"[-_./:]", value), key=len)
    cased = longest not in (longest.lower(), longest.upper())
    return len(longest) >= 20 and cased and _is_mixed(longest)


def _is_pin(value: str) -> bool:
    return bool(re.fullmatch(r"#?\d{3,8}(?:-\d{3,8}){0,3}[#*!]?", value))


_SHAPES: dict[str, Callable[[str], bool]] = {
    "pass": _is_typed,
    "pin": _is_pin,
    "token": _is_token,
    "key": _is_random,
}


def _repeats(text: str, found: list[Secret]) -> Iterator[Secret]:
    """The same values again, without their labels. A plain word may well mean something else."""
    names = {text[start:end]: name for start, end, name in found}
    for value, name in names.items():
        if len(value) >= 6 and not value.isalpha() and text.count(value) > 1:
            yield from (
                Secret(*again.span(), name) for again in re.finditer(re.escape(value), text)
            )
