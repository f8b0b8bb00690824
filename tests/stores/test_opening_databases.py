"""Wrong paths, missing clients and passwords."""

import os
import socket
import sqlite3
import subprocess
import sys
import tomllib
import traceback
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from memgc_core import StoreConfig, StoreError, extras
from memgc_core.stores.databases import clients
from memgc_core.stores.databases.postgres import database_key
from memgc_core.stores.registry import open_store
from tests.stores.sites import Memory, files_in, records_of

PAIR = [Memory(0, "alice", "Keeps bees"), Memory(1, "alice", "Keeps bees")]


def failure(location, **config):
    """The error with all that a traceback would show of it."""
    with pytest.raises(StoreError) as caught:
        records_of(open_store(location, StoreConfig(**config)))
    return "".join(traceback.format_exception(caught.value))


def secret_in(location):
    url = urlsplit(location)
    return url.password or url.query.partition("=")[2] or pytest.skip("the server has no password")


@pytest.fixture
def closed_port():
    """Ours for the length of the test, and never listening."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.mark.parametrize("kind", ["qdrant", "chroma", "langgraph", "pgvector", "lancedb"])
@pytest.mark.parametrize("name", ["typo", "folder", "other.db"])
def test_a_wrong_path_is_named_and_nothing_is_created(tmp_path, kind, name):
    (tmp_path / "folder").mkdir()
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE store (item, price)")
    files = files_in(tmp_path)
    assert f"StoreError: {tmp_path / name}" in failure(str(tmp_path / name), kind=kind)
    assert files_in(tmp_path) == files


@pytest.mark.parametrize(
    ("kind", "file"),
    [("qdrant", "store/collection/mem0/storage.sqlite"), ("chroma", "store/chroma.sqlite3")],
)
def test_a_damaged_file_is_an_error_and_not_an_empty_store(new_site, kind, file):
    site = new_site(kind)
    site.put(PAIR)
    (site.folder / file).write_bytes(b"not a database" * 100)
    assert f"Cannot read {site.location}: file is not a database" in failure(site.location)


@pytest.mark.parametrize("kind", ["qdrant", "chroma", "langgraph-sqlite", "openclaw-lancedb"])
def test_opening_a_path_imports_no_client(new_site, kind):
    site = new_site(kind)
    site.put(PAIR)
    code = (
        "import sys; from memgc_core.stores.registry import open_store; "
        "open_store(sys.argv[1]).version(); "
        "print(*sys.modules.keys() & {'numpy', 'qdrant_client', 'chromadb', 'psycopg', 'lancedb'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code, site.location]).strip() == b""


@pytest.mark.parametrize(
    ("module", "url", "requirement"),
    [
        ("qdrant_client", "http://127.0.0.1:{}", "qdrant-client>=1.21"),
        ("psycopg", "postgresql://127.0.0.1:{}/app", "psycopg[binary]>=3.2.1"),
    ],
)
def test_a_missing_client_gives_its_install_command(
    monkeypatch, closed_port, module, url, requirement
):
    monkeypatch.setitem(sys.modules, module, None)
    assert f' "{requirement}"' in failure(url.format(closed_port))


def test_a_client_that_is_too_old_is_refused_before_anything_is_written(new_site, tmp_path):
    site = new_site("chroma")
    site.put(PAIR)
    installed = tmp_path / "older/chromadb-1.5.1.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: chromadb\nVersion: 1.5.1\n")
    files = files_in(site.folder)
    command = [sys.executable, "-c", "from memgc_core.cli import main; main()", "prune", site.path]
    environment = os.environ | {"PYTHONPATH": str(installed.parent), "COLUMNS": "500"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 3
    assert "needs chromadb 1.5.2 or later, and found 1.5.1" in done.stderr
    assert files_in(site.folder) == files


def test_the_install_command_suits_the_installer(monkeypatch, tmp_path):
    environment = tmp_path / "memgc-tui"
    environment.mkdir()
    monkeypatch.setattr(sys, "prefix", str(environment))
    monkeypatch.setattr(sys, "executable", "py")
    monkeypatch.setattr(extras, "find_spec", lambda name: object())
    assert extras.install_command("chroma") == 'py -m pip install "chromadb>=1.5.2"'
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert extras.install_command("chroma") == 'uv pip install --python py "chromadb>=1.5.2"'
    (environment / "pipx_metadata.json").touch()
    assert extras.install_command("chroma") == 'pipx inject memgc-tui "chromadb>=1.5.2"'


def test_install_commands_name_what_the_extras_hold():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    for extra, (requirement, _) in clients.CLIENTS.items():
        assert project["optional-dependencies"][extra] == [requirement]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ada:hunter2@127.0.0.1:{}/app",
        "postgresql+psycopg://127.0.0.1:{}/app?password=hunter2",
        "postgresql://ada:hunter2%zz@127.0.0.1:{}/app",
        "postgresql://ada:x@hunter2@127.0.0.1:{}/app",
        "postgresql://ada:hunter2/x y@127.0.0.1:{}/app",
        "http://127.0.0.1:{}?api_key=hunter2",
        "http://ada:hunter2@127.0.0.1:{}",
    ],
)
@pytest.mark.filterwarnings("ignore:Api key is used")
def test_a_failed_connection_shows_no_password(closed_port, url):
    pytest.importorskip("qdrant_client" if url.startswith("http") else "psycopg")
    shown = failure(url.format(closed_port))
    assert f"127.0.0.1:{closed_port}" in shown
    assert "hunter2" not in shown


@pytest.mark.parametrize("kind", ["qdrant-http", "pgvector", "langgraph-postgres"])
def test_the_journal_holds_no_password(new_site, collector, tmp_path, kind):
    site = new_site(kind)
    site.put(PAIR)
    secret = secret_in(site.location)
    gc = collector(site)
    assert len(gc.prune().pruned) == 1
    written = b"".join(filter(None, files_in(tmp_path).values()))
    assert b"Keeps bees" in written
    assert secret not in f"{written} {gc.store.name} {gc.store.key}"
    assert f"wrong{secret}" not in failure(site.location.replace(secret, f"wrong{secret}"))


@pytest.mark.parametrize(
    ("kind", "variable"), [("qdrant-http", "QDRANT_API_KEY"), ("pgvector", "PGPASSWORD")]
)
def test_a_url_as_memgc_prints_it_takes_its_secret_from_the_environment(
    new_site, monkeypatch, kind, variable
):
    site = new_site(kind)
    site.put(PAIR)
    monkeypatch.setenv(variable, secret_in(site.location))
    printed = open_store(site.open().name)
    assert (printed.key, len(records_of(printed))) == (site.open().key, 2)


def test_one_database_has_one_journal_however_it_is_spelled(monkeypatch):
    for variable in ("PGHOST", "PGPORT", "PGDATABASE", "PGSERVICE", "PGOPTIONS"):
        monkeypatch.delenv(variable, raising=False)
    same = ["postgres://ada:pw@db/app", "postgresql://db:5432/app?sslmode=require"]
    same += ["postgresql:///app?host=db", "postgresql://app@db"]
    others = ["postgres://db/app2", "postgres://db:1/app", "postgres://db/app?options=-cx%3Dy"]
    assert len({database_key(url) for url in same}) == 1
    assert len({database_key(url) for url in same + others}) == 4


def test_a_database_with_neither_or_both_stores_says_so(new_site):
    site = new_site("langgraph-postgres")
    site.sql("CREATE TABLE images (id serial, vector vector(2), payload jsonb)")
    site.sql("CREATE TABLE users (id serial)")
    assert "--collection NAME: images" in failure(site.location)
    site.put(PAIR)
    site.sql("CREATE TABLE mem0 (id uuid, vector vector(2), payload jsonb)")
    assert "--kind langgraph or --kind pgvector" in failure(site.location)
    assert len(records_of(open_store(site.location, StoreConfig(kind="langgraph")))) == 2
    assert records_of(open_store(site.location, StoreConfig(collection="mem0"))) == []
