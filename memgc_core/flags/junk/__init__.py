"""Junk: text that states nothing worth recalling. Each module uses only those above it.

residue    what programs and templates leave behind, known by its layout
wording    a text's speaker, verb and concrete words
talk       small talk, platitudes and refusals, known by their wording
rules      the table of rules, and the judgement of one text
suspects   the few texts of a store that are worth judging
finder     the search of a store
"""

from memgc_core.flags.junk.finder import find_junk
from memgc_core.flags.junk.rules import junk_reason

__all__ = ["find_junk", "junk_reason"]
