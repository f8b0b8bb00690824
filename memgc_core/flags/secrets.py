"""Find, mask and redact secrets. Every displayed line comes through here, so it starts cheaply."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from memgc_core.flags.rule import Rule, lower_in_place

if TYPE_CHECKING:
    from memgc_core.flags.credentials import Secret
    from memgc_core.text.prefilter import Prefilter

MASK = "••••••••"
REDACTED = "[redacted]"

# A text is searched only if one of its words, in lower case, has a hint or is as long as a key.
_HINT = re.compile(
    r"pass(?:w|ph|c|e?\b)|pw|pin(?<![a-z]pin)\b|phrase|secret|token|key(?<!hockey)(?<!monkey)"
    r"|bearer|authorization|credential|creds|login|cv[vc]|code\b|mnemonic|://|--user"
    r"|:[^\s@:]+@"
    r"|contraseña|senha|пароль|密码|密碼|パスワード|비밀번호"
)
_KEY_LENGTH = 20
_LONG_WORD = re.compile(rf"(?<!\S)\S{{{_KEY_LENGTH}}}")


def secret_spans(text: str) -> list[tuple[int, int]]:
    """Where the secret values are: `(start, end)` in order, never overlapping."""
    spans: list[tuple[int, int]] = []
    for start, end, _ in sorted(_find(text)):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def mask(text: str) -> str:
    """The text for display. The mask tells nothing of a secret, not even its length."""
    return _replace(text, MASK)


def redact(text: str) -> str:
    """The text to store in place of one that holds secrets. It is not flagged again."""
    # Taking one secret out can bring another within reach of its label.
    while (redacted := _replace(text, REDACTED)) != text:
        text = redacted
    return text


class SecretRule(Rule):
    kind = "secret"

    def suspects(self, prefilter: Prefilter) -> list[int]:
        return self.evidence.positions(prefilter.matching(_HINT, or_as_long_as=_KEY_LENGTH))

    def judge(self, position: int) -> str | None:
        names: dict[int, str] = {}
        for secret in _find(self.evidence.records[position].content):
            names.setdefault(secret.end, secret.name)
        return f"holds {' and '.join(dict.fromkeys(names.values()))}" if names else None


def _find(text: str) -> list[Secret]:
    if not (_HINT.search(lower_in_place(text)) or _LONG_WORD.search(text)):
        return []
    from memgc_core.flags.credentials import find_secrets

    return find_secrets(text)


def _replace(text: str, stand_in: str) -> str:
    kept = []
    done = 0
    for start, end in secret_spans(text):
        kept.append(text[done:start])
        done = end
    return stand_in.join([*kept, text[done:]])
