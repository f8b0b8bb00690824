"""A flag's replacement, as the lines that it takes out of a memory and those that it puts in."""

from itertools import takewhile

from textual.content import Content

from memgc_core.report import Flag
from memgc_core.review import Review
from memgc_tui.views.cards import marked
from memgc_tui.views.text import (
    BAD,
    GOOD,
    MUTED,
    clipped,
    has_secret,
    paragraphs,
    with_keys,
    wrapped,
)

_CONTEXT_LINES = 2


def is_cut(flag: Flag) -> bool:
    """Whether its replacement is the memory without the span, and nothing new."""
    if flag.span is None or flag.replacement is None:
        return False
    text, (start, end) = flag.record.content, flag.span
    return flag.replacement.split() == (text[:start] + text[end:]).split()


def before_and_after(
    flag: Flag, review: Review, width: int, max_lines: int | None
) -> list[Content]:
    """`max_lines` limits each side. With `None`, all of the memory is shown."""
    old, new = (paragraphs(text).plain.strip().splitlines() for text in _texts(flag))
    same = _alike(old, new)
    same_end = _alike(old[same:][::-1], new[same:][::-1])
    end = len(old) - same_end
    going, coming = "\n".join(old[same:end]), "\n".join(new[same : len(new) - same_end])
    if is_cut(flag) and has_secret(flag.record.content):
        coming = ""  # What is left may be a secret without the label that had it masked.
    context = len(old) if max_lines is None else _CONTEXT_LINES if max_lines > 3 else 0

    def side(sign: str, style: str, text: str, other: str) -> list[Content]:
        room = None if max_lines is None else max_lines * width
        content = marked(text[:room], (other or text)[:room], review).stylize_before(style)
        lines = wrapped(content, width - 2) if text else []
        shown = [Content.styled(f"{sign} ", f"bold {style}") + line for line in lines[:max_lines]]
        is_short = len(shown) < len(lines) or len(text[:room]) < len(text)
        return [*shown, with_keys("… `enter` shows all", MUTED)] if is_short else shown

    def unchanged(lines: list[str]) -> list[Content]:
        return [clipped(Content.styled(f"  {line[:width]}", MUTED), width) for line in lines]

    return [
        *unchanged(old[max(same - context, 0) : same]),
        *side("-", BAD, going, coming),
        *side("+", GOOD, coming, going),
        *unchanged(old[end : end + context]),
    ]


def _texts(flag: Flag) -> tuple[str, str]:
    """The text before and after, or a topic's line in its index if that is what changes."""
    record, edited = flag.record, flag.record.edited(flag.replacement or "")
    if record.place and edited.place and record.place.index_line != edited.place.index_line:
        return record.place.index_line or "", edited.place.index_line or ""
    return record.content, edited.content


def _alike(a: list[str], b: list[str]) -> int:
    """How many lines they open with alike."""
    same = (x.strip() == y.strip() for x, y in zip(a, b, strict=False))
    return sum(takewhile(bool, same))
