"""A checker that is held open: it follows writes, agrees with a scan, and knows its scopes."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from memgc_core import MemGC, Settings, UsageError
from memgc_core.report import records_in
from tests.cli.helpers import PASSWORD, memgc, result_of
from tests.memories import NOW, ids, memory, nonsense, write
from tests.text.test_clashes import CLASHES, COMPATIBLE
from tests.text.test_overlap import ADDITIONS, OTHER_FACTS, PARAPHRASES
from tests.text.test_same import DIFFERENT, SAME

TEXT = "The ferry leaves from the north pier"
CONTAINED = [
    ("Never restart the kiln.", "Never restart the kiln. Oona does that by hand."),
    ("Rusa keeps the key under the can", "Rusa keeps the spare key under the can beside the shed"),
]
PAIRS = [
    tuple(pair[-2:])
    for pairs in (CLASHES, COMPATIBLE, PARAPHRASES, ADDITIONS, OTHER_FACTS, SAME, DIFFERENT)
    for pair in pairs
] + CONTAINED


def written_now(id, text, **fields):
    return {"id": id, "content": text, "createdAt": NOW, **fields}


def answer(check):
    return check.verdict, check.safe_to_skip, [(m.id, m.kind, m.reason) for m in check.matches]


@pytest.mark.parametrize("seed", range(6))
def test_after_any_writes_it_answers_as_a_fresh_one_does(shelf, seed):
    rng = random.Random(seed)
    texts = [text for pair in rng.sample(PAIRS, 12) for text in pair]
    texts += [f"Ivo lives in Town{n}" for n in range(30)]  # More ties than are ever read.
    live = {f"m{n}": (rng.choice(texts), "ab"[n % 2]) for n in range(40)}

    def records():
        return [written_now(id, text, user_id=user) for id, (text, user) in live.items()]

    store = shelf(*records())
    told, refreshed = store.gc().checker(), store.gc().checker()
    verdicts = set()
    for _ in range(6):
        for _ in range(12):
            id = f"m{rng.randrange(60)}"
            if rng.random() < 0.4:
                live.pop(id, None)
                told.remove([id])
            else:
                text, user = live[id] = rng.choice(texts), rng.choice("aabc")
                told.add(id, text, user_id=user)
        write(store.path, rng.sample(records(), len(live)))
        refreshed.refresh()
        fresh = store.gc().checker()
        for text in rng.sample(texts, 8):
            user = rng.choice("aabc")
            first, *rest = (answer(c.check(text, user_id=user)) for c in (fresh, told, refreshed))
            assert rest == [first, first]
            verdicts.add(first[0])
    assert len(verdicts) == 3


def test_it_finds_what_a_scan_finds_once_the_text_is_written(shelf):
    pairs = [(a, b) for pair in PAIRS for a, b in (pair, pair[::-1]) if a.strip() and b.strip()]
    stored = [memory(f"old{n}", old, user_id=f"u{n}") for n, (old, _) in enumerate(pairs)]
    store = shelf(*(memory(f"gone{n}", new, user_id=f"u{n}") for n, (_, new) in enumerate(pairs)))
    checker = store.gc().checker()
    for n, (_, new) in enumerate(pairs):
        checker.check(new, user_id=f"u{n}")
    write(store.path, stored)
    checker.refresh()

    new = [written_now(f"new{n}", text, user_id=f"u{n}") for n, (_, text) in enumerate(pairs)]
    write(store.path, stored + new)
    report = store.gc().scan()
    scanned = {r.id: "duplicate" for found in report.duplicates for r in records_in(found)}
    scanned |= {r.id: "contradiction" for found in report.contradictions for r in records_in(found)}
    safe = {r.id for found in report.duplicates if found.safe for r in records_in(found)}
    checks = {r["id"]: checker.check(r["content"], user_id=r["user_id"]) for r in new}

    disagree = [
        (pair, check.verdict)
        for pair, (id, check) in zip(pairs, checks.items(), strict=True)
        if (check.verdict, check.safe_to_skip) != (scanned.get(id, "new"), id in safe)
    ]
    assert disagree == []
    assert safe
    assert set(scanned.values()) == {"duplicate", "contradiction"}


def test_a_match_is_found_among_many_and_says_which_text_is_fuller(shelf):
    short, fuller = CONTAINED[0]
    crowd = [memory(f"c{n}", f"{nonsense(n)} by the kiln") for n in range(300)]
    for stored, new, words in (
        (short, fuller, "take its place"),
        (fuller, short, "all of the new"),
    ):
        (match,) = shelf(memory("m", stored), *crowd).gc().check(new).matches
        assert (match.id, match.kind, words in match.reason) == ("m", "similar", True)


def test_a_rival_is_found_among_many_that_share_the_new_value(shelf):
    value = "is a citizen of United Arab Emirates"
    crowd = [memory(f"c{n}", f"{nonsense(n).split()[1].title()} {value}") for n in range(100)]
    assert ids(
        shelf(memory("m", "Ivo is a citizen of Peru"), *crowd).gc().check(f"Ivo {value}").matches
    ) == ["m"]


def test_a_line_added_to_a_file_stands_after_the_others(tmp_path):
    (tmp_path / "notes.md").write_text(f"- {TEXT}\n")
    checker = MemGC.open(tmp_path / "notes.md").checker()
    assert checker.check(TEXT).safe_to_skip
    checker.add("later", "The ferry was sold")
    assert not checker.check(TEXT).safe_to_skip
    checker.remove("later")
    assert checker.check(TEXT).safe_to_skip


def test_threads_can_share_one(shelf):
    checker = shelf(memory("m", TEXT)).gc().checker()

    def work(n):
        checker.add(f"t{n}", nonsense(n))
        found = ids(checker.check(nonsense(n)).matches), ids(checker.check(TEXT).matches)
        checker.remove([f"t{n}"])
        return *found, checker.check(nonsense(n)).verdict

    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(work, range(120)))
    assert results == [([f"t{n}"], ["m"], "new") for n in range(120)]


@pytest.mark.parametrize(
    ("text", "kinds"),
    [(TEXT, []), ("Okay, thanks!", ["junk"]), (f"The password is {PASSWORD}", ["secret"])],
)
def test_it_reports_what_is_wrong_with_the_text_itself(shelf, text, kinds):
    store = shelf()
    assert [flag.kind for flag in store.gc().check(text, user_id="first").flags] == kinds
    assert [flag["kind"] for flag in result_of("check", store.path, text)["flags"]] == kinds
    said = memgc("check", store.path, text, "--fail-on", "junk,secret", status=len(kinds)).stdout
    assert PASSWORD not in said
    assert all(f"{kind.title()}: it " in said for kind in kinds)


@pytest.fixture
def teams(shelf):
    return shelf(
        memory("a", TEXT, user_id="ada", agent_id="cook"),
        memory("b", TEXT, user_id="bo"),
        memory("c", TEXT, user_id="bo", agent_id="cook"),
    )


@pytest.mark.parametrize(
    ("scope", "found"),
    [
        ({"user_id": "ada", "agentId": "cook"}, ["a"]),
        ({"user_id": "bo"}, ["b"]),
        ({"user_id": "ada", "agent_id": None}, []),
        ({"user_id": "ada", "agent_id": "clerk"}, []),
        ({"user_id": "newcomer"}, []),
    ],
)
def test_a_whole_scope_is_accepted_even_if_it_is_new(teams, scope, found):
    assert ids(teams.gc().check(TEXT, **scope).matches) == found


@pytest.mark.parametrize(
    ("scope", "words"),
    [
        ({"user_id": "ada"}, "give 'agent_id' too.*agent_id=cook, user_id=ada"),
        ({"agent_id": "cook"}, "give 'user_id' too"),
        ({"tenant_id": "bo"}, "'tenant_id'.*user_id=bo"),
        ({"user": "bo"}, "'user' is not a scope field.*user_id=bo"),
    ],
)
def test_a_slip_in_the_scope_is_an_error_that_shows_the_right_one(teams, scope, words):
    checker = teams.gc().checker()
    with pytest.raises(UsageError, match=words):
        checker.check(TEXT, **scope)
    with pytest.raises(UsageError, match=words):
        checker.add("new", TEXT, **scope)


def test_a_checker_that_is_opened_on_one_scope_shows_no_other(teams):
    checker = teams.gc(settings=Settings(scope=("user_id=ada",))).checker()
    assert ids(checker.check(TEXT, agent_id="cook").matches) == ["a"]
    for scope in ({"user_id": "bo"}, {"run_id": "bo"}):
        with pytest.raises(UsageError) as error:
            checker.check(TEXT, **scope)
        assert "user_id=bo" not in str(error.value)


def test_langgraph_has_namespaces_and_no_user_id(tmp_path):
    sqlite = pytest.importorskip("langgraph.store.sqlite")
    with sqlite.SqliteStore.from_conn_string(str(tmp_path / "store.db")) as store:
        store.setup()
        for user in ("u0", "u1"):
            store.put(("memories", user), "0b8e7c52-3f0a-4f0e-9d55-6a1f4f6f2c11", {"content": TEXT})
    checker = MemGC.open(tmp_path / "store.db").checker()

    with pytest.raises(UsageError, match=r"'user_id'.* such as: scope=memories\.u1"):
        checker.check(TEXT, user_id="u1")
    said = memgc("check", tmp_path / "store.db", TEXT, "--scope", "user_id=u1", status=2).stderr
    assert ("scope=memories.u1" in said, "u0" in said) == (True, False)
    assert checker.check(TEXT, scope="memories.u1").verdict == "duplicate"
    assert checker.check(TEXT, scope=("memories", "u1")).verdict == "duplicate"
    assert checker.check(TEXT, scope=("memories", "u2")).verdict == "new"
