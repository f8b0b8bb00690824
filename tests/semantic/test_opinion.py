"""What memgc does with a model's answers, whichever model gives them."""

import runpy
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from memgc_core import UsageError
from memgc_core.semantic import cache
from memgc_core.settings.model import INCLUDE_NAMES
from memgc_core.settings.sources import load_settings
from tests.cli.helpers import AT_NOW, files_in, memgc, mixed_records
from tests.memories import ids, members, memory
from tests.semantic.lookup import FEAR, Lookup, by_model
from tests.test_docs import block

TEA = ("User likes green tea", "Sencha is a favourite")
MODEL_LIBRARIES = {"ctranslate2", "huggingface_hub", "safetensors", "tokenizers"}


@pytest.fixture
def store(shelf):
    pair = [memory("scared", FEAR[0]), memory("frighten", FEAR[1], idle=300)]
    return shelf(*mixed_records(), *pair, memory("sencha", TEA[1]))


def test_findings_are_held_as_a_models_and_only_add_to_the_rules(store):
    plain, report = store.gc().scan(), store.gc(models=Lookup(FEAR, TEA).models).scan()

    found = by_model(report)
    assert found.keys() == {"scared", "sencha"}
    assert all(m.hold.words == ["found by a model"] for m in found.values())
    assert members(report) == members(plain) | found
    assert (report.expired, report.flags) == (plain.expired, plain.flags)
    assert report.contradictions == plain.contradictions


@pytest.mark.parametrize(
    "options",
    [
        {},
        *({"include": [name]} for name in INCLUDE_NAMES),
        {"include": INCLUDE_NAMES, "force": True, "min_confidence": 0},
        {"max_memories": 3},
        {"max_tokens": 10, "force": True},
    ],
    ids=str,
)
def test_prune_asks_no_model_and_removes_the_same(store, options):
    lookup = Lookup(FEAR, TEA)
    plain = store.gc().prune(dry_run=True, **options)
    result = store.gc(models=lookup.models).prune(**options)

    assert ids(result.pruned) == ids(plain.pruned) != []
    assert result.held_groups == plain.held_groups
    assert lookup.asked == []


def test_a_person_can_approve_or_reject_one(store):
    gc = store.gc(models=Lookup(FEAR, TEA).models)
    review = gc.review()
    clusters = {cluster.keep: cluster for cluster in review.report.duplicates}
    review.approve([clusters["tea"]])
    review.reject([clusters["frighten"]])

    assert ids(review.commit().pruned) == ["sencha", "tea-again"]
    assert by_model(gc.scan()) == {}


@pytest.mark.parametrize(
    "pair",
    [
        ("User is scared of heights", "User's sister is terrified by high places"),
        ("Ottilie teaches Bertram", "Bertram helps Ottilie"),
        ("The kiln fires for 6 hours", "A firing takes 9 hours"),
        ("User plays squash", "User enjoys racket sports"),
    ],
)
def test_the_guards_overrule_a_model(shelf, pair):
    lookup = Lookup(pair)
    report = shelf(memory("a", pair[0]), memory("b", pair[1])).gc(models=lookup.models).scan()

    assert pair in lookup.asked or pair[::-1] in lookup.asked
    assert by_model(report) == {}


@pytest.mark.parametrize(
    "fields", [({"user_id": "ada"}, {"user_id": "bo"}), [{"pinned": True}] * 2]
)
def test_scopes_and_pins_hold(shelf, fields):
    store = shelf(memory("a", FEAR[0], **fields[0]), memory("b", FEAR[1], **fields[1]))

    assert by_model(store.gc(models=Lookup(FEAR).models).scan()) == {}


def test_matches_do_not_chain(shelf):
    longer = "Tall ladders, steep cliffs and open balconies terrify the user"
    store = shelf(memory("a", FEAR[0]), memory("b", FEAR[1]), memory("c", longer))
    report = store.gc(models=Lookup(FEAR, (FEAR[1], longer)).models).scan()

    assert [(c.keep, ids(c.members)) for c in report.duplicates] == [("c", ["b"])]


def test_only_new_texts_are_asked_and_nothing_readable_is_kept(store, tmp_path):
    lookup, before = Lookup(FEAR), files_in(tmp_path)
    first = store.gc(models=lookup.models).scan()
    lookup.asked.clear()

    assert store.gc(models=lookup.models).scan() == first
    assert lookup.asked == []
    assert files_in(tmp_path) == before
    (file,) = cache.cache_folder().iterdir()
    assert b"heights" not in file.read_bytes()
    store.agent_writes(lambda records: records.update(new=memory("new", "Owns a kayak")))
    store.gc(models=lookup.models).scan()
    assert lookup.asked == ["Owns a kayak"]


@pytest.mark.parametrize("erase", [lambda gc: gc.purge(), lambda gc: gc.remove("tea", purge=True)])
def test_a_purge_clears_the_cache(store, erase):
    lookup = Lookup(FEAR)
    store.gc(models=lookup.models).scan()
    key = cache.key_of(lookup.name, FEAR[0])
    (file,) = cache.cache_folder().iterdir()
    store.gc().remove("tea", purge=True, dry_run=True)
    assert key in file.read_bytes()

    erase(store.gc())
    assert key not in file.read_bytes()


def test_a_damaged_cache_costs_only_time(store):
    gc = store.gc(models=Lookup(FEAR).models)
    first = gc.scan()
    (file,) = cache.cache_folder().iterdir()
    file.write_bytes(b"not a database" * 100)

    assert gc.scan() == first
    assert file.read_bytes().startswith(b"SQLite")


def test_processes_share_the_cache():
    answers = {cache.key_of("model", number): b"%d" % number for number in range(60)}
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(cache.remember, ({key: answer} for key, answer in answers.items())))

    assert cache.recall(list(answers)) == answers


def test_a_found_settings_file_cannot_switch_it_on_or_name_a_model(store, tmp_path):
    file, on = tmp_path / "memgc.toml", {"semantic.enabled": True}
    for line, flags in (("enabled = true", {}), ('judge = "./judge"', on)):
        file.write_text(f"[semantic]\n{line}\n")
        with pytest.raises(UsageError, match="name the file with --config"):
            load_settings(store.path, flags=flags)
        assert load_settings(store.path, config=file, flags=flags).settings.semantic.enabled
        memgc("scan", store.path, "--no-semantic")
    assert load_settings(config=file).settings.semantic.judge == str(tmp_path / "judge")


def run(program, *words):
    command = [sys.executable, "-c", f"{program}\nfrom memgc_core.cli import main\nmain()"]
    return subprocess.run([*command, *map(str, words)], capture_output=True, text=True, check=False)


def test_without_the_extra_all_else_works_and_it_says_how_to_install(shelf):
    texts = ("Never restart the kiln.", "Never restart the kiln. Oona does that by hand.")
    store = shelf(*(memory(t + user, t, user_id=user) for t in texts for user in "abc"))
    absent = f"import sys; sys.modules |= dict.fromkeys({MODEL_LIBRARIES})"

    plain = run(absent, "scan", store.path, *AT_NOW)
    asked = run(absent, "scan", store.path, "--semantic")
    assert (plain.returncode, asked.returncode) == (0, 2)
    assert "--semantic may find more rewordings, and says how to install" in plain.stdout
    assert 'install "ctranslate2>=' in asked.stderr


def test_a_default_scan_imports_no_model_library_and_suggests_none_to_a_tidy_store(store):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    result = run(listing, "scan", store.path, *AT_NOW)

    assert "numpy" in result.stderr.split()
    assert MODEL_LIBRARIES.isdisjoint(result.stderr.split())
    assert "--semantic" not in result.stdout


def test_the_documented_models_of_ones_own_work(shelf, tmp_path, monkeypatch):
    shelf(memory("a", "The otter swims"), memory("b", "The totem withers"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "example.py").write_text(block("semantic.md", "python"))

    assert runpy.run_path("example.py")["report"].total == 2
    assert cache.recall([cache.key_of("letters 1", "The otter swims")])
