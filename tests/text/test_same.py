import pytest

from memgc_core.text.lexicon import load_lexicon
from memgc_core.text.same import canonical
from tests.text.helpers import judge_of

SAME = [
    ("Runs a caf\u00e9", "Runs a cafe\u0301"),
    ("Ivo’s kiln is gas fired", "Ivo's kiln is gas fired"),
    ("Likes  green\ttea ", "Likes green tea"),
    ("likes green tea", "Likes green tea."),
    ("Is tall. has a beard", "Is tall. Has a beard."),
    ("The user owns a canoe", "user owns a canoe"),
    ("Send it to the client", "Send it to client"),
    ("Ivo doesn't swim and can't dive", "Ivo does not swim and cannot dive"),
    ("I'm sure we'll stay", "I am sure we will stay"),
    ("Keeps three hens", "Keeps 3 hens"),
    ("Has twenty-five hives", "Has 25 hives"),
    ("Signs in with OAuth2.", "Signs in with OAuth2"),
    ("Ivo has one bike", "Ivo has 1 bike"),
    ("Naps for one hour", "Naps for 1 hr"),
    ("The rent is $1,250", "The rent is 1250 dollars"),
    ("The map's scale is 1:1,000", "The map's scale is 1:1000"),
    ("The sack weighs 5kg", "The sack weighs five kilograms"),
    ("The tax is 20%", "The tax is 20 percent"),
    ("The fair is on March 5th", "The fair is on 5 March"),
    ("The lease ends on 5 Mar 2031.", "The lease ends on 2031-03-05"),
    ("The shop opens at 9am", "The shop opens at 9:00 AM"),
    ("周一要备份。", "周一要备份"),
    ("Ivo  wohnt in Graz.", "Ivo wohnt in Graz"),
]
DIFFERENT = [
    ("Rose is by the door", "rose is by the door"),
    ("Widget is deprecated", "widget is deprecated"),
    ("Q quits the pager", "q quits the pager"),
    ("A adds a row", "a adds a row"),
    ("May visits in spring", "may visits in spring"),
    ("US rates apply", "us rates apply"),
    ("Collects Polish", "Collects polish"),
    ("Needs Go 1.10", "Needs Go 1.1"),
    ("The locker is 007", "The locker is 7"),
    ("Wants the red one", "Wants the red 1"),
    ("Watches Formula One", "Watches Formula 1"),
    ("Has two hundred stamps", "Has 2 100 stamps"),
    ("Open ports 80,443", "Open ports 80443"),
    ("The dose is 1,000", "The dose is 1.000"),
    ("Die Dosis ist 1,000", "Die Dosis ist 1000"),
    ("The trip is on 3/4", "The trip is on 4 March"),
    ("The trip is on 03/04/2031", "The trip is on 2031-04-03"),
    ("Pass June 2 towels", "Pass 2 June towels"),
    ("The fair is 3-5 May", "The fair is 5 May"),
    ("The lap took 3:00", "The lap took 3 am"),
    ("The cap is 5m", "The cap is 5M"),
    ("The cap is 5 MB", "The cap is 5 Mb"),
    ("Loves the 90s", "Loves the 90 s"),
    ("He's fired", "He is fired"),
    ("She'd run it", "She would run it"),
    ("Guests can not come", "Guests can't come"),
    ("The area is 10²", "The area is 102"),
    ("Sells Brix™", "Sells BrixTM"),
    ("Indent with `a  b`", "Indent with `a b`"),
    ('Sign off with "two  hugs"', 'Sign off with "2 hugs"'),
    ("Reply 'I'm in'", "Reply 'I am in'"),
    ("jobs:\n  lint:\n  test:", "jobs:\n  lint:\n    test:"),
    ("tea\nmilk", "tea milk"),
    ("Stage with git add .", "Stage with git add"),
    ("Filter with s/x/y.", "Filter with s/x/y"),
    ("Works at Brix Co.", "Works at Brix Co"),
    ("The password is two.", "The password is 2"),
    ("Use the format 5 March", "Use the format March 5"),
    ("Use the client credentials", "Use client credentials"),
    ("Ivo is the agent", "Ivo is agent"),
    ("The cook is late", "Cook is late"),
    ("Ivo is on a call", "Ivo is on call"),
    ("Ivo will re-sign", "Ivo will resign"),
    ("Prefers grey", "Prefers gray"),
    ("Ivo is home?", "Ivo is home"),
    ("Er ist 3.", "Er ist 3"),
]


@pytest.mark.parametrize(("a", "b"), SAME)
def test_a_listed_spelling_is_set_aside(a, b):
    assert canonical(a, load_lexicon()) == canonical(b, load_lexicon())


@pytest.mark.parametrize(("a", "b"), DIFFERENT)
def test_a_look_alike_is_not_the_same(a, b):
    assert canonical(a, load_lexicon()) != canonical(b, load_lexicon())


def test_a_scan_groups_exactly_the_texts_that_are_the_same():
    table = SAME + DIFFERENT
    judge = judge_of(
        [text for pair in table for text in pair], [n // 2 for n in range(2 * len(table))]
    )
    meanings = judge.meanings().reshape(-1, 2)
    assert [pair for pair, (a, b) in zip(table, meanings, strict=True) if a == b] == SAME
