"""A memory's survival curve, with today and the threshold marked."""

from itertools import groupby

from textual.content import Content

from memgc_core import MemoryRecord
from memgc_core.review import Review
from memgc_core.times import DAY_MS
from memgc_tui.views.text import BAD, KEY, MUTED, WARN

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_GUTTER = 5
_MAX_COLUMNS = 90
_ALIVE = "$primary"

Cell = tuple[str, str]


def curve(record: MemoryRecord, review: Review, width: int, height: int) -> list[Content]:
    """`height` rows of plot and two of axis; none for a memory that does not decay."""
    life, start, now = review.lifeline(record), record.last_active_at, review.report.now
    columns = min(width - _GUTTER, _MAX_COLUMNS)
    if start is None or life.expires_at is None or life.survival is None or columns < 24:
        return []
    decay = review.settings.decay
    span = max(now - start, life.expires_at - start, DAY_MS) * 1.15
    chances = [review.survival_at(record, start + span * x / columns) or 0 for x in range(columns)]
    today = int(max(now - start, 0) / span * columns)
    limit_row = min(int(decay.threshold * height), height - 1)
    rows = []
    for row in reversed(range(height)):
        empty = ("┄", WARN) if row == limit_row else (" ", "")
        cells = [_cell(c * height - row, c >= decay.threshold) or empty for c in chances]
        cells[today] = ("│", KEY) if cells[today] == empty else (cells[today][0], KEY)
        if row == height - 1:
            _write(cells, today, f"today {life.survival:.2f}", KEY)
        label = f"{decay.threshold:.2f}" if row == limit_row else "1.00" * (row == height - 1)
        rows.append(_joined([(f"{label:>4}┤" if label else "    │", MUTED), *cells]))
    axis = [("─", MUTED)] * columns
    crossing = min(int(max(life.expires_at - start, 0) / span * columns), columns - 1)
    axis[crossing], axis[today] = ("┴", BAD), ("┴", KEY)
    days = round((life.expires_at - now) / DAY_MS)
    ending = f"expires in {days:,}d" if life.expires_at > now else f"expired {-days:,}d ago"
    legend = [(" ", "")] * columns
    if crossing > 8:
        legend[:8] = [(character, MUTED) for character in "last use"]
    at = min(crossing, columns - len(ending))
    legend[at : at + len(ending)] = [(character, BAD) for character in ending]
    return [*rows, _joined([("    └", MUTED), *axis]), _joined([(" " * _GUTTER, ""), *legend])]


def _cell(fill: float, alive: bool) -> Cell | None:
    eighths = min(round(fill * 8), 8)
    colour = _ALIVE if alive else BAD
    # A background too, or fonts with wide line spacing would draw stripes.
    style = f"{colour} on {colour}" if eighths == 8 else colour
    return (_EIGHTHS[eighths], style) if eighths > 0 else None


def _write(cells: list[Cell], marker: int, text: str, style: str) -> None:
    """Put a label beside a marker, on the side that has room."""
    at = marker + 2 if marker + 2 + len(text) <= len(cells) else marker - 1 - len(text)
    cells[at : at + len(text)] = [(character, style) for character in text]


def _joined(cells: list[Cell]) -> Content:
    runs = groupby(cells, key=lambda cell: cell[1])
    return Content.assemble(*(("".join(text for text, _ in run), style) for style, run in runs))
