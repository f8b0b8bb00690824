"""A Markdown file's entries: bullets, paragraphs and other blocks, each with its lines."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import msgspec

from memgc_core.stores.files.markdown.lines import FRONT_MATTER
from memgc_core.stores.files.markdown.steps import (
    FOLLOWS_ON,
    ORDERED_HEADING,
    PROCEDURE_HEADING,
    chat_turns,
)
from memgc_core.stores.files.markdown.tree import LISTS, REGION, Tree, is_comment, text_of

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode as Node

MARKER = re.compile(
    r"[ \t]{0,8}<!--\s*((?:trigger|importance|project|observed|status|pinned|openclaw-memory)"
    r"\b[^<>\n]{0,500}?) {0,8}-->"
)
"""The comments that describe one entry, and so go where it goes."""

_INTRODUCED = ("fence", "code_block", "table", "blockquote")
_BULLET = re.compile(rb"(?:[ \t]|\xc2\xa0)*(?:[-*+]|\d+[.)])(?:[ \t]|\xc2\xa0)*")
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_\n]+\1:?")
_IMPORTS = re.compile(r"(@\S++\s*+)++")
# Below the six heading levels come the things that people use as headings.
_REGION_LEVEL, BOLD_LEVEL, _LABEL_LEVEL = 0, 7, 8


class Heading(msgspec.Struct, frozen=True, array_like=True):
    """A heading, or a line that acts as one, such as "Never do these:". Stored in journals."""

    level: int
    text: str
    source: bytes


Section = tuple[Heading, ...]


class Entry(msgspec.Struct, gc=False):
    """Offsets are in bytes. `start` and `end` take in whole lines, nested content included."""

    start: int
    text_start: int
    end: int
    section: Section = ()
    indent: int = 0
    """How far lines after the first are indented."""
    is_bullet: bool = False
    step: str = ""
    """Its number, in a numbered list."""
    passage: int | None = 0
    """Which of its section's passages it is in; `None` for code, a table or a quote."""
    is_step: bool = False
    """Whether it may repeat on purpose: a step, a turn of a chat, or code, a table or a quote."""


class Opening(msgspec.Struct, gc=False):
    """One occurrence of a heading or label: the lines from `start` to `end`."""

    start: int
    end: int
    section: Section
    """The section that it opens, so its own heading comes last."""
    is_bullet: bool
    list_end: int | None = None
    """Where a label's list ends. A heading's section runs to the next one that is as high."""

    @property
    def level(self) -> int:
        return self.section[-1].level


class Blocks:
    """Parses one file. Raises `RecursionError` if it is nested past the limit."""

    def __init__(self, data: bytes) -> None:
        front_matter = FRONT_MATTER.match(data)
        start = front_matter.end() if front_matter else 0
        self._data = data
        self._tree = Tree(data[start:])
        self._lines = self._tree.lines
        self._offsets = list(accumulate(map(len, self._lines), initial=start))
        self.entries: list[Entry] = []
        self.landmarks: list[Entry] = []
        """What is no entry but stands among them: a label with its list, a rule, a comment."""
        self.openings: list[Opening] = []
        self.sections: dict[Section, int] = {(): start}
        """Where each section's own content begins."""
        self.repeated_headings: set[int] = set()
        self.title: Heading | None = None
        self._passage = 0
        self._passages: dict[Section, dict[int, int]] = defaultdict(dict)
        self._has_prose = False
        self._read(self._tree.nodes)
        self._tree.nodes.clear()  # They take many times the memory of the entries.
        self._mark_chats()

    def _mark_chats(self) -> None:
        sections = defaultdict(list)
        for entry in self.entries:
            sections[entry.section].append(entry)
        for entries in sections.values():
            for index in chat_turns([self._data[e.text_start : e.end] for e in entries]):
                entries[index].is_step = True

    def _read(self, nodes: list["Node"]) -> None:
        section: Section = ()
        label: Node | None = None
        lists: list[Node] = []
        after_label, run = False, ""
        has_title = sum(node.type == "heading" and node.tag == "h1" for node in nodes) == 1
        for node, following in pairwise([*nodes, None]):
            assert node is not None
            text, before_list = text_of(node), following is not None and following.type in LISTS
            run = self._follow_passage(run, node, following)
            if node.type == "heading" or _BOLD_LINE.fullmatch(text):
                level = int(node.tag[1]) if node.type == "heading" else BOLD_LEVEL
                section, after_label = self._open_section(section, level, node), False
                if has_title and level == 1 and not self._has_prose:
                    self.title = section[-1]
            elif node.type == "html_block":
                before, section = section, self._cross_region(section, node)
                self._add_landmark(node, node, min(before, section, key=len))
            elif node.type in LISTS and label:
                lists.append(node)  # A change of bullet starts another list under the same label.
                if not before_list:
                    self._read_labelled(label, lists, section)
                    label, lists, after_label = None, [], True
            elif node.type in LISTS:
                self._read_list(node, section)
            elif _IMPORTS.fullmatch(text):
                self._add_landmark(node, node, section)
            elif node.type == "paragraph" and self._heads_list(text, following, after_label):
                label = node
            elif node.type == "paragraph":
                after_label = after_label or _is_label(text)
                self._read_paragraph(node, following, section)
            elif node.type in _INTRODUCED:
                self._read_block(node, section)
            else:
                self._add_landmark(node, node, section)

    def _read_block(self, node: "Node", section: Section) -> None:
        """Code, a table or a quote is part of the entry that leads into it, or else is one."""
        if self._extend_paragraph(node):
            return
        first, last = self._tree.line_range(node)
        start, end = self._offsets[first], self._offsets[last]
        # An edit would lose the indent that makes indented code what it is.
        if node.type == "code_block" or (self.entries and self.entries[-1].end > start):
            self._add_landmark(node, node, section)
        else:
            self.entries.append(Entry(start, start, end, section, passage=None, is_step=True))

    def _heads_list(self, text: str, following: "Node | None", after_label: bool) -> bool:
        """Also true of a paragraph without which the list would join a label or bullet above."""
        if following is None or following.type not in LISTS:
            return False
        return after_label or _is_caption(text) or self._tree.indent(following) > 0

    def _follow_passage(self, run: str, node: "Node", following: "Node | None") -> str:
        """A passage is a run of bullets or of plain paragraphs. Returns the kind that can go on.

        Whatever parts two runs may change what the second is about: a lead-in, a rule, a tag.
        """
        if is_comment(node) or (run == "list" and node.type in _INTRODUCED):
            return run
        kind, text = "list" if node.type in LISTS else node.type, text_of(node)
        leads_in = following is not None and following.type in (*LISTS, *_INTRODUCED)
        if kind == "paragraph" and (leads_in or text.endswith("?") or _BOLD_LINE.fullmatch(text)):
            kind = ""
        self._passage += not kind or kind != run
        return kind

    def _read_paragraph(self, node: "Node", following: "Node | None", section: Section) -> None:
        if _is_label(text_of(node)) and not (following and following.type in _INTRODUCED):
            self._read_labelled(node, [], section)
        else:
            self._enter(section, _LABEL_LEVEL, node)  # Its list may have been removed, and return.
            self._add(node, section)

    def _read_list(self, node: "Node", section: Section) -> None:
        numbers = {item.info for item in node.children}
        is_procedure = bool(section and ORDERED_HEADING.search(section[-1].text))
        # Some people write "1." before every step.
        are_steps = len(numbers) < len(node.children) if node.type == LISTS[1] else is_procedure
        for item in node.children:
            first, *rest = item.children or [item]
            self._passage += are_steps or bool(_BOLD_LINE.fullmatch(text_of(first)))
            is_label = _is_label(text_of(first)) or (rest and _BOLD_LINE.fullmatch(text_of(first)))
            if is_label and all(child.type in LISTS for child in rest):
                self._read_labelled(first, rest, section)
            else:
                if _BOLD_LINE.fullmatch(text_of(first)):  # As with a paragraph, a list may return.
                    self._enter(section, _LABEL_LEVEL + first.level, first)
                self._add(item, section)

    def _read_labelled(self, label: "Node", lists: list["Node"], section: Section) -> None:
        inner = self._open_section(section, _LABEL_LEVEL + label.level, label)
        opening = self.openings[-1]
        for node in lists:
            self._read_list(node, inner)
        self._add_landmark(label, (lists or [label])[-1], section)
        opening.list_end = self.landmarks[-1].end

    def _add_landmark(self, first: "Node", last: "Node", section: Section) -> None:
        start, end = self._tree.line_range(first)[0], self._tree.line_range(last)[1]
        offset = self._offsets[start]
        self.landmarks.append(
            Entry(offset, offset, self._offsets[end], section, 0, first.level > 0)
        )

    def _add(self, node: "Node", section: Section) -> None:
        first, last = self._tree.line_range(node)
        bullet = _BULLET.match(self._lines[first]) if node.type == "list_item" else None
        marker = bullet[0] if bullet else b""
        text_start, indent = self._offsets[first] + len(marker), len(marker.decode())
        floor = self.entries[-1].end if self.entries else 0
        while first and self._offsets[first] > floor and _is_markers(self._lines[first - 1]):
            first -= 1
        start, end, step = self._offsets[first], self._offsets[last], node.info if bullet else ""
        if start < floor:
            return
        while self.landmarks and self.landmarks[-1].start >= start:
            self.landmarks.pop()  # Its own markers.
        follows_on = FOLLOWS_ON.match(self._data, text_start) is not None
        self._passage += follows_on
        self._has_prose = True
        passages = self._passages[section]
        passage = passages.setdefault(self._passage, len(passages))
        is_step = bool(step or follows_on or (bullet and _names_a_procedure(section)))
        self.entries.append(
            Entry(start, text_start, end, section, indent, bool(bullet), step, passage, is_step)
        )

    def _extend_paragraph(self, node: "Node") -> bool:
        first, last = self._tree.line_range(node)
        while first and not self._lines[first - 1].strip():
            first -= 1
        entry = self.entries[-1] if self.entries else None
        if entry and entry.passage is not None and entry.end == self._offsets[first]:
            lead_in = self._lines[first - 1].rstrip().endswith(b":")
            if lead_in or not entry.is_bullet:
                entry.end = self._offsets[last]
                return True
        return False

    def _open_section(self, outer: Section, level: int, node: "Node") -> Section:
        """A heading that comes again is a landmark, so that entries return under the right one."""
        count = len(self.sections)
        section = self._enter(outer, level, node)
        start, end = (self._offsets[line] for line in self._tree.line_range(node))
        self.openings.append(Opening(start, end, section, is_bullet=node.level > 0))
        if len(self.sections) == count:
            self._add_landmark(node, node, section)
            self.repeated_headings.add(self.landmarks[-1].start)
        return section

    def _enter(self, section: Section, level: int, node: "Node") -> Section:
        first, last = self._tree.line_range(node)
        heading = Heading(level, text_of(node), b"".join(self._lines[first:last]).rstrip())
        section = (*(outer for outer in section if outer.level < level), heading)
        self.sections.setdefault(section, self._offsets[last])
        return section

    def _cross_region(self, section: Section, node: "Node") -> Section:
        """Paired comments fence off a part of the file that some tool rewrites."""
        region = REGION.fullmatch(node.content.strip())
        if region is None:
            return section
        section = tuple(heading for heading in section if heading.level != _REGION_LEVEL)
        if region[2].lower() != "end":
            section = (*section, Heading(_REGION_LEVEL, region[1], b""))
            self.sections.setdefault(section, self._offsets[self._tree.line_range(node)[1]])
        return section


@lru_cache(maxsize=64)
def _names_a_procedure(section: Section) -> bool:
    return any(PROCEDURE_HEADING.search(heading.text) for heading in section)


def _is_label(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "："))


def _is_caption(text: str) -> bool:
    return _is_label(text) or (len(text) < 80 and text[-1:].isalnum() and "\n" not in text)


def _is_markers(line: bytes) -> bool:
    return b"<!--" in line and not MARKER.sub("", line.decode(errors="replace")).strip()
