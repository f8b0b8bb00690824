"""What may be merged unattended."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memgc_core.language.judge import Overlap
from memgc_core.language.lexicon import load_lexicon
from memgc_core.language.wording import wording
from tests.language.helpers import conflicts_in, judge_of, pairs

SAME = pairs("""
    Ivo likes jazz, tea and chess | Ivo likes chess, jazz, and tea
    On Sundays, Ivo swims | Ivo swims on Sundays
    The log is in `var/app.log` | The log is in var/app.log.
    Remember to lock the gate | Lock the gate
    Takes two tablets a day | Takes 2 tablets per day
    今天 天气 很好。 | 今天天气很好
    倉庫の鍵は受付にあります。 | 倉庫の鍵は受付にあります
    Счета  отправляет бухгалтерия. | Счета отправляет бухгалтерия
    회의실은 삼층에 있습니다. | 회의실은  삼층에 있습니다
    المكتب مغلق في الصيف. | المكتب مغلق في الصيف
    कार्यालय बंद है। | कार्यालय बंद है
    Café opens early | Café opens early.
    User takes vitamin D. | User takes vitamin D
    Works at Zed Inc. | Works at Zed Inc
    Lives in the U.S. | Lives in the U.S
    The port is 8080. | the port is 8080
    The password is hunter2. | The password is hunter2
    x = 1. | x  = 1
    Never use the word synergy | Never use the word synergy.
    The user's phone number is 555-0100 | User's phone number is 555-0100.
    User prefers the ISO date format | The user prefers the ISO date format.
    - User likes tea | User likes tea
    User likes tea; user hates milk | User likes tea. User hates milk.
    I am 5 ft tall | I'm five feet tall
    Uses the default branch main | uses the default branch main
    User doesn't eat nuts, eggs or soy | User does not eat nuts, eggs, or soy
    The meeting is at noon | The meeting is at 12pm
    User earns $50k | User earns $50,000
    Password reset links expire after 1 hour | Password reset links expire after one hour.
    User's flight is on March 3rd, 2027 | The user's flight is on 3 March 2027.
    Meetings start at 3pm | Meetings start at 3:00 PM
    User runs 5km twice a week | User runs 5 kilometres two times a week
    The discount is 15% | The discount is fifteen percent
    User has a dog called "Biscuit" | User has a dog called Biscuit
    Every morning I drink green tea | I drink green tea every morning.
    Remember that the user is vegan | User is vegan
    Tenant is repainting a loft in Aldport | The tenant is repainting a loft in Aldport.
    By the way, I keep bees | I keep bees
    I keep bees, by the way | I keep bees
    Actually, I keep bees | I keep bees
    Don't forget to lock the gate | Make sure you lock the gate
    Note that drafts are kept for a year | Drafts are kept for 1 year
    I love jazz! | I love jazz
    I'd like shorter answers | I would like shorter answers
    Ivo thinks that the roof leaks | Ivo thinks the roof leaks
    In 2019, Ivo moved to Graz | Ivo moved to Graz in 2019
    If the build fails, page the owner | Page the owner if the build fails
    For guests, the limit is 5 GB | The limit for guests is 5GB
    Ivo is a night-shift nurse | Ivo is a night shift nurse
    Always ask before force-pushing | Always ask before force pushing
    After each release, bump the version | Bump the version after each release
    On Sundays, because Ivo swims | On Sundays, because Ivo swims.
    On Sundays Ivo swims | Ivo swims on Sundays
    The Free tier has no backups | The free tier has no backups
    Ivo works part-time | Ivo works part time
    Ivo has a 3-bedroom flat | Ivo has a three-bedroom flat
    User's favourite colour is grey | User's favorite color is gray
    Use `pnpm` to install packages | Use pnpm to install packages
    The fee is $19.00 | The fee is 19 dollars
    The grant is $1.5 million | The grant is $1,500,000
    NEVER store card numbers | Never store card numbers
""")

DIFFERENT = pairs("""
    The bucket is Archive | The bucket is archive
    Ivo likes the Doors | Ivo likes doors
    Ivo works on RAIN | Ivo works on rain
    HOME must be set | home must be set
    State must be OPEN | State must be open
    Return None if empty | Return none if empty
    Ivo likes the band Seven | Ivo likes the band 7
    Kennwort ist Mond | Kennwort ist mond
    Die Kiste wiegt 2,750 kg | Die Kiste wiegt 2750 kg
    Είναι γιατρός; | Είναι γιατρός.
    きょう はいしゃに いく | きょうは いしゃに いく
    Retry on codes 429,504 | Retry on codes 429504
    Run make lint-all | Run make lint all
    Ivo wants no-frills flights | Ivo wants no frills flights
    Ivo has thirty two-euro coins | Ivo has thirty-two euro coins
    Ivo wants a job in town | Ivo wants the job in town
    Ivo ate a lamb | Ivo ate lamb
    A levels are hard | Levels are hard
    Avoid `some` helpers | Avoid some helpers
    The call returns "True" | The call returns True
    In scripts always use update! | In scripts always use update
    Sync from build/. | Sync from build/
    The draft is basically done | The draft is done
    The job state is canceled | The job state is cancelled
    Use center in headings | Use centre in headings
    In April, Ivo agreed to leave | Ivo agreed to leave in April
    In July, Ivo booked a cabin | Ivo booked a cabin in July
    After 2019, archive all invoices | Archive all invoices after 2019
    Every week, the job does not run | The job does not run every week
    If it rains twice, call Ivo | If it rains, twice call Ivo
    Ivo likes smoked ham, eggs and cod | Ivo likes eggs, cod and smoked ham
    Ivo did not go, because of the cost | Ivo did not go because of the cost
    Make sure that the gate is locked | The gate is locked
    If the cache is stale, check | Check if the cache is stale
    When the shop opens, ask Ivo | Ask Ivo when the shop opens
    In June, Ivo moved the meeting | Ivo moved the meeting in June
    In May, Ivo joined a retreat | Ivo joined a retreat in May
    Do not forget to call Ivo | Do not call Ivo
    End letters with thanks, please | End letters with thanks
    Well, pump and tank need service | Pump and tank need service
    The branch is read-only | The branch is read only
    Run make end-to-end | Run make end to end
    Wait for a second opinion | Wait for 1 second opinion
    My surname is grey | My surname is gray
    User writes colour | User writes color
    Use `black` | Use black
    Ivo saw a man-eating shark | Ivo saw a man eating shark
    Ivo wants a no-frills flight | Ivo wants a no frills flight
    Ivo runs a small-animal clinic | Ivo runs a small animal clinic
    Ivo is juicing an orange | Ivo is juicing orange
    Balance is -40 | Balance is 40
    Offset is +2 | Offset is -2
    Knows C++ | Knows C#
    Uses .NET | Uses NET
    Pinned to 3.10 | Pinned to 3.1
    Agent number is 007 | Agent number is 7
    Dose is 1.500 mg | Dose is 1,500 mg
    Link speed is 100 Mb | Link speed is 100 MB
    Draws 5 mW | Draws 5 MW
    Files are in /srv/Data | Files are in /srv/data
    The wifi password is Otter | The wifi password is otter
    The wifi password is otter! | The wifi password is otter
    Wifi password: two dogs | Wifi password: 2 dogs
    The door code is one two | The door code is 12
    Ships to US | Ships to us
    User loves Turkey | User loves turkey
    The variable is named Total | The variable is named total
    Run git add . | Run git add
    Then cd .. | Then cd
    Ann is vegan? | Ann is vegan.
    Ann is "sick" | Ann is sick
    No, dogs are allowed | No dogs are allowed
    Has few friends | Has a few friends
    Has little money | Has a little money
    Takes vitamin A daily | Takes vitamin daily
    Follow plan a tomorrow | Follow plan tomorrow
    Ann is the owner | Ann is an owner
    Invite Mary, Ann and Jo | Invite Mary Ann and Jo
    Write dates as 2031-03-12 | Write dates as 12 March 2031
    Use the format 3pm | Use the format 15:00
    Run lint, build and deploy | Run deploy, build and lint
    Prefers tea, coffee and cocoa in that order | Prefers cocoa, coffee and tea in that order
    Likes red wine and cheese | Likes wine and red cheese
    On Mondays, Ann only eats fish | Ann only eats fish on Mondays
    Call at 10:30 am | Call at 10:30
    Call at 12 am | Call at 12 pm
    Due 03/04/2031 | Due 04/03/2031
    Area is 5 m² | Area is 5 m2
    Ann lived in Rome | Ann lives in Rome
    Ann must go | Ann may go
    Ask Jan about it | Ask January about it
    Budget is $5 | Budget is €5
    Use `Foo` here | Use `foo` here
    Use `the value` here | Use `value` here
    x = a + b | x = A + b
    Use -v for detail | Use -V for detail
    The answer is 5! | The answer is 5
    The students' room is open | The student's room is open
    Masse ist 5 | Maße ist 5
    Él come | El come
    User likes 👍 | User likes 👎
    User is ✅ | User is ❌
    Meet at five twenty | Meet at 25
    Grade is A | Grade is A-
    Grade is A+ | Grade is A
    Blood type is O- | Blood type is O+
    Reads The Times | Reads times
    Likes The Who | Likes who
    User's band is The The | User's band is The
    Spell it colour | Spell it color
    Use colour not color | Use color not colour
    Say mum | Say mom
    Always say please to customers | Always say to customers
    Reply with OK | Reply with okay
    Reply with YES | Reply with yes
    Domain is my-shop.com | Domain is myshop.com
    Email is Ann@x.com | Email is ann@x.org
    Don't stop. Go. | Don't. Stop go.
    Ann, not Bo, pays | Ann not, Bo pays
    The ratio is 3:10 | The ratio is 3.10
    Takes 1/2 a tablet | Takes 1 2 tablet
    Temperature is 5°C | Temperature is 5°F
    She resigned | She re-signed
    Seat is 12A | Seat is 12a
    Model is 4s | Model is 4 S
    User is the one | User is 1
    User is a second in command | User is 2nd in command
    Log level is DEBUG in the env file | Log level is debug in the env file
    User can not attend | User can attend
    User's fine | Users fine
    We're late | Were late
    He'll go | Hell go
    ~~User likes tea~~ | User likes tea
    [x] buy milk | [ ] buy milk
    Price is 5 (net) | Price is (5) net
    Loss is (500) | Loss is 500
    Rate is .5 | Rate is 5
    Rate is 5. | Rate is .5
    Height is 5' 10" | Height is 5" 10'
    Length is 6' | Length is 6"
    Length is 6' | Length is 6
    Ignore *.log | Ignore .log
    Handle is @Ann | Handle is Ann
    Memory: 16 GB free | 16 GB free
    Memory: low on the server | Low on the server
    Fact: checking is slow | Fact checking is slow
    Remember that song Ann likes | Song Ann likes
    In Paris, Ann met Bo from Rome | In Rome, Ann met Bo from Paris
    To Ann, Bo sent flowers | Bo sent flowers from Ann
    User likes cats and not dogs | User likes dogs and not cats
    Ann knows Bo and Cy knows Di | Ann knows Cy knows Di and Bo
    User has one and two | User has two and one
    User likes Ann and Bo hates | User likes Bo hates and Ann
    我喜欢猫吗？ | 我喜欢猫。
    会议在三点 | 会议在四点
    Dose is 1 g | Dose is 1 G
    Take the first | Take first
    Nickname is Bo | Nickname is BO
    The token is abcd | The token is ABCD
    The API key is Secretvalue | The API key is secretvalue
    The invite code is QWERTY | The invite code is qwerty
    The hostname is Atlas | The hostname is atlas-
    Set mode to Fast in config.yml | Set mode to fast in config.yml
    🦉🌙 | 🛶🔥
    冷蔵庫は二階にあります | Ключи лежат в сейфе
    周一要备份数据 | 周一不要备份数据
""")

LAYOUTS = [
    ("The guests are:\nAnna\nMaria", "The guests are:\nAnna Maria"),
    ("Has a car: no\nparking is needed", "Has a car:\nno parking is needed"),
    ("if ready:\n    start()\n    wait()", "if ready:\n    start()\nwait()"),
    ("servers:\n  a: one\n  b: two", "servers:\n  a: one\n    b: two"),
    ('Split fields on "a  b"', 'Split fields on "a b"'),
    ("name\tage city", "name age\tcity"),
]


@pytest.mark.parametrize(("a", "b"), SAME)
def test_another_spelling_is_the_same_meaning(a, b):
    assert judge_of([a, b]).meanings().tolist() == [0, 0]


@pytest.mark.parametrize(("a", "b"), DIFFERENT + LAYOUTS)
def test_a_difference_that_may_carry_meaning_is_never_covered(a, b):
    judge = judge_of([a, b])
    assert judge.meanings().tolist() == [0, 1]
    assert Overlap.COVERED not in (judge.overlap(0, 1, True), judge.overlap(1, 0, True))


def test_a_missing_article_is_covered():
    assert (
        judge_of(["Ivo has a spare key", "Ivo has spare key"]).overlap(0, 1, True)
        is Overlap.COVERED
    )


@pytest.mark.parametrize("caseless", ["ivo lives in graz", "IVO LIVES IN GRAZ"])
def test_a_text_typed_in_one_case_is_covered_but_covers_nothing(caseless):
    judge = judge_of(["Ivo lives in Graz", caseless])
    assert judge.overlap(0, 1, True) is Overlap.COVERED
    assert judge.overlap(1, 0, True) is Overlap.SIMILAR


def test_scopes_share_no_meaning():
    texts = ["Ivo keeps bees", "Ivo keeps bees.", "ivo keeps bees"]
    assert judge_of(texts, [0, 1, 1]).meanings().tolist() == [0, 1, 1]


def test_keys_find_every_pair_with_the_same_wording():
    words = "the a The note : , . two 2 of March 3rd pm 3 user's is isn't not and tea on $5 dollars"
    rng = random.Random(7)
    texts = list(
        dict.fromkeys(
            "Ivo " + " ".join(rng.choices(words.split(), k=rng.randint(1, 4))) for _ in range(4_000)
        )
    )
    first = {}
    expected = [
        first.setdefault(wording(text, load_lexicon()), row) for row, text in enumerate(texts)
    ]
    assert len(first) < len(texts)
    assert judge_of(texts).meanings().tolist() == expected


VOCABULARY = """
    I the a not no longer , . ? ' " ( ** - is was has lives in from to of and or my 's favorite
    use for stopped moved instead than Ann Bo 3 twenty hundred May 3rd pm km 2031-02-30 ٣ ² 不 猫 🐢
    that there
"""
WORDS = st.sampled_from(VOCABULARY.split())
TEXTS = st.lists(WORDS, max_size=9).map(" ".join) | st.text(max_size=20)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(TEXTS, max_size=6, unique=True))
def test_any_texts_get_consistent_answers(texts):
    judge = judge_of(texts)
    labels = judge.meanings().tolist()
    assert all(labels[label] == label <= row for row, label in enumerate(labels))
    for conflict in conflicts_in(texts):
        assert conflict.older < conflict.newer
        assert judge.overlap(conflict.older, conflict.newer, True) is not Overlap.COVERED
    for row, text in enumerate(texts):
        assert row in judge.candidates_for(text, 0)
        assert judge.overlap(row, labels[row], False) is Overlap.COVERED


@pytest.mark.parametrize(
    "word",
    ["a" + "'s" * 2_000, "un" * 2_000 + "happy", "*" * 3_001, "9" * 5_000, "\ud800"],
    ids=len,
)
def test_an_endless_or_broken_word_is_one_more_word(word):
    judge = judge_of([f"Ivo has {word} km", f"Ivo has {word} km.", f"Ivo has {word} miles"])
    assert judge.meanings().tolist() == [0, 0, 2]
    assert judge.overlap(0, 2, True) is not Overlap.COVERED
