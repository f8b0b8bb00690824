"""The one definition of a secret, for flags, masking and purge.

Every displayed line comes through here, so the searches load only once a text may need them.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from memgc_core.secrets.words import pattern
from memgc_core.text.memo import memoised
from memgc_core.text.tokens import lower_in_place

if TYPE_CHECKING:
    from memgc_core.records import MemoryRecord
    from memgc_core.secrets.shapes import Secret

MASK = "••••••••"
REDACTED = "[redacted]"
_NEAR_EDIT = 500
"""In characters: further than any label reaches."""

HINT = re.compile(
    pattern("hint") + r"|:\S{1,200}@|(?<![^\s`])(?:--?[a-z]|pass:)|(?<![\w-])[\w-]{20}"
    r"|[?&#;][\w-]{3,30}=\S{16}"
)
"""Found in some word, in lower case, of every text that has a secret: a label, a login, a
program's option, a run as long as a key, or a long parameter of a URL."""
_is_hint = memoised(HINT.search)


def secret_spans(text: str) -> list[tuple[int, int]]:
    """Where the secret values are: `(start, end)` in order, never overlapping."""
    return _joined(_find(text))


def mask(text: str) -> str:
    """The text for display. The mask tells nothing of a secret, not even its length."""
    return _replace(text, MASK, _find(text))


def mask_known(text: str, records: Iterable[MemoryRecord]) -> str:
    """`mask`, for a text that may quote these records' secrets without their labels."""
    lines = {line.strip() for r in records for v in secret_values(r) for line in v.splitlines()}
    lines |= {spelling for line in lines for spelling in _escaped(line)}
    for line in sorted(filter(None, lines), key=len, reverse=True):
        text = text.replace(line, MASK)
    return mask(text)


def mask_edit(edited: str, record: MemoryRecord, span: tuple[int, int] | None) -> str:
    """`mask_known`, for the record's text with a change near `span`.

    A long memory may have dozens of these. If it has no secret, only a change can bring one.
    """
    text, (start, end) = record.content, span or (0, len(record.content))
    before, after = text[: max(start - _NEAR_EDIT, 0)], text[end + _NEAR_EDIT :]
    if edited.startswith(before) and edited.endswith(after) and not holds_secret(record):
        changed = edited[len(before) : len(edited) - len(after)]
        if changed and not _find(changed):
            return edited
    return mask_known(edited, [record])


def _escaped(text: str) -> list[str]:
    """As a CSV or JSON file spells it."""
    in_json = (json.dumps(text, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False))
    return [text.replace('"', '""'), *in_json]


def redact(text: str) -> str:
    """The text to store in place of one that holds secrets. It is not flagged again."""
    # Taking one secret out can bring another within reach of its label.
    while (redacted := _replace(text, REDACTED, _find(text))) != text:
        text = redacted
    return text


def mask_field(name: str, value: object) -> object:
    """A field's value for display, with its secrets masked at any depth."""
    if isinstance(value, Mapping):
        masked_values = (mask_field(*field) for field in _inside(name, value))
        return dict(zip(map(mask, map(str, value)), masked_values, strict=True))
    if isinstance(value, list | tuple):
        return [mask_field(*field) for field in _inside(name, value)]
    if value is None or isinstance(value, bool | float):
        return value
    text = str(value)
    masked = _replace(text, MASK, _find_in_field(name, text))
    return value if isinstance(value, int) and masked == text else masked


def secrets_in(record: MemoryRecord) -> Iterator[tuple[str, str]]:
    """Where each secret is and what it is: ("", "a password") in the text, or a field's name."""
    for name, text in _texts_of(record):
        whats: dict[int, str] = {}
        for secret in _find_in_field(name, text):
            whats.setdefault(secret.end, secret.name)
        yield from ((name, what) for what in whats.values())


def secret_values(record: MemoryRecord) -> set[str]:
    found = ((text, _find_in_field(name, text)) for name, text in _texts_of(record))
    return {text[start:end] for text, secrets in found for start, end, _ in secrets}


def holds_secret(record: MemoryRecord) -> bool:
    return any(secrets_in(record))


def _texts_of(record: MemoryRecord) -> Iterator[tuple[str, str]]:
    """Each text in a record, under the name of the innermost field that holds it."""
    yield "", record.content
    waiting: list[tuple[str, object]] = [("tags", record.tags)]
    waiting += [("metadata", record.metadata), ("extra", record.extra)]
    for name, value in waiting:
        if isinstance(value, Mapping):
            yield from (("keys", str(key)) for key in value)
            waiting += _inside(name, value)
        elif isinstance(value, list | tuple):
            waiting += _inside(name, value)
        elif not (value is None or isinstance(value, bool | float)):
            yield name, str(value)


def _inside(name: str, holder: Mapping[Any, Any] | Sequence[Any]) -> list[tuple[str, object]]:
    """The values in a dict or list, each under the name that says what it is.

    That is its key, unless a name beside it says more: `{"name": "DB_PASSWORD", "value": …}`,
    `["--password", …]`, or `{"cookies": {"sid": …}}`.
    """
    from memgc_core.secrets.fields import kind_of_field

    if not isinstance(holder, Mapping):
        options = (x if isinstance(x, str) and x[:2] == "--" else name for x in (name, *holder))
        return list(zip(options, holder, strict=False))
    label = str(holder.get("name") or holder.get("key") or "value")
    is_jar = kind_of_field(name) == "cookie"
    return [
        (name if is_jar else label if key == "value" else str(key), inner)
        for key, inner in holder.items()
    ]


def _find_in_field(name: str, text: str) -> list[Secret]:
    if not name:
        return _find(text)
    from memgc_core.secrets.fields import named_secret
    from memgc_core.secrets.shapes import Secret

    what = named_secret(name, text)
    return _find(text) + ([Secret(0, len(text), what)] if what else [])


def _find(text: str) -> list[Secret]:
    lowered = lower_in_place(text)
    if not any(map(_is_hint, lowered.split())):
        return []
    from memgc_core.secrets.search import find_secrets

    return find_secrets(text, lowered)


def _replace(text: str, stand_in: str, secrets: list[Secret]) -> str:
    if not secrets:
        return text
    kept = []
    done = 0
    for start, end in _joined(secrets):
        kept.append(text[done:start])
        done = end
    return stand_in.join([*kept, text[done:]])


def _joined(secrets: list[Secret]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for start, end, _ in sorted(secrets):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans
