"""The detail view: a proposal, why it is safe or held, and the memories in it."""

from dataclasses import dataclass, field, replace

from textual.content import Content
from textual.geometry import Region

from memgc_core import MemoryRecord
from memgc_core.display import counted, sentence
from memgc_core.report import Cluster, Contradiction, Expiry, Finding, Flag
from memgc_core.review import Effect, kind_of
from memgc_tui.view_model.items import GroupRow, Item, Proposal, findings_in, is_notice
from memgc_tui.view_model.model import MEMBERS_PER_PAGE, ViewModel
from memgc_tui.view_model.ranking import kind_of_row
from memgc_tui.view_model.states import STATE_OF_EFFECT, State
from memgc_tui.views import group
from memgc_tui.views.cards import Card, draw
from memgc_tui.views.change import before_and_after, is_cut
from memgc_tui.views.curve import curve
from memgc_tui.views.text import (
    BAD,
    BLANK,
    GOOD,
    MUTED,
    STATE_STYLES,
    WARN,
    clipped,
    dotted,
    has_secret,
    line,
    located,
    side_by_side,
    spread,
    with_keys,
    wrapped,
)

_COPIES_SHOWN = 4
_MIN_COLUMN = 25
_SAFE = Content.styled(" SAFE ", "bold $text-success on $success-muted")
_HELD = Content.styled(" HELD ", "bold $text-warning on $warning-muted")
_NOTICE = Content.styled(" NOTICE ", "bold $text-primary on $primary-muted")
_STAYS = Content.styled("stays", f"bold {GOOD}")
_GOES = Content.styled("would go", BAD)
_NOUNS = {
    Expiry: "Expired",
    Cluster: "Cluster",
    Contradiction: "Pair",
    Flag: "Flag",
    GroupRow: "Group",
}


@dataclass
class Page:
    lines: list[Content] = field(default_factory=list)
    cards: dict[int, Region] = field(default_factory=dict)
    """Where each memory that can be pointed at is drawn."""


def title_of(model: ViewModel) -> str:
    if (item := model.pane.current) is None:
        return "Detail"
    noun = "Entry" if model.pane is model.files else _NOUNS.get(type(item), "Memory")
    return f"{noun} {model.pane.cursor.position + 1:,} of {len(model.pane):,}"


class Typesetter:
    """Lays out the model's current row. When `opened`, long text is shown in full."""

    def __init__(self, model: ViewModel, width: int, height: int, *, opened: bool) -> None:
        self._model, self._review = model, model.review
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
            case GroupRow():
                self._group(item)
            case _:
                self._memory(item)
        return self._page

    def _expiry(self, finding: Expiry) -> None:
        self._proposal(finding, "Prune this memory", finding.reason)
        self._single(finding.record, finding)
        self._curve(finding.record)

    def _flag(self, flag: Flag) -> None:
        self._proposal(flag, _proposal_of(flag), sentence(flag.reason))
        self._single(flag.record, flag)
        if witness := flag.witness:
            self._gap()
            card = Card(witness, Content.styled("shown by", f"bold {GOOD}"))
            card = replace(card, max_lines=self._max_lines(whole=self._opened))
            self._page.lines += draw(card, self._review, self._width)
        if flag.kind == "secret" and has_secret(self._review.text_of(flag.record)):
            redacting = ", `R` redacts it and keeps the rest" if self._review.can_edit else ""
            self._hint(f"`x` reveals the secret{redacting}.")
        elif flag.replacement is not None:
            self._hint("`y` makes this change. `d` removes the whole memory instead.")
        elif is_notice(flag):
            self._hint("Approve other findings in this file to make room. `f` shows them.")

    def _group(self, row: GroupRow) -> None:
        """Only the page with the pointer is drawn, since a group can have thousands of lines."""
        targets, pointer, width = row.targets, self._model.pointer, self._width
        self._proposal(row, f"Remove {counted(len(targets), 'entry')}", sentence(row.title))
        if stays := group.staying(row, width, max(self._height // 8, 1)):
            self._page.lines += stays
            self._gap()
        about = group.about(targets[pointer], width, opened=self._opened)
        # The room for `about` is fixed, or the pages would shift as the pointer moves.
        reserved = 0 if self._is_cramped and not self._opened else 8 if self._opened else 5
        size = max(self._height - len(self._page.lines) - reserved - 1, 2)
        page = range(first := pointer // size * size, min(first + size, len(targets)))
        shown = f" · {page.start + 1:,} to {page.stop:,} of {len(targets):,}"
        hint = "`j` `k` move, `space` spares" if self._opened else "`enter` to spare one"
        heading = Content.assemble(("Goes", f"bold {BAD}"), (shown, MUTED))
        self._page.lines.append(spread(heading, with_keys(hint, MUTED), width))
        for n in page:
            self._place(n, [group.going(targets[n], self._review, width, pointed=n == pointer)])
        self._gap()
        self._page.lines += about

    def _memory(self, record: MemoryRecord) -> None:
        self._single(record, None)
        self._curve(record)

    def _cluster(self, cluster: Cluster) -> None:
        members, pointer = cluster.members, self._model.pointer
        survivor, spared = self._choices(cluster)
        why = "your choice" if survivor.id != cluster.keep else cluster.survivor_rule
        proposal = f"Keep {1 + len(spared):,}, prune {len(members) - len(spared):,}"
        self._proposal(cluster, proposal, f"Survivor: {why}.")
        nearest = max(pointer, 1)
        if len(members) == 1 or (self._is_cramped and not self._opened):
            cards = [self._member_card(cluster, n, survivor, spared) for n in (0, nearest)]
            self._pair([draw(card, self._review, self._column) for card in cards], nearest)
            self._gap()
            if len(members) > 1:
                which = f"Duplicate {nearest:,} of {len(members):,}"
                self._add(
                    with_keys(f"{which}: `←` `→` go through them, `enter` lists them.", MUTED)
                )
            self._add(line(members[nearest - 1].reason, MUTED))
            return
        first = (nearest - 1) // MEMBERS_PER_PAGE * MEMBERS_PER_PAGE + 1
        last = min(first + MEMBERS_PER_PAGE - 1, len(members))
        for number in (0, *range(first, last + 1)):
            card = self._member_card(cluster, number, survivor, spared)
            if number == pointer != 0:
                card = replace(card, note=members[number - 1].reason)
            self._place(number, draw(card, self._review, self._width))
            self._gap()
        if len(members) > MEMBERS_PER_PAGE:
            shown = f"Duplicates {first:,} to {last:,} of {len(members):,}"
            self._add(with_keys(f"{shown}: `←` `→` go through them.", MUTED))

    def _choices(self, cluster: Cluster) -> tuple[MemoryRecord, set[str]]:
        """The survivor, and the ids of the spared."""
        decision = self._review.decision_on(cluster)
        if decision is None or decision.chosen is None:
            return cluster.survivor, set()
        return decision.chosen, {record.id for record in decision.keep}

    def _member_card(
        self, cluster: Cluster, number: int, survivor: MemoryRecord, spared: set[str]
    ) -> Card:
        member = cluster.members[number - 1] if number else None
        record = member.record if member else cluster.survivor
        if record.id == survivor.id:
            pointed = cluster.members[max(self._model.pointer, 1) - 1].record
            rival = cluster.survivor if member else pointed
            return self._card(number, record, Content.styled("survivor", f"bold {GOOD}"), rival)
        role = Content.styled("spared", GOOD) if record.id in spared else self._going(record)
        return replace(
            self._card(number, record, role, survivor), held=bool(member and member.hold)
        )

    def _contradiction(self, pair: Contradiction) -> None:
        decision, sides = self._review.decision_on(pair), (pair.older_side, pair.newer_side)
        winner = 1 if pair.has_winner else None
        if decision and decision.chosen:
            winner = int(decision.chosen not in pair.older_side)
        ordered = pair.has_winner or 0 < _asserted(sides[0]) < _asserted(sides[1])
        names = ("older", "newer") if ordered else ("left", "right")
        proposal = "Choose a side" if winner is None else f"Keep the {names[winner]}"
        self._proposal(pair, proposal, sentence(pair.reason))
        columns = []
        for number, (record, *copies) in enumerate(sides):
            role = Content.styled(names[number], "bold")
            if winner is not None and self._review.effect_on(record.id) is Effect.UNDECIDED:
                role = Content.assemble(role, " ", _STAYS if number == winner else _GOES)
            card = self._card(number, record, role, sides[1 - number][0])
            goes = winner is not None and number != winner
            columns.append(draw(card, self._review, self._column) + self._copies(copies, goes))
        self._pair(columns)

    def _copies(self, copies: list[MemoryRecord], goes: bool) -> list[Content]:
        if not copies:
            return []
        heading = f"  With {counted(len(copies), 'copy')}{', to go too' * goes}:"
        lines = [Content.styled(heading, BAD if goes else MUTED)]
        for record in copies if self._opened and len(copies) < 200 else copies[:_COPIES_SHOWN]:
            state = STATE_OF_EFFECT[self._review.effect_on(record.id)]
            mark = Content.styled(
                "  -" if state is State.OPEN else f"  {state}", STATE_STYLES[state]
            )
            lines.append(Content.assemble(mark, " ", located(record, self._column - 8)))
        if hidden := len(copies) - len(lines) + 1:
            lines.append(Content.styled(f"  and {hidden:,} more", MUTED))
        return [clipped(text, self._column) for text in lines]

    def _proposal(self, finding: Proposal, proposal: str, reason: str) -> None:
        pane = self._model.pane
        state = pane.state_at(pane.cursor.position)
        answer = {
            State.OPEN: "",
            State.PART: "approved in part",
            State.PRUNE: "approved",
            State.KEEP: "rejected",
            State.PIN: "pinned instead",
            State.EDIT: "edit staged",
            State.NOTED: "noted",
            State.BLOCKED: "approved, but blocked",
        }[state]
        if state is State.PRUNE and not any(map(self._review.decision_on, findings_in([finding]))):
            answer = "goes by another decision"
        kind = "" if isinstance(finding, Expiry | Contradiction) else kind_of_row(finding)
        title = dotted([line(proposal, "bold"), line(kind, MUTED)])
        badge = _SAFE if finding.safe else _NOTICE if is_notice(finding) else _HELD
        ending = (f"  {answer}" if answer else "", STATE_STYLES[state])
        self._add(Content.assemble(badge, " ", title, ending))
        self._add(line(f"{reason} {_why(finding)}".strip()))
        self._gap()

    def _single(self, record: MemoryRecord, finding: Finding | None) -> None:
        card = replace(self._card(0, record, BLANK), with_fields=self._height > 16)
        if card.max_lines:
            card = replace(card, max_lines=max(3, self._height // 3))
        if isinstance(finding, Flag):
            # It has no curve, so its text gets the room.
            room = max(3, (self._height - 7) // (2 if finding.witness else 1))
            card = replace(card, span=finding.span, max_lines=card.max_lines and min(room, 12))
            if finding.replacement is not None and not card.revealed:
                body = before_and_after(finding, self._review, self._width - 2, card.max_lines)
                card = replace(card, body=body)
        self._place(0, draw(card, self._review, self._width))
        own = finding and kind_of(finding)
        if kinds := ", ".join(k for k in self._review.kinds_found(record.id) if k != own):
            self._add(line(f"{'Also found' if finding else 'Found'} as: {kinds}.", WARN))

    def _curve(self, record: MemoryRecord) -> None:
        self._gap()
        room = self._height - len(self._page.lines) - 2
        rows = min(max(room, 2), self._height // 3 + 2)
        self._page.lines += curve(record, self._review, self._width, rows)

    def _card(
        self, number: int, record: MemoryRecord, role: Content, against: MemoryRecord | None = None
    ) -> Card:
        pointed = number == self._model.pointer
        item = self._model.pane.current
        whole = self._opened and (pointed or not (isinstance(item, Cluster) and item.members[1:2]))
        return Card(
            record,
            role,
            against,
            pointed=pointed and against is not None,
            revealed=record.id == self._model.revealed,
            max_lines=self._max_lines(whole=whole),
        )

    def _max_lines(self, *, whole: bool) -> int | None:
        return None if whole else max(3, self._height // 6)

    def _going(self, record: MemoryRecord) -> Content:
        return _GOES if self._review.effect_on(record.id) is Effect.UNDECIDED else BLANK

    @property
    def _is_cramped(self) -> bool:
        return self._height <= 12

    @property
    def _column(self) -> int:
        half = (self._width - 2) // 2
        return half if half >= _MIN_COLUMN else self._width

    def _pair(self, columns: list[list[Content]], second: int = 1) -> None:
        left, right = columns
        if self._column == self._width:
            self._place(0, left)
            self._gap()
            self._place(second, right)
            return
        top, step = len(self._page.lines), self._column + 2
        self._page.cards = {
            0: Region(0, top, step, len(left)),
            second: Region(step, top, step, len(right)),
        }
        self._page.lines += side_by_side(left, right, step)

    def _place(self, number: int, lines: list[Content]) -> None:
        self._page.cards[number] = Region(0, len(self._page.lines), self._width, len(lines))
        self._page.lines += lines

    def _add(self, content: Content) -> None:
        self._page.lines += wrapped(content, self._width)

    def _hint(self, template: str) -> None:
        self._gap()
        self._add(with_keys(template, MUTED))

    def _gap(self) -> None:
        if not self._is_cramped:
            self._page.lines.append(BLANK)


def _proposal_of(flag: Flag) -> str:
    if is_notice(flag):
        return "Nothing is removed"
    if flag.replacement is None:
        return "Prune this memory"
    return "Cut these lines" if is_cut(flag) else "Change this memory"


def _why(finding: Proposal) -> str:
    """Why it is safe or held, where the finding's own reason does not say."""
    if isinstance(finding, Cluster):
        return "The others add nothing to it." if finding.safe else ""
    return "Nothing protects it." if isinstance(finding, Expiry) and finding.safe else ""


def _asserted(side: tuple[MemoryRecord, ...]) -> int:
    return max(record.asserted_at or 0 for record in side)
