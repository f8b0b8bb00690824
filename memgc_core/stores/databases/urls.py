"""Server addresses, and keeping their secrets out of everything that is shown or saved."""

import re

_NAME = r"(?:(?:ssl)?password|passwd|pwd|api[_-]?key|(?:access_)?token|secret)"
# Up to the last "@" before the parameters: people paste passwords with a raw "@", "/" or "#".
_USERINFO = re.compile(rf"(?<=://)([^\s:/]*):(?:(?![?&]{_NAME}=)\S)*@", re.IGNORECASE)
_PARAMETER = re.compile(rf"(?<![a-z])({_NAME})\s*=\s*(?:'(?:[^'\\]|\\.)*'|[^\s&]*)", re.IGNORECASE)


def without_password(text: str) -> str:
    """`text` with the secret of every URL and connection string in it replaced by `***`."""
    return _PARAMETER.sub(r"\1=***", _USERINFO.sub(r"\1:***@", text))
