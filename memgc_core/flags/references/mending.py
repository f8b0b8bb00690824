"""What approving a dead reference does to its line."""

import re
from collections.abc import Sequence

from memgc_core.flags.references.resolving import Dead
from memgc_core.text.references import references_in

_BULLET = re.compile(r"[ \t]*[-*+] ")
_END_OF_LIST = re.compile(r"\Z|\n\n+\S")
_WORD = re.compile(r"\S*[^\W_]\S*")
# A second clause, a title with its file in brackets, or the lead of a list.
_SAYS_MORE = re.compile(r"[.;!?] +\w| \(`|:\**$")
_REST_OF_LINK = re.compile(r"[^)\n]*\)|")
_REST_OF_CODE = re.compile(r"[^`\n]*`+\**|")
_REST_OF_WORD = re.compile(r"\S*?(?=[.,;:!?)]*(?:\s|\Z))")
_MAX_DESCRIPTION_WORDS = 12
_MAX_POINTER_WORDS = 3


def is_only_about(text: str, start: int, end: int, dead: Sequence[Dead]) -> bool:
    """Whether the line `text[start:end]` can go without taking anything else along.

    It must be a whole memory or a whole bullet, and one short clause which either opens with
    the dead reference and describes it, or only points to it.
    """
    line, first = text[start:end], dead[0].reference
    if line != text and not _is_whole_bullet(text, start, end):
        return False
    names = {item.reference.name for item in dead}
    if any(item.respelled for item in dead) or any(
        r.name not in names for r in references_in(line)
    ):
        return False
    before, after = _WORD.findall(text, start, first.start), _WORD.findall(text, first.end, end)
    is_subject = len(before) <= (2 if first.runner else first.form == "link")
    most = _MAX_DESCRIPTION_WORDS if is_subject else _MAX_POINTER_WORDS
    return len(before + after) <= most and not _SAYS_MORE.search(line)


def mended(text: str, end: int, dead: Sequence[Dead], *, is_fenced: bool) -> str:
    """The text with each of one line's references respelled, or else noted as removed."""
    splices = set()
    for item in dead:
        reference = item.reference
        if item.respelled:
            splices.add((reference.start, reference.end, item.respelled))
        elif is_fenced:
            splices.add((end, end, f"  # {reference.name} was removed {item.gone.day}"))
        else:
            at = _end_of_markup(text, item)
            splices.add((at, at, f" (removed {item.gone.day})"))
    for start, stop, new in sorted(splices, reverse=True):
        text = text[:start] + new + text[stop:]
    return text


def _is_whole_bullet(text: str, start: int, end: int) -> bool:
    if not (bullet := _BULLET.match(text, start)):
        return False
    if sibling := _BULLET.match(text, end + 1):
        return len(sibling[0]) <= len(bullet[0])
    return bool(_END_OF_LIST.match(text, end))


def _end_of_markup(text: str, item: Dead) -> int:
    """The end of the link, code span or word that holds a reference."""
    start, end = item.reference.start, item.reference.end
    is_code = text.count("`", text.rfind("\n", 0, start) + 1, start) % 2
    is_link = item.reference.form == "link"
    rest = (_REST_OF_LINK if is_link else _REST_OF_CODE if is_code else _REST_OF_WORD).match(
        text, end
    )
    return rest.end() if rest else end
