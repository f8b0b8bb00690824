"""Markdown's block tree, nested as a person reads it."""

import re
from copy import copy
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from memgc_core.limits import MAX_NESTING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode as Node

LISTS = ("bullet_list", "ordered_list")
REGION = re.compile(r"<!--\s*+(.{0,100}?)[\s:-]{0,8}\b(start|begin|end)\s*-->", re.IGNORECASE)

_MAX_LEVEL = 2 * MAX_NESTING  # A nested list takes two levels: the list and its item.


class Tree:
    """Raises `RecursionError` if the text is nested past the limit."""

    def __init__(self, data: bytes) -> None:
        from markdown_it.tree import SyntaxTreeNode

        # Unlike str, bytes split at exactly the line ends that Markdown knows.
        self.lines = data.splitlines(keepends=True)
        # Text pasted from a web page has no-break spaces after its bullets.
        tokens = _parser("block").parse(data.decode(errors="replace").replace("\xa0", " "))
        if any(token.level >= _MAX_LEVEL - 1 for token in tokens):
            raise RecursionError
        root = SyntaxTreeNode(tokens)
        for node in root.walk():
            node.parent = None  # A scan pauses the collector, so a cycle would never be freed.
        self.nodes = self._nest_by_eye(root.children)

    def indent(self, node: "Node") -> int:
        line = self.lines[self.line_range(node)[0]]
        return len(line) - len(line.lstrip())

    def line_range(self, node: "Node") -> tuple[int, int]:
        assert node.map is not None
        first, last = node.map[0], min(node.map[1], len(self.lines))
        while last > first + 1 and not self.lines[last - 1].strip():
            last -= 1
        return first, last

    def _nest_by_eye(self, nodes: list["Node"]) -> list["Node"]:
        """People indent two spaces under "1.", where Markdown wants three. It is nested still.

        So is what an unindented comment parts from its bullet.
        """
        kept: list[Node] = []
        last = -1  # The last node that is no comment.
        for node in nodes:
            item = kept[last].children[-1] if last >= 0 and kept[last].type in LISTS else None
            is_plain = node.type != "heading" and not is_comment(node)
            if item and is_plain and self.indent(node) > self.indent(item):
                del kept[last + 1 :]
                rest = self._split_off_outer_items(node, self.indent(item))
                item.children.append(node)
                for outer in (item, kept[last]):
                    _set_lines(outer, self.line_range(outer)[0], self.line_range(node)[1])
                if rest:
                    last = len(kept)
                    kept.append(rest)
            else:
                last = last if is_comment(node) else len(kept)
                kept.append(node)
        return kept

    def _split_off_outer_items(self, node: "Node", indent: int) -> "Node | None":
        """Markdown takes a loosely nested list and the outer bullets after it for one list."""
        items = node.children if node.type in LISTS else []
        cut = next((n for n, item in enumerate(items) if self.indent(item) <= indent), None)
        if cut is None:
            return None
        rest, (first, last) = copy(node), self.line_range(node)
        node.children, rest.children = items[:cut], items[cut:]
        middle = self.line_range(items[cut])[0]
        _set_lines(node, first, middle)
        _set_lines(rest, middle, last)
        return rest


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


def text_of(node: "Node") -> str:
    return node.children[0].content if node.type in ("heading", "paragraph") else ""


def _set_lines(node: "Node", first: int, last: int) -> None:
    assert node.nester_tokens
    opening = node.nester_tokens.opening.copy(map=[first, last])
    node.nester_tokens = node.nester_tokens._replace(opening=opening)


def is_comment(node: "Node") -> bool:
    is_html = node.type == "html_block"
    return is_html and node.content.lstrip().startswith("<!--") and not REGION.search(node.content)
