"""Claude Code's topic files: one memory each, with front matter and a line in the index."""

import re
from contextlib import suppress
from typing import Any

from memgc_core.records import Filing, Loading, MemoryRecord, Place
from memgc_core.stores.files.markdown.index import index_line
from memgc_core.stores.files.markdown.lines import FRONT_MATTER
from memgc_core.stores.files.text import Edit, TextFile
from memgc_core.times import parse_time

_TOPIC_KEY = re.compile(rb"(?:^|\r)(name|description|type):", re.MULTILINE)
_FIELD = re.compile(r"^\s*(\w+):[ \t]+(.*?)\s*$", re.MULTILINE)
_BOOKKEEPING = ("name", "node_type", "originSessionId", "modified", "description", "tags")
_MAX_BARE_LINES = 12
_MAX_COMPILED_HEADER = 2_000


def is_short(data: bytes) -> bool:
    """Whether a listed file with no front matter is one memory, and not a document of many."""
    return sum(1 for line in data.splitlines() if line.strip()) <= _MAX_BARE_LINES


def has_topic_header(data: bytes) -> bool:
    header = FRONT_MATTER.match(data)
    return bool(header and _TOPIC_KEY.search(header[0]))


class Topic:
    """Raises `UnicodeDecodeError` if the file is not text."""

    def __init__(self, name: str, file: TextFile) -> None:
        self.name, self.file = name, file
        header = FRONT_MATTER.match(file.data)
        self._fields = _read_header((header[1] or b"").decode()) if header else {}
        body = file.data[header.end() if header else 0 :]
        self._start = len(file.data) - len(body.lstrip())
        self._end = self._start + len(body.strip())
        self._body = b"\n".join(body.strip().splitlines()).decode()

    @property
    def link_names(self) -> set[str]:
        """What other files may call it, in a path or a [[link]]."""
        path = self.file.path
        return {path.name, path.stem, str(self._fields.get("name") or path.stem)}

    @property
    def kind(self) -> str:
        return str(self._fields.get("type", ""))

    @property
    def is_claudes(self) -> bool:
        return self.kind in ("user", "feedback", "project", "reference")

    def index_line(self) -> str:
        title = str(self._fields.get("name") or self.file.path.stem)
        return index_line(self.name, title, str(self._fields.get("description", "")))

    def record(self, scope: str, listed_as: str, kin: tuple[str, ...]) -> MemoryRecord:
        fields = self._fields
        description, tags = str(fields.get("description", "")), fields.get("tags")
        # Claude Code itself judges a memory's age by the file's time.
        updated = (self.file.traits.modified_ns or 0) // 1_000_000 or None
        with suppress(ValueError):
            updated = max(updated or 0, parse_time(fields.get("modified")) or 0) or None
        subject = {key: str(fields[key]) for key in ("name", "description") if fields.get(key)}
        filed = {"description": description} if description else {"file": self.name}
        data = self.file.data
        place = Place(
            0,
            self.name,
            (1, len(data.rstrip().splitlines()) or 1),
            headings=tuple(subject.values()),
            loading=Loading.ON_DEMAND,
            text_line=len(data[: self._start + 1].splitlines()) if self._body else 1,
            filing=Filing("", filed if self._body else {}, kin),
            index_line=listed_as,
        )
        return MemoryRecord(
            self.name,
            self._body or description,
            metadata={key: value for key, value in fields.items() if key not in _BOOKKEEPING},
            tags=tags if isinstance(tags, list) else re.findall(r"[^\s,\[\]]+", tags or ""),
            updated_at=updated,
            extra=subject,
            scope=scope,
            place=place,
        )

    def rewrite(self, text: str) -> Edit:
        lines = text.strip().encode(errors="replace").splitlines()
        return self._start, self._end, self.file.newline.join(lines)


def _read_header(source: str) -> dict[str, Any]:
    """The plain values in front matter, with those under `metadata:` brought up a level."""
    import yaml

    # The compiled parser is ten times as fast, but deep nesting would overflow its stack.
    is_compiled = yaml.__with_libyaml__ and len(source) <= _MAX_COMPILED_HEADER
    try:
        fields = yaml.load(source, yaml.CBaseLoader if is_compiled else yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        # Models write descriptions with unquoted colons, which YAML forbids.
        fields = dict(_FIELD.findall(source))
    if not isinstance(fields, dict):
        return {}
    nested = fields.get("metadata")
    fields = {**nested, **fields} if isinstance(nested, dict) else fields
    return {
        key: value
        for key, value in fields.items()
        if isinstance(value, str | list) and all(isinstance(part, str) for part in value)
    }
