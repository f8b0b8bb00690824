"""A Markdown file's entries: its bullets and paragraphs, each with the lines that it owns."""

import re
from functools import cache
from itertools import accumulate, pairwise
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


class Blocks:
    """Parses one file. Raises `RecursionError` if it is nested past the limit."""

    def __init__(self, data: bytes) -> None:
        from markdown_it.tree import SyntaxTreeNode

        front_matter = FRONT_MATTER.match(data)
        start = front_matter.end() if front_matter else 0
        # Unlike str, bytes split at exactly the line ends that Markdown knows.
        self._lines = data[start:].splitlines(keepends=True)
        self._offsets = list(accumulate(map(len, self._lines), initial=start))
        self.entries: list[Entry] = []
        self.landmarks: list[Entry] = []
        """What is no entry but stands among them: a label with its list, or code on its own."""
        self.sections: dict[Section, int] = {(): start}
        """Where each section's own content begins."""
        self.title: Heading | None = None
        # Text pasted from a web page has no-break spaces after its bullets.
        tokens = _parser("block").parse(data[start:].decode(errors="replace").replace("\xa0", " "))
        if any(token.level >= _MAX_LEVEL - 1 for token in tokens):
            raise RecursionError
        self._read(self._nest_by_eye(SyntaxTreeNode(tokens).children))

    def _nest_by_eye(self, nodes: list["Node"]) -> list["Node"]:
        """People indent two spaces under "1.", where Markdown wants three. It is nested still."""
        kept: list[Node] = []
        for node in nodes:
            item = kept[-1].children[-1] if kept and kept[-1].type in _LISTS else None
            if item and node.type in _LISTS and self._indent(node) > self._indent(item):
                item.children.append(node)
                for outer in (item, kept[-1]):
                    assert outer.nester_tokens and outer.map and node.map
                    outer.nester_tokens.opening.map = [outer.map[0], node.map[1]]
            else:
                kept.append(node)
        return kept

    def _indent(self, node: "Node") -> int:
        line = self._lines[self._line_range(node)[0]]
        return len(line) - len(line.lstrip())

    def _read(self, nodes: list["Node"]) -> None:
        section: Section = ()
        label: Node | None = None
        lists: list[Node] = []
        after_label = False
        has_title = sum(node.type == "heading" and node.tag == "h1" for node in nodes) == 1
        for node, following in pairwise([*nodes, None]):
            assert node is not None
            text, before_list = _text(node), following is not None and following.type in _LISTS
            if node.type == "heading" or _BOLD_LINE.fullmatch(text):
                level = int(node.tag[1]) if node.type == "heading" else _BOLD_LEVEL
                section, after_label = self._enter(section, level, node), False
                if has_title and level == 1 and not self.entries:
                    self.title = section[-1]
            elif node.type == "html_block":
                section = self._cross_region(section, node)
            elif node.type in _LISTS and label:
                lists.append(node)  # A change of bullet starts another list under the same label.
                if not before_list:
                    self._read_labelled(label, lists, section)
                    label, lists, after_label = None, [], True
            elif node.type in _LISTS:
                self._read_list(node, section)
            # Without a paragraph that parts it from a labelled list, a list would join that one.
            elif node.type == "paragraph" and before_list and (after_label or _is_caption(text)):
                label = node
            elif node.type == "paragraph" and not _IMPORTS.fullmatch(text):
                self._read_paragraph(node, following, section)
            elif not (node.type in _INTRODUCED and self._extend_paragraph(node)):
                self._add_landmark(node, node, section)

    def _read_paragraph(self, node: "Node", following: "Node | None", section: Section) -> None:
        if not _is_label(_text(node)):
            self._add(node, section)
        elif following is not None and following.type in _INTRODUCED:
            self._enter(section, _LABEL_LEVEL, node)  # Its list may have been removed, and return.
            self._add(node, section)
        else:
            self._read_labelled(node, [], section)

    def _read_list(self, node: "Node", section: Section) -> None:
        for item in node.children:
            first, *rest = item.children or [item]
            is_label = _is_label(_text(first)) or (rest and _BOLD_LINE.fullmatch(_text(first)))
            if is_label and all(child.type in _LISTS for child in rest):
                self._read_labelled(first, rest, section)
            else:
                self._add(item, section)

    def _read_labelled(self, label: "Node", lists: list["Node"], section: Section) -> None:
        inner = self._enter(section, _LABEL_LEVEL + label.level, label)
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
        if start >= floor:
            self.entries.append(Entry(start, text_start, end, section, indent, bool(bullet), step))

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


def _text(node: "Node") -> str:
    return node.children[0].content if node.type in ("heading", "paragraph") else ""


def _is_label(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "："))


def _is_caption(text: str) -> bool:
    return _is_label(text) or (len(text) < 80 and text[-1:].isalnum() and "\n" not in text)


def _is_markers(line: bytes) -> bool:
    return b"<!--" in line and not MARKER.sub("", line.decode(errors="replace")).strip()
