"""Text that a person removed and the agent has written again."""

from __future__ import annotations

import unicodedata
import zlib
from typing import TYPE_CHECKING

from memgc_core.flags.rule import Rule
from memgc_core.records import digest
from memgc_core.times import to_datetime

if TYPE_CHECKING:
    from memgc_core.text.prefilter import Prefilter

_FINAL_PUNCTUATION = ".!?,;:…。！？"
_CHECKSUM_DIGITS = 8


def text_key(scope_key: str, text: str) -> str:
    """A digest of a text in its scope that ignores case, spacing and final punctuation.

    Journals store it, so it must never change. It opens with a sum over the words, which a scan
    works out for a whole corpus at once so that it need not hash every text.
    """
    words = text.split()
    checksum = sum(map(_word_checksum, words)) % 2**32
    wording = " ".join(map(_fold, words)).rstrip(_FINAL_PUNCTUATION + " ")
    return f"{checksum:0{_CHECKSUM_DIGITS}x}{digest(scope_key, wording)}"


class RelearnedRule(Rule):
    kind = "relearned"

    def suspects(self, prefilter: Prefilter) -> list[int]:
        checksums = {int(key[:_CHECKSUM_DIGITS], 16) for key in self.evidence.forgotten}
        if not checksums:
            return []
        return self.evidence.positions(prefilter.summing_to(checksums, _word_checksum))

    def judge(self, position: int) -> str | None:
        record = self.evidence.records[position]
        key = text_key(self.evidence.scope_key(position), record.content)
        removed = self.evidence.forgotten.get(key)
        if removed is None:
            return None
        # The record's own time is not asked: imports and syncs bring text back with old times.
        return f"a person removed this text on {to_datetime(removed).date()}, and it is back"


def _fold(word: str) -> str:
    return unicodedata.normalize("NFC", word.casefold())


def _word_checksum(word: str) -> int:
    return zlib.crc32(_fold(word).rstrip(_FINAL_PUNCTUATION).encode("utf-8", "surrogatepass"))
