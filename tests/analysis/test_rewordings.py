"""Contained and reworded memories, and restated parts. All of them are held."""

import random

import pytest

from memgc_core import MemGC
from memgc_core.analysis import rewordings
from memgc_core.report import Hold
from memgc_core.review.policy import INCLUDES
from tests.memories import NOW, members, memory, nonsense

RULE = "Never restart the kiln."
FULLER_RULE = "Never restart the kiln. Oona does that by hand."
KEY = "Rusa keeps the spare greenhouse key under the blue watering can beside the shed door"
FAIR = (
    "On 4 March 2026, Ilkka attended the regional pottery fair, where he sold twelve glazed bowls"
    " and met a gallery owner. The day left him confident about opening a workshop of his own."
)
FAIR_RETOLD = (
    "Ilkka attended the regional pottery fair on 4 March 2026 and sold twelve bowls, which"
    " boosted his hopes for a workshop."
)


def scan(shelf, text, other, **fields):
    return shelf(memory("a", text, **fields), memory("b", other)).gc().scan()


def folder(tmp_path, **files):
    for name, text in files.items():
        (tmp_path / f"{name}.md").write_text(text)
    return MemGC.open(tmp_path, now=NOW)


def topic(name, *bullets):
    body = "".join(f"- {bullet}\n" for bullet in bullets)
    return f"---\nname: {name}\ndescription: About {name}\ntype: project\n---\n\n{body}"


@pytest.mark.parametrize(
    ("text", "fuller"),
    [
        (RULE, FULLER_RULE),
        ("Ilkka teaches pottery", "Ilkka teaches pottery at the folk college in Kemi"),
        ("Likes rye bread", "Likes rye bread and smoked perch"),
        (KEY, f"{KEY} in winter"),
    ],
)
def test_the_container_survives_the_most_accessed(shelf, text, fuller):
    (cluster,) = scan(shelf, text, fuller, count=9).duplicates
    (member,) = cluster.members
    assert (cluster.keep, cluster.survivor_rule) == ("b", "fullest text")
    assert (member.relation, member.hold) == ("contained", Hold.CONTAINED)


def test_two_accounts_may_each_cite_their_own_file(shelf):
    retold = f"{FAIR_RETOLD} Brief notes: fair/short.md"
    account = f"{FAIR} Notes: fair/long.md"
    assert list(members(scan(shelf, retold, account))) == ["a"]


def test_an_account_of_another_ticket_is_no_rewording(shelf):
    assert not scan(shelf, f"{FAIR_RETOLD} Filed under POT-31.", FAIR).duplicates
    assert scan(shelf, f"{FAIR_RETOLD} Filed under pots.", FAIR).duplicates


@pytest.mark.parametrize(("heading", "found"), [("", 1), ("\n## Spring order\n\n", 0)])
def test_a_short_item_of_another_list_needs_a_close_match(tmp_path, heading, found):
    item, other = (
        "Glaze schema with Celadon and Tenmoku tables",
        "Phase 1: Glaze schema (Celadon, Tenmoku)",
    )
    text = f"## Shelf\n\n- {item}\n{heading}- {other}\n"
    assert len(folder(tmp_path, MEMORY=text).scan().duplicates) == found


def test_a_rewording_says_what_only_it_has(shelf):
    member = members(scan(shelf, FAIR_RETOLD, FAIR))["a"]
    assert (member.relation, member.hold) == ("similar", Hold.REWORDED)
    assert "Only this one has: boosted, hopes." in member.reason
    assert 0.5 < member.similarity < 1


@pytest.mark.parametrize(
    "texts",
    [
        ["The build needs Perl 5.38", "the build needs perl5.38!"],
        [
            "The Tarn ledger export is signed with Cosign on the build host",
            "Cosign is used to sign the Tarn ledger export on the build host",
        ],
    ],
)
def test_other_spacing_or_voice(shelf, texts):
    assert len(members(scan(shelf, *texts))) == 1


@pytest.mark.parametrize(
    "texts", [(RULE, FULLER_RULE), (FAIR_RETOLD, FAIR), (KEY, f"{KEY} in May")]
)
def test_no_other_include_takes_them(shelf, texts):
    store = shelf(memory("a", texts[0], count=9), memory("b", texts[1]))
    result = store.gc().prune(include=sorted(INCLUDES.keys() - {"contained"}), force=True)
    assert (result.pruned, result.held) == ([], 1)


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("Ilkka teaches pottery", "Ilkka does not teach pottery at the folk college"),
        ("Ilkka teaches pottery", "Ilkka wants to teach pottery at the folk college"),
        ("Ilkka teaches pottery", "Ilkka taught pottery at the folk college"),
        ("Ilkka teaches pottery", "Ilkka's sister teaches pottery at the folk college"),
        ("Ilkka teaches pottery", "Oona teaches pottery and Ilkka teaches weaving"),
        ("Ilkka teaches pottery", "Ilkka teaches pottery if the college pays"),
        ("I keep bees", "My brother keeps bees on the roof"),
        ("Ilkka owes Oona money", "Oona owes Ilkka money for the ferry tickets"),
        ("[ ] Label the glaze jars", "Label the glaze jars and the clay bins"),
        ("Likes jazz", "Likes Finnish folk jazz"),
        ("Oona sells coffee", "Oona sells coffee grinders online"),
        ("Never restart the kiln", "Never restart the kiln in frost"),
        ("Indent with tabs", "Indent with tabs in makefiles"),
        ("The kiln fires at 900 degrees", "The kiln fires at 1200 degrees for glazed stoneware"),
        ("The shelf is 40 deep and 90 wide", "The pine shelf is 90 deep and 40 wide"),
        (FAIR_RETOLD.replace("4 March", "9 June"), FAIR),
        (FAIR_RETOLD.replace("twelve", "thirty"), FAIR),
        (FAIR_RETOLD.replace("Ilkka", "Teemu"), FAIR),
    ],
)
def test_two_facts_are_left_alone(shelf, text, other):
    assert scan(shelf, text, other).duplicates == []


def test_a_pinned_memory_is_no_member(shelf):
    assert scan(shelf, RULE, FULLER_RULE, pinned=True).duplicates == []


def test_nested_texts_all_go_to_the_fullest(shelf):
    texts = [RULE, FULLER_RULE, f"{FULLER_RULE} The fuse box is behind the glaze shelf."]
    (cluster,) = shelf(*map(memory, "abc", texts)).gc().scan().duplicates
    assert (cluster.keep, len(cluster.members)) == ("c", 2)


def test_copies_of_a_contained_memory_are_still_safe(shelf):
    store = shelf(memory("a", RULE), memory("b", RULE), memory("c", FULLER_RULE))
    assert [record.id for record in store.gc().prune().pruned] == ["b"]


def test_a_reason_quotes_nothing_from_a_memory_with_a_secret(shelf):
    text = "The wifi password is tern4Quill9x."
    assert members(scan(shelf, text, f"{text} Oona set up the router."))["a"].cause == (
        "The survivor says all of it."
    )


def test_other_scopes_and_order_change_nothing(shelf):
    texts = [RULE, FULLER_RULE, FAIR, FAIR_RETOLD]
    ours = [memory(f"a{n}", text, user_id="ours") for n, text in enumerate(texts)]
    alone = shelf(*ours).gc().scan().duplicates
    theirs = [memory(f"{n}", f"{nonsense(n)} pottery kiln", user_id="theirs") for n in range(99)]
    mixed = random.Random(1).sample(ours + theirs, len(ours + theirs))
    assert len(alone) == 2
    assert [c for c in shelf(*mixed).gc().scan().duplicates if c.keep[0] == "a"] == alone


def test_a_memory_inside_thousands_is_found_with_bounded_work(shelf, monkeypatch):
    read, find_cover = [], rewordings.find_cover
    monkeypatch.setattr(rewordings, "find_cover", lambda *pair: read.append(1) or find_cover(*pair))
    crowd = [memory(f"m{n}", f"{RULE} {nonsense(n)}.") for n in range(2000)]
    assert members(shelf(memory("a", RULE), *crowd).gc().scan())["a"].relation == "contained"
    assert len(read) < len(crowd)


def test_a_loaded_file_is_never_left_for_a_topic_file(tmp_path):
    kiln = topic(
        "kiln", FULLER_RULE, "Glaze is stored upstairs", "Clay comes monthly", "Wear gloves"
    )
    report = folder(tmp_path, MEMORY=f"- {RULE}\n", kiln=kiln).scan()
    assert (report.duplicates, [f for f in report.flags if f.kind == "restated"]) == ([], [])


def test_a_part_is_cut_and_its_witness_stays(tmp_path):
    kiln = ["Glaze is stored upstairs", "Clay comes monthly", "Wear thick gloves"]
    studio = ["Rent is due in advance", "Visitors ring twice", "The radio is broken"]
    gc = folder(
        tmp_path,
        MEMORY="- [Kiln](kiln.md)\n- [Studio](studio.md)\n",
        kiln=topic("kiln", FULLER_RULE, *kiln, KEY),
        studio=topic("studio", RULE, *studio, KEY),
    )
    review = gc.review()
    flags = [flag for flag in review.report.flags if flag.kind == "restated"]
    assert len(flags) == 2
    assert "kiln.md:7 says all of it: restart, kiln." in [flag.reason for flag in flags]
    review.approve(flags)
    review.commit()
    left = (tmp_path / "kiln.md").read_text() + (tmp_path / "studio.md").read_text()
    assert [left.count(text) for text in (RULE, FULLER_RULE, KEY, *kiln, *studio)] == [1] * 9
