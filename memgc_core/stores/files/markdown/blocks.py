"""A Markdown file's entries: its bullets and paragraphs, each with the lines that it owns."""

import re
from collections import defaultdict
from copy import copy
from functools import cache, lru_cache
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING
from urllib.parse import unquote

import msgspec

from memgc_core.limits import MAX_NESTING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode as Node

FRONT_MATTER = re.compile(rb"\A---[ \t]*\r?\n(.*?\n)??---[ \t]*(?:\r?\n|\Z)", re.DOTALL)
MARKER = re.compile(
    r"[ \t]{0,8}<!--\s*((?:trigger|importance|project|observed|status|pinned|openclaw-memory)"
    r"\b[^<>\n]{0,500}?) {0,8}-->"
)
"""The comments that describe one entry, and so go where it goes."""

_MAX_LEVEL = 2 * MAX_NESTING  # A nested list takes two levels: the list and its item.
_LISTS = ("bullet_list", "ordered_list")
_INTRODUCED = ("fence", "code_block", "table", "blockquote")
_BULLET = re.compile(rb"(?:[ \t]|\xc2\xa0)*(?:[-*+]|\d+[.)])(?:[ \t]|\xc2\xa0)*")
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_\n]+\1:?")
_REGION = re.compile(r"<!--\s*+(.{0,100}?)[\s:-]{0,8}\b(start|begin|end)\s*-->", re.IGNORECASE)
_IMPORTS = re.compile(r"(@\S++\s*+)++")
_PROCEDURE = re.compile(
    r"\b(steps|procedure|process|routine|runbook|checklist|how to|in (this )?order)\b",
    re.IGNORECASE,
)
_IN_SEQUENCE = re.compile(
    rb"[*_]*(then\b|next,|finally\b|afterwards\b|after that\b|(user|assistant|human|q|a)[*_]*:)",
    re.IGNORECASE,
)
_TURN = re.compile(
    rb"[*_]*(?:\[?\d\d?:[\d:]+\]? )?[*_]*([^\s:*\[\]`]{1,24}(?: [^\s:*]{1,24})?)[*_]*:[*_]* "
)
_ROUTINE = re.compile(
    _PROCEDURE.pattern + r"|\b(step|workflow|playbook|recipe|sequence|protocol|walkthrough"
    r"|install(ation|ing)|how (do|we|i)|transcript|conversation|chat log|dialogue)s?\b",
    re.IGNORECASE,
)
# Below the six heading levels come the things that people use as headings.
_REGION_LEVEL, _BOLD_LEVEL, _LABEL_LEVEL = 0, 7, 8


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
    passage: int = 0
    """Which of its section's passages it is in. Only within one is a repeat sure to be idle."""
    is_step: bool = False
    """Whether it is numbered, a bullet of a procedure, or a turn of a chat."""


class Blocks:
    """Parses one file. Raises `RecursionError` if it is nested past the limit."""

    def __init__(self, data: bytes) -> None:
        from markdown_it.tree import SyntaxTreeNode

        front_matter = FRONT_MATTER.match(data)
        start = front_matter.end() if front_matter else 0
        self._data = data
        # Unlike str, bytes split at exactly the line ends that Markdown knows.
        self._lines = data[start:].splitlines(keepends=True)
        self._offsets = list(accumulate(map(len, self._lines), initial=start))
        self.entries: list[Entry] = []
        self.landmarks: list[Entry] = []
        """What is no entry but stands among them: a label with its list, code, a comment."""
        self.sections: dict[Section, int] = {(): start}
        """Where each section's own content begins."""
        self.repeated_headings: set[int] = set()
        self.title: Heading | None = None
        self._passage = 0
        self._passages: dict[Section, dict[int, int]] = defaultdict(dict)
        # Text pasted from a web page has no-break spaces after its bullets.
        tokens = _parser("block").parse(data[start:].decode(errors="replace").replace("\xa0", " "))
        if any(token.level >= _MAX_LEVEL - 1 for token in tokens):
            raise RecursionError
        self._read(self._nest_by_eye(SyntaxTreeNode(tokens).children))
        self._mark_chats()

    def _mark_chats(self) -> None:
        """A section is a chat if two speakers each come again, and one says different things."""
        sections: dict[Section, dict[bytes, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for entry in self.entries:
            if turn := _TURN.match(self._data, entry.text_start):
                sections[entry.section][turn[1]].append(entry)
        for speakers in sections.values():
            regulars = [turns for turns in speakers.values() if len(turns) > 1]
            said = {self._data[e.text_start : e.end].strip() for turns in regulars for e in turns}
            if len(said) > len(regulars) > 1:
                for entry in chain.from_iterable(speakers.values()):
                    entry.is_step = True

    def _nest_by_eye(self, nodes: list["Node"]) -> list["Node"]:
        """People indent two spaces under "1.", where Markdown wants three. It is nested still.

        So is what an unindented comment parts from its bullet.
        """
        kept: list[Node] = []
        last = -1  # The last node that is no comment.
        for node in nodes:
            item = kept[last].children[-1] if last >= 0 and kept[last].type in _LISTS else None
            is_plain = node.type != "heading" and not _is_comment(node)
            if item and is_plain and self._indent(node) > self._indent(item):
                del kept[last + 1 :]
                rest = self._split_off_outer_items(node, self._indent(item))
                item.children.append(node)
                for outer in (item, kept[last]):
                    _set_lines(outer, self._line_range(outer)[0], self._line_range(node)[1])
                if rest:
                    last = len(kept)
                    kept.append(rest)
            else:
                last = last if _is_comment(node) else len(kept)
                kept.append(node)
        return kept

    def _split_off_outer_items(self, node: "Node", indent: int) -> "Node | None":
        """Markdown takes a loosely nested list and the outer bullets after it for one list."""
        items = node.children if node.type in _LISTS else []
        cut = next((n for n, item in enumerate(items) if self._indent(item) <= indent), None)
        if cut is None:
            return None
        rest, (first, last) = copy(node), self._line_range(node)
        node.children, rest.children = items[:cut], items[cut:]
        middle = self._line_range(items[cut])[0]
        _set_lines(node, first, middle)
        _set_lines(rest, middle, last)
        return rest

    def _indent(self, node: "Node") -> int:
        line = self._lines[self._line_range(node)[0]]
        return len(line) - len(line.lstrip())

    def _read(self, nodes: list["Node"]) -> None:
        section: Section = ()
        label: Node | None = None
        lists: list[Node] = []
        after_label, run = False, ""
        has_title = sum(node.type == "heading" and node.tag == "h1" for node in nodes) == 1
        for node, following in pairwise([*nodes, None]):
            assert node is not None
            text, before_list = _text(node), following is not None and following.type in _LISTS
            run = self._follow_passage(run, node, following)
            if node.type == "heading" or _BOLD_LINE.fullmatch(text):
                level = int(node.tag[1]) if node.type == "heading" else _BOLD_LEVEL
                section, after_label = self._open_section(section, level, node), False
                if has_title and level == 1 and not self.entries:
                    self.title = section[-1]
            elif node.type == "html_block":
                before, section = section, self._cross_region(section, node)
                self._add_landmark(node, node, min(before, section, key=len))
            elif node.type in _LISTS and label:
                lists.append(node)  # A change of bullet starts another list under the same label.
                if not before_list:
                    self._read_labelled(label, lists, section)
                    label, lists, after_label = None, [], True
            elif node.type in _LISTS:
                self._read_list(node, section)
            elif _IMPORTS.fullmatch(text):
                self._add_landmark(node, node, section)
            elif node.type == "paragraph" and self._heads_list(text, following, after_label):
                label = node
            elif node.type == "paragraph":
                after_label = after_label or _is_label(text)
                self._read_paragraph(node, following, section)
            elif not (node.type in _INTRODUCED and self._extend_paragraph(node)):
                self._add_landmark(node, node, section)

    def _heads_list(self, text: str, following: "Node | None", after_label: bool) -> bool:
        """Also true of a paragraph without which the list would join a label or bullet above."""
        if following is None or following.type not in _LISTS:
            return False
        return after_label or _is_caption(text) or self._indent(following) > 0

    def _follow_passage(self, run: str, node: "Node", following: "Node | None") -> str:
        """A passage is a run of bullets or of plain paragraphs. Returns the kind that can go on.

        Whatever parts two runs may change what the second is about: a lead-in, a rule, a tag.
        """
        if _is_comment(node) or (run == "list" and node.type in _INTRODUCED):
            return run
        kind, text = "list" if node.type in _LISTS else node.type, _text(node)
        leads_in = following is not None and following.type in (*_LISTS, *_INTRODUCED)
        if kind == "paragraph" and (leads_in or text.endswith("?") or _BOLD_LINE.fullmatch(text)):
            kind = ""
        self._passage += not kind or kind != run
        return kind

    def _read_paragraph(self, node: "Node", following: "Node | None", section: Section) -> None:
        if _is_label(_text(node)) and not (following and following.type in _INTRODUCED):
            self._read_labelled(node, [], section)
        else:
            self._enter(section, _LABEL_LEVEL, node)  # Its list may have been removed, and return.
            self._add(node, section)

    def _read_list(self, node: "Node", section: Section) -> None:
        numbers = {item.info for item in node.children}
        is_procedure = bool(section and _PROCEDURE.search(section[-1].text))
        # Some people write "1." before every step.
        are_steps = len(numbers) < len(node.children) if node.type == _LISTS[1] else is_procedure
        for item in node.children:
            first, *rest = item.children or [item]
            self._passage += are_steps or bool(_BOLD_LINE.fullmatch(_text(first)))
            is_label = _is_label(_text(first)) or (rest and _BOLD_LINE.fullmatch(_text(first)))
            if is_label and all(child.type in _LISTS for child in rest):
                self._read_labelled(first, rest, section)
            else:
                self._add(item, section)

    def _read_labelled(self, label: "Node", lists: list["Node"], section: Section) -> None:
        inner = self._open_section(section, _LABEL_LEVEL + label.level, label)
        for node in lists:
            self._read_list(node, inner)
        self._add_landmark(label, (lists or [label])[-1], section)

    def _add_landmark(self, first: "Node", last: "Node", section: Section) -> None:
        start, end = self._line_range(first)[0], self._line_range(last)[1]
        offset = self._offsets[start]
        self.landmarks.append(
            Entry(offset, offset, self._offsets[end], section, 0, first.level > 0)
        )

    def _add(self, node: "Node", section: Section) -> None:
        first, last = self._line_range(node)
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
        follows_on = _IN_SEQUENCE.match(self._data, text_start) is not None
        self._passage += follows_on
        passages = self._passages[section]
        passage = passages.setdefault(self._passage, len(passages))
        is_step = bool(step or follows_on or (bullet and _names_a_procedure(section)))
        self.entries.append(
            Entry(start, text_start, end, section, indent, bool(bullet), step, passage, is_step)
        )

    def _extend_paragraph(self, node: "Node") -> bool:
        """Code, a table or a quote belongs to the paragraph that leads into it."""
        first, last = self._line_range(node)
        while first and not self._lines[first - 1].strip():
            first -= 1
        entry = self.entries[-1] if self.entries else None
        if entry and entry.end == self._offsets[first]:
            lead_in = self._lines[first - 1].rstrip().endswith(b":")
            if lead_in or not entry.is_bullet:
                entry.end = self._offsets[last]
                return True
        return False

    def _open_section(self, outer: Section, level: int, node: "Node") -> Section:
        """A heading that comes again is a landmark, so that entries return under the right one."""
        count = len(self.sections)
        section = self._enter(outer, level, node)
        if len(self.sections) == count:
            self._add_landmark(node, node, section)
            self.repeated_headings.add(self.landmarks[-1].start)
        return section

    def _enter(self, section: Section, level: int, node: "Node") -> Section:
        first, last = self._line_range(node)
        heading = Heading(level, _text(node), b"".join(self._lines[first:last]).rstrip())
        section = (*(outer for outer in section if outer.level < level), heading)
        self.sections.setdefault(section, self._offsets[last])
        return section

    def _cross_region(self, section: Section, node: "Node") -> Section:
        """Paired comments fence off a part of the file that some tool rewrites."""
        region = _REGION.fullmatch(node.content.strip())
        if region is None:
            return section
        section = tuple(heading for heading in section if heading.level != _REGION_LEVEL)
        if region[2].lower() != "end":
            section = (*section, Heading(_REGION_LEVEL, region[1], b""))
            self.sections.setdefault(section, self._offsets[self._line_range(node)[1]])
        return section

    def _line_range(self, node: "Node") -> tuple[int, int]:
        assert node.map is not None
        first, last = node.map[0], min(node.map[1], len(self._lines))
        while last > first + 1 and not self._lines[last - 1].strip():
            last -= 1
        return first, last


def leading_link(text: str) -> str | None:
    """The target of the link that opens a one-line entry, if that is its only link."""
    if "\n" in text or not text.lstrip("*_").startswith("["):
        return None
    tokens = _parser("inline").parseInline(text)[0].children or []
    links = [token for token in tokens if token.type == "link_open"]
    return unquote(str(links[0].attrs["href"])).partition("#")[0] if len(links) == 1 else None


@cache
def _parser(depth: str) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_LEVEL}).enable("table")
    return parser.disable("inline") if depth == "block" else parser


@lru_cache(maxsize=64)
def _names_a_procedure(section: Section) -> bool:
    return any(_ROUTINE.search(heading.text) for heading in section)


def _text(node: "Node") -> str:
    return node.children[0].content if node.type in ("heading", "paragraph") else ""


def _set_lines(node: "Node", first: int, last: int) -> None:
    assert node.nester_tokens
    opening = node.nester_tokens.opening.copy(map=[first, last])
    node.nester_tokens = node.nester_tokens._replace(opening=opening)


def _is_comment(node: "Node") -> bool:
    is_html = node.type == "html_block"
    return is_html and node.content.lstrip().startswith("<!--") and not _REGION.search(node.content)


def _is_label(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "："))


def _is_caption(text: str) -> bool:
    return _is_label(text) or (len(text) < 80 and text[-1:].isalnum() and "\n" not in text)


def _is_markers(line: bytes) -> bool:
    return b"<!--" in line and not MARKER.sub("", line.decode(errors="replace")).strip()
