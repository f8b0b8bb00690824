"""The health score and its four parts, now and after a commit."""

from textual.content import Content

from memgc_core.engine import Health
from memgc_tui.views.text import BAD, FAINT, GOOD, MUTED, WARN, padded, spread

_PARTS = {
    "freshness": ("Freshness", "Fresh"),
    "uniqueness": ("Uniqueness", "Unique"),
    "consistency": ("Consistency", "Consistent"),
    "retrieval_utility": ("Utility", "Useful"),
}
_BARS_FROM = 110


def gauge(now: Health, after: Health, width: int, corner: Content) -> Content:
    """Two lines. `corner` goes at the end of the first, if there is room."""
    if now.score is None:
        return Content.assemble(("Health ", "bold"), ("not measured\n", MUTED))
    if after.score is None:
        after = now  # The commit would leave nothing to score.
    assert after.score is not None
    ahead = "" if after.score == now.score else f" {after.score} after commit"
    score = Content.assemble(
        ("Health ", "bold"),
        (f"{now.score}", f"bold {colour_of(now.score)}"),
        ("/100 ", MUTED),
        bar(now.score, after.score, max(10, width - 32 if not corner else width // 5)),
        (ahead, f"bold {GOOD if after.score > now.score else BAD}"),
    )
    column = width // len(_PARTS)
    parts = [
        _part(names, getattr(now, name), getattr(after, name), column, width >= _BARS_FROM)
        for name, names in _PARTS.items()
    ]
    return Content.assemble(spread(score, corner, width), "\n", *parts)


def bar(now: float, after: float, width: int) -> Content:
    """Told apart by shape as well as colour: what is, what a commit changes, and the rest."""
    low, high = (round(value * width / 100) for value in sorted((now, after)))
    return Content.assemble(
        ("━" * low, colour_of(now)),
        ("╍" * (high - low), f"bold {GOOD if after > now else BAD}"),
        ("─" * (width - high), FAINT),
    )


def colour_of(score: float) -> str:
    return GOOD if score >= 80 else WARN if score >= 50 else BAD


def _part(
    names: tuple[str, str], now: float | None, after: float | None, width: int, with_bar: bool
) -> Content:
    name = Content.styled(f"{names[not with_bar]} ", MUTED)
    if now is None:
        return padded(name + Content.styled("n/a", MUTED), width)
    after = now if after is None else after
    change = "" if round(after) == round(now) else f"→{after:.0f}"
    figures = Content.assemble(f"{now:.0f}", (change, GOOD if after > now else BAD))
    if with_bar:
        name += bar(now, after, width - name.cell_length - 10) + " "
    return padded(name + figures, width)
