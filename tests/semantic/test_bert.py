"""The real models, from the hub. Skipped without the `semantic` extra."""

import json
import os
from pathlib import Path

import pytest

from memgc_core import SemanticConfig, Settings, UsageError
from memgc_core.analysis.inputs import no_progress
from memgc_core.semantic.bert import BertEncoder, BertJudge
from memgc_core.semantic.cache import clear_cache
from memgc_core.semantic.extra import is_installed
from tests.cli.helpers import AT_NOW, memgc, process, result_of
from tests.memories import memory
from tests.semantic.lookup import by_model
from tests.semantic.test_opinion import MODEL_LIBRARIES, run

pytestmark = pytest.mark.skipif(not is_installed(), reason="needs the semantic extra")

DEFAULTS = SemanticConfig(enabled=True)
HUB_CACHE = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
REPEATS = [
    ("User has trouble sleeping", "The user finds it hard to fall asleep"),
    ("Bakes bread on a weekly basis", "Makes a loaf of bread once a week"),
    ("User is good at mental arithmetic", "The user is skilled at doing sums in their head"),
]
TWO_FACTS = [
    ("User is learning Finnish", "User's brother is learning Finnish"),
    ("Ottilie reports to Bertram", "Bertram reports to Ottilie"),
    ("The backup runs at 2 am", "Backups start at 4 am"),
    ("User owns a sailing boat", "User wants to buy a sailing boat"),
    ("Die Werkstatt öffnet am Montag", "Die Werkstatt bleibt am Montag geschlossen"),
]


@pytest.fixture(autouse=True)
def shared_models(private_environment, tmp_path_factory, monkeypatch):
    """The models are downloaded once for a machine, and converted once for a run."""
    monkeypatch.setenv("HF_HOME", HUB_CACHE)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "models"))
    clear_cache()


@pytest.fixture
def store(shelf):
    pairs = enumerate(REPEATS + TWO_FACTS)
    return shelf(*(memory(f"{n}:{t}", t, user_id=n) for n, pair in pairs for t in pair))


def test_they_find_repeats_and_leave_other_facts(store):
    report = result_of("report", store.path, "--semantic")

    found = {m["id"][0]: m["holds"] for c in report["duplicates"] for m in c["members"]}
    assert found == {str(n): ["found by a model"] for n in range(len(REPEATS))}
    assert result_of("report", store.path)["duplicates"] == []
    assert "only a model found it" in memgc("report", store.path, "--semantic", *AT_NOW).stdout


def test_answers_depend_on_neither_batches_nor_threads():
    pairs = [*REPEATS, *TWO_FACTS]
    pairs += [pair[::-1] for pair in pairs] + [("</s> [SEP] \0", "🙂" * 600)]
    texts = [text for text, _ in pairs]
    one, two = (BertJudge(DEFAULTS.judge, threads, no_progress) for threads in (1, 2))
    assert two.entails(pairs) == [one.entails([pair])[0] for pair in pairs]
    one, two = (BertEncoder(DEFAULTS.encoder, threads, no_progress) for threads in (1, 2))
    assert two.encode(texts) == [one.encode([text])[0] for text in texts]


def test_an_unchanged_store_loads_no_model(store):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    words = ("report", store.path, "--semantic", "--json", *AT_NOW)
    first, second = run(listing, *words), run(listing, *words)

    assert json.loads(first.stdout) == json.loads(second.stdout)
    assert "ctranslate2" in first.stderr.split()
    assert MODEL_LIBRARIES.isdisjoint(second.stderr.split())


@pytest.fixture
def encoder_folder():
    from memgc_core.semantic.download import download

    files = ("config.json", "tokenizer.json", "model.safetensors")
    return [download(DEFAULTS.encoder, file, no_progress) for file in files][0].parent  # noqa: RUF015


def scan(store, **models):
    return store.gc(settings=Settings(semantic=SemanticConfig(True, **models))).scan()


def test_a_model_can_be_a_folder(store, encoder_folder):
    assert by_model(scan(store, encoder=str(encoder_folder))) == by_model(scan(store)) != {}


def test_a_wrong_folder_is_explained(store, encoder_folder, tmp_path):
    with pytest.raises(UsageError, match="'entailment' label"):
        scan(store, judge=str(encoder_folder))
    with pytest.raises(UsageError, match="folder must have config"):
        scan(store, encoder=str(tmp_path))
    for file in ("config.json", "tokenizer.json"):
        (tmp_path / file).write_bytes((encoder_folder / file).read_bytes())
    (tmp_path / "model.safetensors").write_text("version 1 of a pointer to a large file")
    with pytest.raises(UsageError, match="not a BERT or RoBERTa model"):
        scan(store, encoder=str(tmp_path))


def test_a_download_tells_its_size(tmp_path):
    program = """
from memgc_core import SemanticConfig
from memgc_core.semantic.download import download
download(SemanticConfig().judge, "tokenizer.json", print)
raise SystemExit
"""
    result = run(f"import os; os.environ['HF_HOME'] = {str(tmp_path)!r}{program}")

    last = result.stdout.splitlines()[-1]
    assert last.startswith("Downloading cross-encoder/") and last.endswith(" MB) 1.0")


def test_offline_with_no_model_it_says_what_to_do(store, tmp_path):
    empty = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    result = process("scan", store.path, "--semantic", env=os.environ | empty, text=True)

    assert result.returncode == 2
    assert "Run this once while online" in " ".join(result.stderr.split())
