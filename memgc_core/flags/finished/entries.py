"""Read notes as open matters, or as outcomes that could close one."""

import re
from collections import defaultdict
from dataclasses import dataclass
from enum import Enum
from functools import cache
from itertools import chain

from memgc_core.flags.finished.marked import CHECK_MARK, OPEN_BOX, TICK
from memgc_core.flags.finished.notes import Note, Notebook
from memgc_core.text.memo import shared
from memgc_core.text.phrases import sentences
from memgc_core.text.prefilter import Rows
from memgc_core.text.tokens import Form

_LONGEST = 1_000
"""In characters. A longer note is more than a task or a problem."""
_PLAN_WORDS = 6
"""A person's plan with more to it than this is never reported back in the same words."""
_SUMMARY = 300
"""In characters. An outcome says within these what it is about."""
_HEADLINE = re.compile(r".{0,200}?(?=[.!](?:\s|$)|\n(?! *[a-z])|$)|.{200}", re.DOTALL)
_TICKET = re.compile(r"#\d+\b|\b[A-Z]{2,}-\d{2,}\b")
_BOX_OPENS = re.compile(r"^\[$", re.MULTILINE)
_DONE_SIGN = re.compile(rf"\[x\]|{CHECK_MARK.pattern}")


@dataclass(slots=True, eq=False)
class Matter:
    """Something that was open when it was written."""

    class Kind(Enum):
        TASK = "a task"
        PROBLEM = "a problem"
        PLAN = "a plan"

    note: Note
    kind: Kind
    words: frozenset[str]
    """The stems of what it is about, without its verb."""
    tickets: frozenset[str]
    is_listed: bool
    """Whether it stands right under a heading such as "To do"."""
    verb: str = ""
    """The stem of what is to be done."""
    is_making: bool = False
    """Whether the verb is one such as "add", which "implemented" or "created" also answers."""
    is_check: bool = False
    """Whether the verb is one such as "verify"."""
    names: frozenset[str] = frozenset()
    """The stems of its capitalised words, which say whose plan it is."""


@dataclass(slots=True, eq=False)
class Outcome:
    """A report that something happened."""

    note: Note
    words: frozenset[str]
    gist: frozenset[str]
    """The words of its first sentence."""
    tickets: frozenset[str]
    verbs: frozenset[str]
    """The stems of its verbs in the past tense."""
    closes: bool
    """Whether it says outright that something is done, fixed or dropped."""
    fixes: bool
    drops: bool


def read_matters(book: Notebook) -> dict[int, list[Matter]]:
    """The open matters of each scope."""
    prefilter, tables = book.evidence.prefilter, book.lexicon.lists.tables
    rows = book.holding("trouble_words", "task_words") | book.opening_with("progress_openers")
    rows |= prefilter.holding_after(tables["plan_leads"], tables["plan_ends"], within=1)
    rows |= prefilter.matching(_BOX_OPENS)
    matters = defaultdict(list)
    for note in book.notes(rows, or_under="open_heading"):
        if len(note.text) <= _LONGEST and (matter := _matter(note, book)):
            matters[note.scope].append(matter)
    return matters


def read_outcomes(matters: dict[int, list[Matter]], book: Notebook) -> dict[int, list[Outcome]]:
    """The outcomes of each scope that has an open matter."""
    if not matters:
        return {}
    verbs = {scope: {matter.verb for matter in found} - {""} for scope, found in matters.items()}
    rows = book.holding("done_words", "fixed_words", "dropped_words")
    rows |= book.evidence.prefilter.matching(_DONE_SIGN) | book.opening_with("made_words")
    outcomes = defaultdict(list)
    for note in book.notes(
        rows | _telling_of(matters, book), or_under="done_heading", or_routine=True
    ):
        if note.scope in matters and (outcome := _outcome(note, verbs[note.scope], book)):
            outcomes[note.scope].append(outcome)
    return outcomes


def _telling_of(matters: dict[int, list[Matter]], book: Notebook) -> Rows:
    """Rows with a matter's verb in the past tense, and with the longest of its other words."""
    split, corpus = book.lexicon.split, book.evidence.corpus
    clues: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
    for scope, found in matters.items():
        for matter in found:
            if matter.verb and matter.words:
                others = sorted(matter.words - matter.names or matter.words)
                clues[scope, matter.verb].add(max(others, key=len))
    done = _past_forms({verb for _, verb in clues}, book)
    rows = book.evidence.prefilter.any_word(done.__contains__)
    stems_of = cache(lambda word: [token.stem for token in split(word)])
    for row in rows.nonzero()[0].tolist():
        words, scope = corpus.texts[row].split(), corpus.scopes.item(row)
        wanted = filter(None, [clues.get((scope, done[word])) for word in done.keys() & words])
        rows[row] = not all(c.isdisjoint(chain.from_iterable(map(stems_of, words))) for c in wanted)
    return rows


def _past_forms(verbs: set[str], book: Notebook) -> dict[str, str]:
    """The store's words that are a past tense of one of these stems, each with its stem."""
    lexicon, is_regular = book.lexicon, book.lexicon.pattern("past_word").search
    return {
        word: token.stem
        for word in (book.evidence.corpus.words.vocabulary if verbs else ())
        if is_regular(word) or word.lower().rstrip(".,") in lexicon.lists.forms
        for token in lexicon.split(word)
        if token.form is Form.PAST and token.stem in verbs
    }


def _matter(note: Note, book: Notebook) -> Matter | None:
    headline, is_boxed = _headline(note), bool(OPEN_BOX.match(note.part.text))
    is_listed = book.is_titled("open_heading", note.headings[-2:])
    if (note.is_instruction and not is_listed) or book.is_titled("routine_heading", note.headings):
        return None
    if lead := book.find("task_opening", headline):
        kind = Matter.Kind.TASK
    elif not is_boxed and book.find("trouble", headline):
        kind = Matter.Kind.PROBLEM
    elif is_boxed or is_listed:
        is_trouble = not is_boxed and book.is_titled("trouble_heading", note.headings[-1:])
        kind = Matter.Kind.PROBLEM if is_trouble else Matter.Kind.TASK
    elif lead := book.find("stated_plan", headline):
        kind = Matter.Kind.PLAN
    else:
        return None
    is_listed = book.is_titled("open_heading", note.headings[-1:])
    matter = Matter(note, kind, _stems(headline, book), _tickets(note, headline), is_listed)
    doing = book.lexicon.tokens(headline[lead.end() if lead else 0 :])[:1]
    if (
        doing
        and kind is not Matter.Kind.PROBLEM
        and (kind is Matter.Kind.PLAN or _is_verb(doing[0].text, book))
    ):
        matter.verb = doing[0].stem
        matter.words -= {matter.verb}
        matter.is_making = bool(book.find("making", doing[0].text))
        matter.is_check = bool(book.find("checking", doing[0].text))
    if kind is Matter.Kind.PLAN:
        if not matter.verb or len(matter.words) > _PLAN_WORDS:
            return None  # "Going to the coast" and "plans to be" name nothing to do.
        tokens = book.lexicon.tokens(note.part.text)
        matter.names = matter.words.intersection(token.stem for token in tokens if token.capital)
    if book.is_knowledge(note) or (not is_boxed and _holds_its_outcome(note, book)):
        return None
    return matter


def _is_verb(word: str, book: Notebook) -> bool:
    is_known = not book.lexicon.word(word).classes.isdisjoint(("verb", "errand"))
    return is_known or any(book.find(kind, word) for kind in ("making", "checking"))


def _holds_its_outcome(note: Note, book: Notebook) -> bool:
    return bool(
        _DONE_SIGN.match(note.part.text.lower())
        or _reports("closing", note.text, book)
        or book.find("made", note.text)
        or book.is_titled("done_heading", note.headings[-1:])
    )


def _outcome(note: Note, wanted_verbs: set[str], book: Notebook) -> Outcome | None:
    headline, text = _headline(note), note.part.text
    if OPEN_BOX.match(text) or book.find("not_yet", headline):
        return None
    is_ticked = TICK.match(text) or CHECK_MARK.match(text)
    is_listed = book.is_titled("done_heading", note.headings[-1:])
    closes = bool(is_ticked or is_listed or book.find("closing", headline))
    past, tokens = Form.PAST, book.lexicon.tokens(headline)
    verbs = shared(frozenset([token.stem for token in tokens if token.form is past and token.stem]))
    if not closes and verbs.isdisjoint(wanted_verbs) and not book.find("made", headline):
        return None
    drops = bool(book.find("dropping", headline))
    fixes = _reports("fixing", note.text[:_SUMMARY], book)
    gist, rest = _stems(headline, book), _stems(note.text[len(headline) : _SUMMARY], book)
    words = gist | rest if rest else gist
    return Outcome(note, words, gist, _tickets(note, headline), verbs, closes, fixes, drops)


def _reports(pattern: str, text: str, book: Notebook) -> bool:
    """Whether a sentence has this pattern, and tells it as a fact."""
    return bool(book.find(pattern, text)) and any(
        book.find(pattern, sentence) and not book.find("not_yet", sentence)
        for sentence in sentences(text, book.lexicon)
    )


def _headline(note: Note) -> str:
    """Its first sentence."""
    found = _HEADLINE.match(note.text)
    return found[0] if found else note.text


def _stems(text: str, book: Notebook) -> frozenset[str]:
    """What a text is about, without the words that say how it stands."""
    tokens = book.lexicon.tokens(book.lexicon.pattern("standing_words").sub(" ", text))
    return frozenset([token.stem for token in tokens if token.stem and not token.is_mark])


def _tickets(note: Note, headline: str) -> frozenset[str]:
    names = _TICKET.findall(note.part.text)
    return shared(frozenset([name for name in names if name.lower() in headline]))
