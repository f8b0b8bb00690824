"""Recording a suggestion, if it is one that a person could approve."""

from msgspec.structs import replace

from memgc_core.commit.committer import Committer
from memgc_core.decisions import Decided
from memgc_core.errors import UsageError
from memgc_core.flags.suggested import Suggestion
from memgc_core.limits import MAX_MEMORY_CHARS, MAX_REASON_CHARS
from memgc_core.records import MemoryRecord
from memgc_core.report import Flag
from memgc_core.scopes import Scoping
from memgc_core.secrets import MASK, REDACTED, mask_known, secret_spans
from memgc_core.times import now_ms


def suggest(
    committer: Committer,
    scoping: Scoping,
    decided: Decided,
    record: MemoryRecord,
    reason: str,
    replacement: str | None,
) -> Flag:
    if not reason.strip() or len(reason) > MAX_REASON_CHARS:
        raise UsageError(f"A reason must have 1 to {MAX_REASON_CHARS:,} characters.")
    if record.pinned or record.id in decided.pinned:
        raise UsageError("That memory is pinned, so no change to it can be suggested.")
    reason = " ".join(mask_known(reason, [record]).split())
    if replacement is not None:
        if "content" not in committer.store.writable:
            raise UsageError(
                f"Text in {committer.store.name} cannot be edited, so nothing was suggested. "
                "Write the new text as a new memory, then suggest removing this one."
            )
        _check_replacement(record.content, replacement)
        if any(record.content[a:b] not in replacement for a, b in secret_spans(record.content)):
            reason = f"{reason.rstrip('.')}. The new text leaves out a secret that the old one has."
    about = _id_and_scope(record, scoping)
    suggestion = Suggestion(about, record.identity, reason, replacement, now_ms())
    flag = suggestion.flag_on(record)
    if decided.rejects(flag.ruling, record.id):
        raise UsageError("A person has already answered this suggestion.")
    committer.state.suggestions.add(suggestion)
    return flag


def _check_replacement(old: str, new: str) -> None:
    if not new.strip() or len(new) > MAX_MEMORY_CHARS:
        raise UsageError(
            f"A replacement must have 1 to {MAX_MEMORY_CHARS:,} characters. "
            "To suggest removing the memory, give none."
        )
    if new == old:
        raise UsageError("The replacement is the text that the memory already has.")
    # Putting the value back is no answer: moved away from its label, it would be shown unmasked.
    if new.count(MASK) > old.count(MASK):
        raise UsageError(
            f"The replacement has the mask {MASK}, which would overwrite the secret behind it. "
            f"Write {REDACTED} there to take the secret out, or leave this edit to a person."
        )


def _id_and_scope(record: MemoryRecord, scoping: Scoping) -> MemoryRecord:
    metadata, extra = (
        {name: value for name, value in fields.items() if scoping.is_field(name)}
        for fields in (record.metadata, record.extra)
    )
    tags = list(filter(scoping.is_scoping_tag, record.tags))
    bare = MemoryRecord(record.id, "", scope=record.scope, stored_id=record.stored_id)
    return replace(bare, metadata=metadata, extra=extra, tags=tags)
