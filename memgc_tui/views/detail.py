"""The detail view: a proposal, why it is safe or held, and the memories in it."""

from dataclasses import dataclass, field, replace

from textual.content import Content
from textual.geometry import Region

from memgc_core.records import MemoryRecord
from memgc_core.report import Cluster, Contradiction, Expiry, Finding, Flag, Hold
from memgc_core.review import Fate
from memgc_core.review.decision import kind_of
from memgc_tui.desk.desk import Desk
from memgc_tui.desk.panes import Item
from memgc_tui.desk.states import STATE_OF_FATE, State
from memgc_tui.views.cards import Card, draw
from memgc_tui.views.curve import curve
from memgc_tui.views.text import (
    BAD,
    BLANK,
    GOOD,
    MUTED,
    STATE_STYLES,
    WARN,
    clipped,
    line,
    side_by_side,
    with_keys,
    wrapped,
)
from memgc_tui.wording import count

_MEMBERS_PER_PAGE = 8
_COPIES_SHOWN = 4
_MIN_COLUMN = 25
_SAFE = Content.styled(" SAFE ", "bold $text-success on $success-muted")
_HELD = Content.styled(" HELD ", "bold $text-warning on $warning-muted")
_STAYS = Content.styled("stays", f"bold {GOOD}")
_GOES = Content.styled("would go", BAD)
_NOUNS = {Expiry: "Expired", Cluster: "Cluster", Contradiction: "Pair", Flag: "Flag"}


@dataclass
class Page:
    lines: list[Content] = field(default_factory=list)
    cards: dict[int, Region] = field(default_factory=dict)
    """Where each memory that can be pointed at is drawn."""


def title_of(desk: Desk) -> str:
    if (item := desk.pane.current) is None:
        return "Detail"
    noun = _NOUNS.get(type(item), "Memory")
    return f"{noun} {desk.pane.cursor.position + 1:,} of {len(desk.pane):,}"


class Typesetter:
    """Lays out the desk's current row. When `opened`, the pointed memory is shown in full."""

    def __init__(self, desk: Desk, width: int, height: int, *, opened: bool) -> None:
        self._desk, self._review = desk, desk.review
        self._width, self._height, self._opened = width, height, opened
        self._page = Page()

    def page(self, item: Item) -> Page:
        match item:
            case Expiry():
                self._expiry(item)
            case Cluster():
                self._cluster(item)
            case Contradiction():
                self._contradiction(item)
            case Flag():
                self._flag(item)
            case _:
                self._memory(item)
        return self._page

    def _expiry(self, finding: Expiry) -> None:
        self._verdict(finding, "Prune this memory", finding.reason)
        self._single(finding.record, finding)
        self._curve(finding.record)

    def _flag(self, flag: Flag) -> None:
        self._verdict(flag, f"Prune this memory: {flag.kind}", _sentence(flag.reason))
        self._single(flag.record, flag)
        if flag.kind == "secret":
            redacting = ", `R` redacts it and keeps the rest" * self._review.can_edit
            self._gap()
            self._add(with_keys(f"`x` reveals the secret{redacting}.", MUTED))

    def _memory(self, record: MemoryRecord) -> None:
        self._single(record, None)
        self._curve(record)

    def _cluster(self, cluster: Cluster) -> None:
        decision, members = self._review.decision_on(cluster), cluster.members
        survivor = (decision and decision.chosen) or cluster.survivor
        answered = decision is not None and decision.answer != "reject"
        spared = {record.id for record in decision.keep} if decision and answered else set()
        why = "your choice" if survivor.id != cluster.keep else cluster.survivor_rule
        proposal = f"Keep {1 + len(spared):,}, prune {len(members) - len(spared):,}"
        self._verdict(cluster, proposal, f"Survivor: {why}.")

        def role(record: MemoryRecord) -> Content:
            if record.id == survivor.id:
                return Content.styled("survivor", f"bold {GOOD}")
            return Content.styled("spared", GOOD) if record.id in spared else self._going(record)

        pointer = self._desk.pointer
        first = max(pointer - 1, 0) // _MEMBERS_PER_PAGE * _MEMBERS_PER_PAGE
        rival = members[max(pointer - 1, 0)].record if survivor.id == cluster.keep else survivor
        cards = {0: self._card(0, cluster.survivor, role(cluster.survivor), rival)}
        for number, member in enumerate(members[first : first + _MEMBERS_PER_PAGE], first + 1):
            against = cluster.survivor if member.id == survivor.id else survivor
            card = self._card(number, member.record, role(member.record), against)
            note = member.reason if number == pointer and len(members) > 1 else ""
            cards[number] = replace(card, note=note, held=not member.safe)
        if len(members) == 1:
            self._pair(*(draw(card, self._review, self._column) for card in cards.values()))
            self._gap()
            self._add(line(members[0].reason, MUTED))
            return
        for number, card in cards.items():
            self._place(number, draw(card, self._review, self._width))
            self._gap()
        if len(members) > _MEMBERS_PER_PAGE:
            shown = f"Duplicates {first + 1:,} to {max(cards):,} of {len(members):,}."
            self._add(with_keys(f"{shown} `←` and `→` go through them.", MUTED))

    def _contradiction(self, pair: Contradiction) -> None:
        decision, sides = self._review.decision_on(pair), (pair.older_side, pair.newer_side)
        winner = 1 if pair.has_winner else None
        if decision and decision.chosen:
            winner = int(decision.chosen not in pair.older_side)
        ordered = pair.has_winner or 0 < _asserted(sides[0]) < _asserted(sides[1])
        names = ("older", "newer") if ordered else ("left", "right")
        proposal = "Choose a side" if winner is None else f"Keep the {names[winner]}"
        self._verdict(pair, f"{proposal}: {pair.kind}", _sentence(pair.reason))
        columns = []
        for number, (record, *copies) in enumerate(sides):
            role = Content.styled(names[number], "bold")
            if winner is not None and self._review.fate(record.id) is Fate.UNDECIDED:
                role = Content.assemble(role, " ", _STAYS if number == winner else _GOES)
            card = self._card(number, record, role, sides[1 - number][0])
            goes = winner is not None and number != winner
            columns.append(draw(card, self._review, self._column) + self._copies(copies, goes))
        self._pair(*columns)

    def _copies(self, copies: list[MemoryRecord], goes: bool) -> list[Content]:
        if not copies:
            return []
        heading = f"  With {count(len(copies), 'copy', 'copies')}{', to go too' * goes}:"
        lines = [Content.styled(heading, BAD if goes else MUTED)]
        for record in copies if self._opened and len(copies) < 200 else copies[:_COPIES_SHOWN]:
            state = STATE_OF_FATE[self._review.fate(record.id)]
            mark = Content.styled(
                "  -" if state is State.OPEN else f"  {state}", STATE_STYLES[state]
            )
            lines.append(Content.assemble(mark, " ", line(record.content)[: self._column]))
        if hidden := len(copies) - len(lines) + 1:
            lines.append(Content.styled(f"  and {hidden:,} more", MUTED))
        return [clipped(text, self._column) for text in lines]

    def _verdict(self, finding: Finding, proposal: str, reason: str) -> None:
        state = self._desk.pane.state_at(self._desk.pane.cursor.position)
        answer = {
            State.OPEN: "",
            State.PART: "safe members approved",
            State.PRUNE: "approved",
            State.KEEP: "rejected",
            State.PIN: "pinned instead",
            State.EDIT: "edited instead",
            State.BLOCKED: "approved, but blocked",
        }[state]
        badge = _SAFE if finding.safe else _HELD
        ending = (f"  {answer}" if answer else "", STATE_STYLES[state])
        self._add(Content.assemble(badge, " ", line(proposal, "bold"), ending))
        self._add(line(f"{reason} {_why(finding)}".strip()))
        self._gap()

    def _single(self, record: MemoryRecord, finding: Finding | None) -> None:
        card = replace(self._card(0, record, BLANK), with_fields=self._height > 16)
        if card.max_lines:
            card = replace(card, max_lines=max(3, self._height // 3))
        self._place(0, draw(card, self._review, self._width))
        others = [f for f in self._review.findings_about(record.id) if f is not finding]
        if kinds := ", ".join(dict.fromkeys(map(kind_of, others))):
            self._add(line(f"{'Also found' if finding else 'Found'} as: {kinds}.", WARN))

    def _curve(self, record: MemoryRecord) -> None:
        self._gap()
        room = self._height - len(self._page.lines) - 2
        rows = min(max(room, 3), 12 if self._height > 40 else 8)
        self._page.lines += curve(record, self._review, self._width, rows)

    def _card(
        self, number: int, record: MemoryRecord, role: Content, against: MemoryRecord | None = None
    ) -> Card:
        pointed = number == self._desk.pointer
        return Card(
            record,
            role,
            against,
            pointed=pointed and against is not None,
            revealed=record.id == self._desk.revealed,
            max_lines=None if pointed and self._opened else max(3, self._height // 6),
        )

    def _going(self, record: MemoryRecord) -> Content:
        return _GOES if self._review.fate(record.id) is Fate.UNDECIDED else BLANK

    @property
    def _column(self) -> int:
        half = (self._width - 2) // 2
        return half if half >= _MIN_COLUMN else self._width

    def _pair(self, left: list[Content], right: list[Content]) -> None:
        if self._column == self._width:
            self._place(0, left)
            self._gap()
            self._place(1, right)
            return
        top, step = len(self._page.lines), self._column + 2
        self._page.cards = {
            0: Region(0, top, step, len(left)),
            1: Region(step, top, step, len(right)),
        }
        self._page.lines += side_by_side(left, right, step)

    def _place(self, number: int, lines: list[Content]) -> None:
        self._page.cards[number] = Region(0, len(self._page.lines), self._width, len(lines))
        self._page.lines += lines

    def _add(self, content: Content) -> None:
        self._page.lines += wrapped(content, self._width)

    def _gap(self) -> None:
        if self._height > 12:
            self._page.lines.append(BLANK)


def _why(finding: Finding) -> str:
    """Why it is safe or held, where the finding's own reason does not say."""
    if isinstance(finding, Expiry) and finding.safe:
        return "Nothing protects it, so memgc prune would take it."
    if not isinstance(finding, Cluster):
        return ""
    if finding.safe:
        return "The others add nothing to it."
    holds = {member.hold for member in finding.members} - {Hold.NONE}
    return f"Held: {', '.join(sorted({word for hold in holds for word in hold.words}))}."


def _asserted(side: tuple[MemoryRecord, ...]) -> int:
    return max(record.asserted_at or 0 for record in side)


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")
