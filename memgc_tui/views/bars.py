"""The single lines around the panes: tabs, status, and the keys that apply."""

from textual.content import Content
from textual.style import Style

from memgc_core import MemoryRecord
from memgc_core.display import counted
from memgc_core.report import Cluster, Contradiction, Flag
from memgc_tui.keys import key_named
from memgc_tui.view_model.items import GroupRow, is_notice
from memgc_tui.view_model.model import ViewModel
from memgc_tui.view_model.panes import FindingsPane
from memgc_tui.views.text import ACCENT, KEY, MUTED, WARN, dotted, line, spread

Hint = tuple[str, str]

_ALWAYS = [("c", "Commit"), ("?", "Help"), ("q", "Quit")]


def tabs(model: ViewModel, width: int) -> Content:
    def drawn(letters: int | None) -> Content:
        parts = []
        for number, pane in enumerate(model.panes):
            text = f"{number + 1} {pane.kind.title[:letters]} {len(pane):,}"
            if pane is model.files:
                text = text.rpartition(" ")[0]
            if pane is model.pane:
                tab = Content.styled(f"[{text}]", f"bold {ACCENT}")
            else:
                tab = Content.styled(f" {text} ", MUTED)
            parts.append(_clickable(tab, f"screen.pane({number})"))
        return Content("").join(parts)

    return next((t for n in (None, 6, 4) if (t := drawn(n)).cell_length <= width), drawn(1))


def status(model: ViewModel, remark: Content | None, width: int, *, read_only: bool) -> Content:
    cursor = model.pane.cursor
    if remark:
        left = remark
    elif cursor.anchor is not None:
        left = Content.styled(f"{counted(len(cursor.selection), 'row')} selected", WARN)
    elif read_only:
        left = Content.styled("Read-only: nothing is written.", WARN)
    elif staged := model.review.summary:
        left = Content.assemble(("Staged: ", "bold"), f"{staged}.")
    else:
        left = Content.styled("The store changes only when you commit.", MUTED)
    filtered = line(f"Filter: {model.query.text}" if model.query.text else "", WARN)
    return spread(
        left, dotted([filtered, Content.styled(f"Sort: {model.pane.order}", MUTED)]), width
    )


def review_keys(model: ViewModel | None, width: int, *, opened: bool, read_only: bool) -> Content:
    if model is None:
        return key_bar([("r", "Scan"), ("h", "History")], width, _ALWAYS[1:])
    detail = ("esc", "Back") if opened else ("enter", "Open")
    looking = [("/", "Filter"), ("h", "History"), detail, ("o", "Sort"), ("t", "Thresholds")]
    if model.files:
        looking.insert(0, ("f", "Back" if model.pane is model.files else "In file"))
    if read_only or model.pane.current is None:
        return key_bar(looking, width, _ALWAYS[read_only:])
    deciding = _deciding(model, opened=opened)
    # The file is offered before the rarer ways to decide.
    hints = [*deciding[:3], *looking[: bool(model.files)], ("u", "Undo"), *deciding[3:]]
    hints += [hint for hint in looking if hint not in hints and not (opened and hint == detail)]
    hints = [hint for hint in hints if model.review.can_edit or hint[0] not in ("i", "R")]
    return key_bar(hints, width, [detail, *_ALWAYS[:2]] if opened else _ALWAYS)


def key_bar(hints: list[Hint], width: int, always: list[Hint] | None = None) -> Content:
    """As many hints as fit, the first being the most useful, and then those in `always`."""
    room = width - sum(len(key) + len(label) + 3 for key, label in always or [])
    fitting = []
    for key, label in hints:
        room -= len(key) + len(label) + 3
        if room >= -2:  # The last one needs no gap after it.
            fitting.append((key, label))
    return Content("  ").join(
        _clickable(Content.assemble((key, KEY), f" {label}"), f"app.press('{key_named(key)}')")
        for key, label in [*fitting, *(always or [])]
    )


def _deciding(model: ViewModel, *, opened: bool) -> list[Hint]:
    item, skip, safe = model.pane.current, ("s", "Skip"), ("a", "All safe")
    if model.pane.cursor.anchor is not None:
        return [("y", "Prune these"), ("n", "Keep these"), ("esc", "End range")]
    if isinstance(item, Contradiction):
        sides = [("<", "Keep left"), (">", "Keep right"), ("n", "Keep both"), skip]
        return (
            [("y", "Approve"), *sides[2:], ("m", "Swap"), *sides[:2]] if item.has_winner else sides
        )
    if isinstance(item, MemoryRecord):
        return [("y", "Prune"), ("n", "Keep"), ("p", "Pin"), ("i", "Edit"), ("v", "Range")]
    hints = [("y", "Approve"), ("n", "Reject")]
    kind = [("A", "All of kind")] if isinstance(model.pane, FindingsPane) else []
    if isinstance(item, GroupRow):
        return [*hints, ("space", "Spare") if opened else ("enter", "Open"), *kind, skip]
    if isinstance(item, Cluster):
        return [*hints, *kind, ("m", "Survivor"), ("space", "Spare"), skip, ("→", "Member"), safe]
    if not isinstance(item, Flag):
        return [*hints, safe, *kind, skip, ("p", "Pin")]
    if is_notice(item):
        return [("y", "Noted"), ("n", "Do not show again"), skip]
    if item.kind == "secret":
        return [*hints, ("R", "Redact"), ("x", "Reveal"), skip]
    removal = [("d", "Remove whole")] if item.replacement is not None else []
    return [*hints, *kind, *removal, skip, ("i", "Edit"), ("p", "Pin")]


def _clickable(content: Content, action: str) -> Content:
    return content.stylize(Style.from_meta({"action": action}))
