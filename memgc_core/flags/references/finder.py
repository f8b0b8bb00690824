"""Flags each line that names what the repository no longer has, and the store's own dead links."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from memgc_core.flags.parts import Part
from memgc_core.flags.references.mending import is_only_about, mended
from memgc_core.flags.references.resolving import Dead, resolve
from memgc_core.flags.rule import Evidence, flag_to_remove
from memgc_core.records import MemoryRecord
from memgc_core.report import Flag
from memgc_core.repository.facts import Repository
from memgc_core.text.lexicon import Lexicon
from memgc_core.text.references import references_in
from memgc_core.text.tokens import in_place

KIND = "dead-reference"
_MAX_LINES = 200
"""For one memory, since each flag holds a whole new text. The rest show once these are mended."""
_REACH = 200
"""How many characters on each side of a reference can say that it is gone."""
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?][*)]*\s+(?![a-z(])|\n\s*(?:\n|[-*+|#]|\d+[.)] )")
_HEADING = re.compile(r"^#+ .*", re.MULTILINE)
_LIST_AND_LEAD = re.compile(r"^(.*:[*_]*)\n+(?:[ \t]*(?:[-*+]|\d+\.) .*\n)*.*\Z", re.MULTILINE)
_CODE = re.compile(r"`[^`\n]*`|(?<!\S)\S*\w[/._]\w\S*")


def find_dead_references(evidence: Evidence) -> Iterator[Flag]:
    repairs = {repair.id: repair for repair in evidence.repairs}
    repository = evidence.repository
    has_history = repository and (repository.gone or repository.gone_scripts)
    for record in evidence.records if repairs or has_history else ():
        lines = (
            _dead_lines(record, repository, evidence.lexicon) if repository and has_history else {}
        )
        repair = repairs.get(record.id)
        if repair and repair.replacement is None:
            # An index line whose file was only renamed is mended. Any other goes.
            if any(item.respelled for dead in lines.values() for item in dead):
                repair = None
            else:
                lines = {}
        if repair:
            yield Flag(record, KIND, repair.reason, repair.replacement, strength=0.95)
        for start, dead in islice(lines.items(), _MAX_LINES):
            yield _flag(record, start, dead)


def _dead_lines(
    record: MemoryRecord, repository: Repository, lexicon: Lexicon
) -> dict[int, list[Dead]]:
    """The dead references, by where their line starts."""
    text, lines = record.content, defaultdict[int, list[Dead]](list)
    for reference in references_in(text):
        dead = resolve(reference, record.place.path if record.place else "", repository)
        if dead and not _is_known_to_be_gone(record, dead, lexicon):
            lines[text.rfind("\n", 0, reference.start) + 1].append(dead)
    return lines


def _is_known_to_be_gone(record: MemoryRecord, dead: Dead, lexicon: Lexicon) -> bool:
    """Whether its sentence, list or heading says that it went, or that it is yet to be made."""
    text, reference = record.content, dead.reference
    earlier = text[max(0, reference.start - 10 * _REACH) : reference.start]
    before = _SENTENCE_END.split(earlier[-_REACH:])[-1]
    after = _SENTENCE_END.split(text[reference.end : reference.end + _REACH])[0]
    place = record.place  # What stands above a topic file is its description, which is no heading.
    above = _HEADING.findall(earlier) or (
        place.headings if place and place.index_line is None else ()
    )
    leads = [*above[-1:], *_LIST_AND_LEAD.findall(earlier)]
    successor = dead.gone.successor
    if successor and not reference.runner and successor in f"{before} {after}":
        return True
    if reference.form == "command" and lexicon.pattern("changes_folder").search(earlier):
        return True
    words = _CODE.sub("…", in_place(" ".join([*leads, before, "…", after])))
    return bool(
        lexicon.pattern("says_gone").search(words)
        or lexicon.pattern("leads_to_absent").search(in_place(before))
        or lexicon.pattern("follows_absent").match(after)
    )


def _flag(record: MemoryRecord, start: int, dead: Sequence[Dead]) -> Flag:
    text = record.content
    end = start + len(text[start:].partition("\n")[0].rstrip("\r"))
    reason = "; ".join(dict.fromkeys(map(_describe, dead)))
    strength = max(map(_strength, dead))
    is_fenced = len(_FENCE.findall(text, 0, start)) % 2 == 1
    is_step = record.place and record.place.is_step
    is_topic = record.place and record.place.index_line is not None and "\n" not in text
    if not (is_fenced or is_step or is_topic) and is_only_about(text, start, end, dead):
        line = Part(record, start, min(end + 1, len(text)), ())
        return flag_to_remove(line, KIND, reason, strength=strength)
    replacement = mended(text, end, dead, is_fenced=is_fenced)
    return Flag(record, KIND, reason, replacement, (start, end), strength=strength)


def _describe(dead: Dead) -> str:
    reference, gone = dead.reference, dead.gone
    name = f'{"the script " if reference.runner else ""}"{reference.target}"'
    if dead.respelled:
        return f'{name} is now "{gone.successor}"'
    return f"{name} left the repository on {gone.day}"


def _strength(dead: Dead) -> float:
    """A bare file name may be one of another project, or the name of a kind of file."""
    reference = dead.reference
    if reference.form == "path" and "/" not in reference.target.rstrip("/"):
        return 0.75 if dead.is_exact else 0.65
    return 0.95 if dead.respelled else 0.85
