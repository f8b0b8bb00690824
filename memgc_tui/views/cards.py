"""One memory in the detail view: its text, what will become of it, and what is known about it."""

from dataclasses import dataclass
from functools import lru_cache

from textual.content import Content, Span

from memgc_core import MemoryRecord, display
from memgc_core.display import counted
from memgc_core.review import Effect, Review
from memgc_tui.view_model.states import STATE_OF_EFFECT
from memgc_tui.views.text import (
    ACCENT,
    BAD,
    DIFFERENT,
    FAINT,
    KEY,
    MUTED,
    STATE_STYLES,
    WARN,
    clipped,
    common_start,
    dotted,
    flowed,
    line,
    paragraphs,
    place,
    with_keys,
    wrapped,
)

_MAX_FIELDS = 12
_COMPARED_BEYOND = 200

_differing = lru_cache(maxsize=256)(display.differing_words)


@dataclass(frozen=True)
class Card:
    record: MemoryRecord
    role: Content
    """What the proposal has in mind for it."""
    against: MemoryRecord | None = None
    """The memory whose wording it is compared with."""
    note: str = ""
    held: bool = False
    pointed: bool = False
    revealed: bool = False
    max_lines: int | None = None
    """`None` for the whole text, and every field."""
    with_fields: bool = False
    span: tuple[int, int] | None = None
    body: list[Content] | None = None
    """Lines to show in place of its text."""


def draw(card: Card, review: Review, width: int) -> list[Content]:
    record, inner = card.record, width - 2
    held = Content.styled("held" * card.held, WARN)
    name = place(record, card.span, inner) or line(record.id, MUTED)
    head = [part for part in (card.role, _effect(record, review), held, name) if part]
    labels = _labels(record, review)
    if dotted([*head, *labels]).cell_length <= inner:
        head, labels = [*head, *labels], []
    lines = [*flowed(head, inner), *(card.body or _text(card, review, inner))]
    if obstacle := review.obstacle(record.id):
        lines += wrapped(line(f"Approved, but it stays: {obstacle}.", WARN), inner)
    if review.text_of(record) != record.content:
        lines.append(clipped(line(f"Was: {record.content}", MUTED), inner))
    lines += flowed(_usage(record, review), inner) + flowed(labels, inner)
    if card.note:
        lines += wrapped(line(card.note, f"italic {MUTED}"), inner)
    if card.with_fields or card.max_lines is None:
        lines += _fields(card, review, inner)
    edge = Content.styled("┃ ", KEY) if card.pointed else Content.styled("│ ", FAINT)
    return [edge + text for text in lines]


def _effect(record: MemoryRecord, review: Review) -> Content:
    if (effect := review.effect_on(record.id)) is Effect.UNDECIDED:
        return Content.styled("pinned" if review.is_pinned(record) else "", ACCENT)
    state = STATE_OF_EFFECT[effect]
    return Content.styled(state, STATE_STYLES[state])


def _text(card: Card, review: Review, width: int) -> list[Content]:
    raw = review.text_of(card.record)
    if not raw.strip():
        return [Content.styled("(empty)", MUTED)]
    text = paragraphs(raw).plain
    other = paragraphs(review.text_of(card.against)).plain if card.against else text
    if card.revealed:
        text = other = display.shown(raw, multiline=True, reveal=True).expandtabs(4)
    if card.max_lines is None:
        return wrapped(marked(text, other, review), width)
    # Comparing long texts whole would make the cursor lag, so only what is shown is compared.
    room, same = card.max_lines * width, common_start(text, other)
    start = 0 if text == other or same < room // 2 or len(text) < room else same - width // 2
    end = start + room + _COMPARED_BEYOND
    part = marked(text[start:end], other[start:end], review)[:room]
    lines = wrapped(Content("…" * bool(start)) + part, width)
    if start or len(text) > room or len(lines) > card.max_lines:
        size = f" {len(text):,} characters" * (width > 40)
        return [*lines[: card.max_lines], with_keys(f"… `enter` shows all{size}", MUTED)]
    return lines


def marked(text: str, other: str, review: Review) -> Content:
    """A masked text, with the words that the other lacks marked."""
    spans = [Span(*span, DIFFERENT) for span in _differing(text, other, review.settings.word_lists)]
    return Content(text, spans + [Span(*span, BAD) for span in display.masks_in(text)])


def _usage(record: MemoryRecord, review: Review) -> list[Content]:
    now, uses = review.report.now, record.access_count
    facts = []
    if (written := record.created_at or record.asserted_at) is not None:
        age = display.age(now - written)
        facts += ["new" if age == "now" else f"{age} old", review.lifeline(record).generation]
    if uses == 0:
        facts.append("never recalled")
    elif uses:
        facts.append(f"recalled {uses:,}×")
    if uses != 0 and record.last_accessed_at is not None:
        idle = display.age(now - record.last_accessed_at)
        facts.append("used just now" if idle == "now" else f"used {idle} ago")
    return [Content.styled(fact, MUTED) for fact in facts]


def _labels(record: MemoryRecord, review: Review) -> list[Content]:
    # In Markdown the file says whose it is, and the scope is only the agent's name.
    scope = "" if display.location(record) else review.scoping.label_of(record)
    labels = [scope, " ".join(f"#{tag}" for tag in record.tags[:20])]
    labels.append(record.context and f"under {record.context}")
    return [line(label, ACCENT) for label in labels if label]


def _fields(card: Card, review: Review, width: int) -> list[Content]:
    record = card.record
    fields = {**record.extra, **record.metadata}
    if record.confidence is not None:
        fields["confidence"] = record.confidence
    names = [name for name in fields if not review.scoping.is_field(name)]
    limit = None if card.max_lines is None else _MAX_FIELDS
    shown = display.masked_fields({name: _brief(fields[name]) for name in names[:limit]})
    lines = [clipped(Content.styled(f"{k}: {v[:width]}", MUTED), width) for k, v in shown.items()]
    if hidden := len(names) - len(names[:limit]):
        lines.append(Content.styled(f"and {counted(hidden, 'more field')}", MUTED))
    return lines


def _brief(value: object) -> object:
    is_vector = isinstance(value, list) and len(value) > 32 and isinstance(value[0], float)
    return f"({len(value):,} numbers)" if is_vector and isinstance(value, list) else value
