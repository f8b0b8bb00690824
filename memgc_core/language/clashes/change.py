"""One claim says that what the other says has ended."""

from itertools import takewhile

from memgc_core.language import tokens as t
from memgc_core.language.claims import USER, Claim, Mode, announces_end
from memgc_core.language.clashes.comparison import Clash, Comparison
from memgc_core.language.clashes.denial import ATTITUDES, only_adds_detail
from memgc_core.language.clashes.values import are_options, is_chosen, option
from memgc_core.language.roles import swapped
from memgc_core.language.slots import OCCUPATION, read_slot
from memgc_core.language.tokens import Token, quote

_CONTRASTS = ("instead of", "rather than")
_NEW_RANKS = ("promot", "demot")
_ORIGINS = frozenset({"birthplac", "hometown", "origin"})


def change(pair: Comparison) -> Clash | None:
    if pair.flipped and pair.b.head_stem not in _NEW_RANKS:
        return None
    for news, claim in ((pair.b, pair.a), (pair.a, pair.b)):
        if news.negations or news.mode in (Mode.PLAN, Mode.QUESTION):
            continue
        if claim.negations or claim.traits & (t.ENDING | t.CHANGE):
            continue
        if claim.mode is not Mode.FACT and (claim.head_stem != "plan" or news is pair.a):
            continue
        for at, token in enumerate(news.tokens):
            ended = None
            if announces_end(news.tokens, at):
                ended = _ended(pair, news, claim, at)
            elif token.traits & t.CHANGE:
                ended = _left_behind(news, claim, at) or _superseded(pair, news, at)
            if ended:
                reason = f"{quote([token])} says that {quote(ended)} no longer holds"
                return Clash("change", 0.8, reason)
    return None


def _ended(pair: Comparison, news: Claim, claim: Claim, at: int) -> list[Token]:
    """What "stopped", "sold" or "no longer" ends, if the claim says that it goes on."""
    cue, rest = news.tokens[at], news.tokens[at + 1 :]
    # "Sold a painting" and "stopped at the bank" end nothing.
    if rest and rest[0].text in ("a", "an", "at", "by", "to") and cue.traits & t.PAST:
        return []
    if cue.stem == "drop" and any(x.text in ("at", "off", "on", "to", "by") for x in rest):
        return []
    ended = _object(rest)
    if cue.text == "left" and not claim.head_traits & (t.RELATION | t.COPULA):
        is_group = len(ended) > 1 and all(x.stem in pair.shared for x in ended)
        belongs = any(token.text in ("in", "for", "with") for token in claim.tokens)
        return (
            ended if is_group and belongs and rest[-1] is ended[-1] and pair.same_subject() else []
        )
    if cue.text == "no longer" and not (pair.only_a or pair.only_b or swapped(news, claim)):
        return ended if not pair.figures_that_differ() else []
    is_passive = cue is news.head and news.tokens[news.verb].traits & t.COPULA
    if not ended or (is_passive and cue.traits & t.PAST):
        return _was_ended(news, claim, at)
    stems = {token.stem for token in ended}
    if not stems <= claim.topic.keys() or not pair.same_subject():
        return []
    if claim.head_stem not in stems and not claim.head_traits & (t.POSSESSING | t.RELATION):
        is_used = claim.head_stem not in ATTITUDES and not claim.head_traits & t.COPULA
        if is_used and ended[-1].traits & t.NAME:
            return ended
        is_role = cue.text == "no longer" or len(stems) > 1
        return (
            ended if is_role and (claim.head_traits & t.COPULA or claim.head_stem == "plan") else []
        )
    return ended if only_adds_detail(news, claim, stems) else []


def _was_ended(news: Claim, claim: Claim, at: int) -> list[Token]:
    """The "night bus" of "the night bus has been discontinued"."""
    # "Was a nurse, and is now retired" ends nothing that holds today.
    is_history = news.mode is Mode.PAST and news.head_traits & t.COPULA
    if is_history and news.tokens[at - 1] is not news.head:
        return []
    ended = [x for x in news.tokens[:at] if x.traits & t.TOPIC]
    stems = {token.stem for token in ended}
    is_owned = claim.head_traits & t.POSSESSING and news.tokens[at].stem != "retir"
    return ended if (len(stems) > 1 or is_owned) and stems <= claim.topic.keys() else []


def _object(tokens: list[Token]) -> list[Token]:
    """The topic words up to what only says when, why or to whom."""
    found: list[Token] = []
    for token in tokens:
        ends = token.traits & (t.CONDITION | t.MARK | t.CONJUNCTION | t.RELATIVE | t.CALENDAR)
        if (
            found
            and (ends or token.text in ("to", "due", "for") or token.stem == "replac")
            and not found[-1].traits & t.RELATION
        ):
            break
        if token.traits & t.TOPIC and not token.traits & t.CONDITION:
            found.append(token)
    return found


def _left_behind(news: Claim, claim: Claim, at: int) -> list[Token]:
    """The "Vim" of "switched from Vim to Helix", if the claim still has it."""
    old, new = _old_and_new(news.tokens, at)
    said = claim.topic.keys()
    if not old or any(token.stem not in said for token in old):
        return []
    if new and all(token.stem in said for token in new):
        return []
    if claim.head_stem in ATTITUDES | _ORIGINS:
        return []
    # "We replaced Vite" is about the team's things, whichever they are.
    is_ours = news.who == USER and not news.subject and claim.tokens[0].text == "the"
    if is_ours and old[-1].traits & t.NAME and claim.head_stem in ("use", "platform", "locat"):
        return (
            old
            if all(x.stem in said or x in new or x.traits & t.NAME for x in news.topic.values())
            else []
        )
    left = {token.stem for token in old}
    if not claim.subject <= news.topic.keys() or not (news.subject <= said or left & claim.subject):
        return []
    two_subjects = news.verb and claim.verb and news.who != claim.who and not news.subject & said
    if two_subjects and not (is_ours and claim.subject):
        return []
    others = (said & news.topic.keys()) - left - claim.subject
    holds = claim.head_traits & t.RELATION or claim.head_stem in ("use", "take", "drive")
    if holds or others:
        return old
    is_specific = news.subject or old[-1].traits & t.NAME
    is_choice = not claim.head_traits & (t.MANY | t.COPULA | t.PAST)
    return old if is_specific and is_choice and news.subject <= said else []


def _superseded(pair: Comparison, news: Claim, at: int) -> list[Token]:
    """The "Travis" of "CI runs on Travis", given the later "migrated CI to Buildkite"."""
    claim, tokens = pair.a, news.tokens
    link = next((i for i in range(at + 1, len(tokens)) if tokens[i].text == "to"), 0)
    if news is claim or not link or not tokens[at].traits & t.PAST:
        return []
    thing = {x.stem for x in tokens[:link] if x.traits & t.TOPIC}
    if not claim.subject <= thing <= pair.shared:
        return []
    new = _phrase(tokens[link + 1 :])
    if tokens[at].stem in _NEW_RANKS:
        slot = read_slot(claim)
        old = _phrase(slot.value) if slot and slot.attribute == OCCUPATION else []
        return old if new and [x.text for x in old] != [x.text for x in new] else []
    old = option(claim, pair.only_a)
    if not are_options(old, new) or new[-1].stem in pair.shared or claim.head_stem in ATTITUDES:
        return []
    if not thing:
        # "Switched to Android" says what it replaces only by its sort.
        return old if old[-1].choice and len(claim.topic) == len(old) else []
    return old if is_chosen(claim, old) or claim.head_traits & t.RELATION else []


def _old_and_new(tokens: list[Token], at: int) -> tuple[list[Token], list[Token]]:
    cue = tokens[at]
    if cue.text in _CONTRASTS:
        return _phrase(tokens[at + 1 :]), []
    links = {token.text: i for i, token in reversed(list(enumerate(tokens))) if i > at}
    if cue.stem == "replac":
        passive = links.get("by") == at + 1 or links.get("with") == at + 1
        old = _phrase(tokens[:at] if passive else tokens[at + 1 :])
        return (old, []) if cue.traits & t.PAST else ([], [])
    source = links.get("from", links.get("off"))
    if source is None:
        return [], []
    new = _phrase(tokens[links["to"] + 1 :]) if "to" in links else []
    return _phrase(tokens[source + 1 :]), new


def _phrase(tokens: list[Token]) -> list[Token]:
    words = takewhile(
        lambda x: not x.traits & (t.PREPOSITION | t.MARK | t.CONDITION | t.CONJUNCTION), tokens
    )
    return [token for token in words if token.traits & t.TOPIC]
