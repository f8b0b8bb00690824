"""Server addresses, and keeping their secrets out of everything that is shown or saved."""

import re
from urllib.parse import unquote

_NAME = r"(?:(?:ssl)?password|passwd|pwd|api[_-]?key|(?:access_)?token|secret)"
# People paste passwords with a raw "@", "/", "#" or space, so one runs to the last "@" of its word,
# or else to the next "@" of its line. Digits before a space or a query are a port.
_USERINFO = re.compile(
    r"(?<=://)(?!\[)(?P<before>[^\s:/]*:)(?!\d+(?:/[\w.-]*)?\?\w+=)"
    rf"(?P<secret>(?:(?!\d+[/\s\"',.):])[^@\n]*?)?(?:(?![?&]{_NAME}=)\S)*)(?=@)",
    re.IGNORECASE,
)
_PARAMETER = re.compile(
    rf"(?<![a-z])(?P<before>{_NAME}\s*=\s*)(?P<secret>'(?:[^'\\]|\\.)*'|[^\s&]*)", re.IGNORECASE
)
HIDDEN = "***"
"""In a command that memgc printed and a person pasted, this means: look in the environment."""


def without_password(text: str) -> str:
    """`text` with the secret of every URL and connection string in it replaced by `***`."""
    if "@" in text:
        text = _USERINFO.sub(rf"\g<before>{HIDDEN}", text)
    return _PARAMETER.sub(rf"\g<before>{HIDDEN}", text)


def password_of(url: str) -> str:
    """The password before the host, as it was typed."""
    found = _USERINFO.search(url)
    return found["secret"] if found else ""


def without_secrets_of(url: str, message: str) -> str:
    """A driver's message, which may quote a part of `url` on its own, made safe to show."""
    secrets = [password_of(url), *(found["secret"] for found in _PARAMETER.finditer(url))]
    for secret in filter(None, secrets):
        for spelling in (secret, unquote(secret)):
            message = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", HIDDEN, message)
    return without_password(message)
