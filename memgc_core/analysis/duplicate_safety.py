"""The proof that a script may remove a copy: the same text, fields, occasion and place."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

from memgc_core.analysis.surroundings import Surroundings
from memgc_core.decay import scale_of, survival_of
from memgc_core.fields import Field, Role, fields_of, handling_times, is_plain_tag
from memgc_core.records import OCCASION_MS, MemoryRecord
from memgc_core.report import Hold
from memgc_core.scopes import Scoping
from memgc_core.settings import Settings
from memgc_core.text.lexicon import Lexicon, load_lexicon
from memgc_core.text.occasion import Occasion, Speaker, is_channel, read_occasion
from memgc_core.times import DAY_MS


class Objection(NamedTuple):
    hold: Hold
    words: str
    """Completes "Held: ..."."""


class DuplicateSafety:
    """Judges pairs of records. Whether their texts are the same is the caller's to know."""

    def __init__(
        self,
        settings: Settings,
        now: int,
        writable: Collection[str],
        surroundings: Surroundings,
        read_ahead: Callable[[str], Occasion] | None = None,
    ) -> None:
        self._settings, self._now, self._writable = settings, now, writable
        self._scoping = Scoping(settings.scope_fields)
        self._surroundings, self._lexicon = surroundings, load_lexicon(settings.word_lists)
        self._read = read_ahead or partial(read_occasion, lexicon=self._lexicon)

    def objections(self, member: MemoryRecord, survivor: MemoryRecord) -> list[Objection]:
        """All that stands against removing a member whose text is the same as its survivor's."""
        if loss := self.difference(member, survivor) or self._loss(member, survivor):
            return [Objection(Hold.SIMILAR, loss)]
        return [Objection(Hold.REPEAT, doubt) for doubt in self.doubts(member, survivor)]

    def difference(self, a: MemoryRecord, b: MemoryRecord) -> str | None:
        """The fields in which two records differ, outside the closed list of those that may."""
        if a.context != b.context:
            return "they stand under different headings"
        if a.expires_at != b.expires_at:
            return "they have different expiry dates"
        if (a.extra, a.metadata, a.tags) == (b.extra, b.metadata, b.tags):
            return None
        ours, theirs = self.telling_fields(a), self.telling_fields(b)
        names = {name for name, value in ours if (name, value) not in theirs}
        names |= {name for name, value in theirs if (name, value) not in ours}
        if not names:
            return None
        return f"they differ in {', '.join(map(repr, sorted(map(str, names))))}"

    def telling_fields(self, record: MemoryRecord) -> list[Field]:
        """The fields and tags that may be part of the fact."""
        fields = fields_of(record, Role.MEANING, Role.LIFECYCLE, Role.EXPIRY)
        tags = (t for t in record.tags if not (is_plain_tag(t) or self._scoping.is_scoping_tag(t)))
        return [
            (name, value)
            for name, value in fields
            if not self._scoping.is_field(name) and not (name == "id" and value == record.id)
        ] + [(tag, True) for tag in tags]

    def doubts(self, member: MemoryRecord, survivor: MemoryRecord) -> Iterator[str]:
        """Why two records that are the same in text and fields may still be two facts."""
        occasion = self.occasion_of(member)
        if not occasion.is_standing and not _written_together(member, survivor):
            yield f"{occasion.why_not_standing}, so each copy may be another occasion"
        elif occasion.may_recur and _written_apart(member, survivor):
            yield "it may be a reading or an event, and the copies were written at different times"
        elif _days_ahead(member, self._now) != _days_ahead(survivor, self._now):
            yield "a copy is dated in the future, so its date may be part of the fact"
        if occasion.leans_on_neighbours:
            yield "it leans on what was said before it"
        if _may_have_other_speakers(member, survivor, occasion.speaker, self._lexicon):
            yield "it does not say who it is about, and the copies have different sources"
        if doubt := self._doubt_of_place(member, survivor, occasion):
            yield doubt

    def is_named(self, record: MemoryRecord) -> bool:
        return self._surroundings.is_named(record)

    def occasion_of(self, record: MemoryRecord) -> Occasion:
        return self._read(record.content)

    def _doubt_of_place(self, a: MemoryRecord, b: MemoryRecord, occasion: Occasion) -> str | None:
        if a.place is None or b.place is None:
            return None
        if a.place.is_step or b.place.is_step:
            return "it is a step or a turn, which can repeat on purpose"
        if a.place.path != b.place.path:
            return "the copies are in different files"
        if a.place.passage != b.place.passage:
            return "the copies are in different passages"
        if self._surroundings.topic_intervenes(a, b):
            return "something else on its topic stands between the copies"
        if occasion.speaker is not Speaker.NAMED and self._surroundings.follow_parallel_leads(a, b):
            return "each copy may be about the entry before it"
        return None

    def _loss(self, member: MemoryRecord, survivor: MemoryRecord) -> str | None:
        if self._outlives(member, survivor):
            return "the survivor could expire before it"
        if "tags" not in self._writable and not set(member.tags) <= set(survivor.tags):
            return "it has tags that this store cannot move to the survivor"
        return None

    def _outlives(self, member: MemoryRecord, survivor: MemoryRecord) -> bool:
        """Whether a later prune could take the survivor, and so the fact, but not the member."""
        decay, now = self._settings.decay, self._now
        if scale_of(member, decay) != scale_of(survivor, decay):
            return True
        if member.last_active_at is None:
            return survivor.last_active_at is not None
        if member.has_usage or not survivor.has_usage:
            return False
        chances = (survival_of(record, decay, now) for record in (member, survivor))
        return all(chance is not None and chance < decay.threshold for chance in chances)


def _written_together(a: MemoryRecord, b: MemoryRecord) -> bool:
    """Whether both are known to have been written within a quarter of an hour."""
    if a.asserted_at is None or b.asserted_at is None:
        return False
    times = [time for r in (a, b) for time in (r.created_at, r.updated_at) if time]
    # Midnight to the millisecond is a date with no time of day.
    if max(times) - min(times) > OCCASION_MS or any(time % DAY_MS == 0 for time in times):
        return False
    ours, theirs = handling_times(a), handling_times(b)
    return all(abs(ours[name] - theirs[name]) <= OCCASION_MS for name in ours.keys() & theirs)


def _days_ahead(record: MemoryRecord, now: int) -> set[int]:
    """The future days that its times give. A wrong clock would not give a bare date."""
    written = record.asserted_at or 0
    times = [*handling_times(record).values(), *([] if written % DAY_MS else [written])]
    return {time // DAY_MS for time in times if time > now + DAY_MS}


def _written_apart(a: MemoryRecord, b: MemoryRecord) -> bool:
    """Whether they are known to have been written more than a quarter of an hour apart."""
    return bool(
        a.asserted_at and b.asserted_at and abs(a.asserted_at - b.asserted_at) > OCCASION_MS
    )


def _may_have_other_speakers(
    a: MemoryRecord, b: MemoryRecord, speaker: Speaker, lexicon: Lexicon
) -> bool:
    if speaker is Speaker.NAMED or (a.extra, a.metadata) == (b.extra, b.metadata):
        return False
    ours, theirs = (dict(fields_of(record, Role.PROVENANCE)) for record in (a, b))
    if speaker is Speaker.FIRST_PERSON or ours == theirs:
        return ours != theirs
    sources = [fields.get("source") for fields in (ours, theirs)]
    return sources[0] != sources[1] and not any(is_channel(s, lexicon) for s in sources)
