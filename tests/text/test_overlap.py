"""Which look-alikes and paraphrases are held as duplicates."""

import pytest

from memgc_core.text.judge import Overlap
from tests.text.helpers import judge_of, pairs

PARAPHRASES = pairs("""
    Ivo enjoys hiking | Ivo loves to hike
    Ivo is allergic to cats | Ivo has a cat allergy
    Ines works at Zed | Ines is employed by Zed
    Kim manages the data team | The data team is managed by Kim
    User owns two bicycles | User has 2 bikes
    Favourite film is Alien | Alien is the user's favorite movie
    User dislikes crowds | User doesn't like crowds
    Ivo prefers Perl 5.8 | ivo prefers perl5.8!
    Clay is used to seal the kiln door | The kiln door is sealed with clay
    Ivo teaches biology | Ivo is a biology teacher
    Ivo works from home | Ivo works remotely
    Ivo was born in Graz | Ivo's birthplace is Graz
""")
ADDITIONS = pairs("""
    Ivo walks the dog after dinner | Ivo often walks the dog after dinner
    Ivo walks the dog after dinner | Ivo walks the dog after dinner in the old park
    倉庫の鍵は受付の棚にあります | 倉庫の鍵は受付の机にあります
""")
OTHER_FACTS = pairs("""
    Backup runs before cleanup | Cleanup runs before backup
    Ivo cycles rather than walks | Ivo walks rather than cycles
    Ivo walks the dog after dinner | Ivo walks the dog before dinner
    Ivo walks the dog after dinner | Lena walks the dog after dinner
    Ivo is ill | Ivo's dog is ill
    Ivo supervises Lena | Ivo is supervised by Lena
    Ivo likes Lena | Lena likes Ivo
    Ivo likes jazz | Ivo liked jazz
    Ivo flies to Rome | Ivo flies from Rome
    All tests pass on Linux | Some tests pass on Linux
    Order 41 was sent on Monday | Order 14 was sent on Monday
    Ivo writes firmware in C++ | Ivo writes firmware in C#
    Send the keys to Andrea | Send the keys to Andreas
    Logs go to /var/App | Logs go to /var/app
    The shelf height is 2 m | The shelf length is 2 m
    Ivo trinkt gern Kaffee | Ivo trinkt nicht gern Kaffee
    会议在3楼 | 会议在4楼
""")


@pytest.mark.parametrize(("a", "b"), PARAPHRASES)
def test_a_paraphrase_is_found_and_held(a, b):
    judge = judge_of([a, "The roof leaks", b])
    assert [rows.tolist() for rows in judge.paraphrases()] == [[0], [2]]
    assert judge.overlap(0, 2, False) is Overlap.SIMILAR


@pytest.mark.parametrize(("a", "b"), ADDITIONS)
def test_alike_texts_are_held_without_evidence_of_two_facts(a, b):
    judge = judge_of([a, b])
    assert judge.overlap(0, 1, True) is judge.overlap(1, 0, True) is Overlap.SIMILAR


@pytest.mark.parametrize(("a", "b"), OTHER_FACTS)
@pytest.mark.parametrize("alike", [True, False])
def test_another_fact_is_no_duplicate_however_alike(a, b, alike):
    assert judge_of([a, b]).overlap(0, 1, alike) is Overlap.DISTINCT


@pytest.mark.parametrize("narrower", ["Ivo likes iced coffee", "Ivo's son likes coffee"])
def test_without_a_high_cosine_an_added_word_is_another_fact(narrower):
    assert judge_of(["Ivo likes coffee", narrower]).overlap(0, 1, False) is Overlap.DISTINCT


def test_a_word_added_to_the_subject_makes_another_fact():
    texts = [f"{music} was first played in small harbour bars" for music in ("Folk", "Folk rock")]
    assert judge_of(texts).overlap(0, 1, False) is Overlap.DISTINCT


def test_without_a_high_cosine_an_added_phrase_is_no_paraphrase():
    text = "Ivo stores spare bicycle tyres and tools in crates"
    assert judge_of([text, f"{text} behind the shed"]).overlap(0, 1, False) is Overlap.DISTINCT


@pytest.mark.parametrize(
    "texts",
    pairs("""
    Ivo merges pull requests only on business days | Ivo merges PRs only on working days
    Ivo reviews pull requests for the operating system team | Ivo reviews PRs for the OS team
    Guests sign in to the shop with a promo code | Guests log in to the shop with a coupon
    """),
)
def test_the_index_pairs_rewordings_with_several_two_word_synonyms(texts):
    judge = judge_of(texts)
    assert [side.tolist() for side in judge.paraphrases()] == [[0], [1]]
    assert judge.overlap(0, 1, alike=False) is Overlap.SIMILAR
