import codecs
import os
import subprocess
import sys
import threading

import pytest

from memgc_core.errors import StoreChangedError, StoreError
from memgc_core.records import MemoryRecord
from memgc_core.stores.base import Changes, Removed
from memgc_core.stores.files.json import JsonAdapter
from memgc_core.stores.registry import open_store
from tests.stores.files.helpers import contents, find, lay_out, remove, texts_of, write

BEFORE, AFTER = '["Café 東京", "Likes tea"]\r\n', '["Café 東京"]\r\n'
FOLDER = {"MEMORY.md": "- [A](a.md)\n- [B](b.md)\n", "a.md": "Likes tea\n", "b.md": "Likes jazz\n"}


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "utf-16-le"),
    ],
)
def test_the_encoding_is_kept(store_of, mark, encoding):
    store = store_of(mark + BEFORE.encode(encoding))
    removed, receipt = remove(store, "Likes tea")
    assert store.path.read_bytes() == mark + AFTER.encode(encoding)
    write(store, restore=removed, reverts=receipt)
    assert store.path.read_bytes() == mark + BEFORE.encode(encoding)


def test_mode_owner_and_symlink_are_kept(store_of, tmp_path):
    target = store_of(BEFORE).path
    target.chmod(0o640)
    owner = (1234, 4321) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(target, *owner)
    link = tmp_path / "link.json"
    link.symlink_to(target)
    remove(open_store(str(link)), "Likes tea")
    status = target.stat()
    assert (status.st_mode & 0o777, status.st_uid, status.st_gid) == (0o640, *owner)
    assert link.is_symlink()
    assert contents(tmp_path) == dict.fromkeys(["link.json", "memories.json"], AFTER.encode())


@pytest.mark.parametrize("what", ["file", "folder"])
def test_read_only_is_refused_before_the_journal_is_written(store_of, tmp_path, what):
    store = store_of(BEFORE)
    doomed = find(store, "Likes tea").id
    (store.path if what == "file" else tmp_path).chmod(0o555)
    with store.transaction() as transaction, pytest.raises(StoreError, match="is read-only"):
        transaction.prepare(Changes(delete=[doomed]))
    tmp_path.chmod(0o755)


def run_removal(location, setup):
    """Remove "Likes tea" in another process, which first prints the receipt."""
    script = f"""
import os, resource, signal, sys
from memgc_core.stores.base import Changes
from memgc_core.stores.registry import open_store
store = open_store(sys.argv[1])
ids = [r.id for page in store.read() for r in page.records if r.content == "Likes tea"]
with store.transaction() as transaction:
    print(transaction.prepare(Changes(delete=ids)).receipt.hex(), flush=True)
    {setup}
    transaction.apply()
"""
    return subprocess.run([sys.executable, "-c", script, location], capture_output=True, text=True)


def test_a_disk_that_fills_loses_nothing_and_leaves_nothing(store_of, tmp_path):
    result = run_removal(store_of(BEFORE).path, "resource.setrlimit(resource.RLIMIT_FSIZE, (5, 5))")
    assert "memories.json: File too large. Nothing was changed." in result.stderr
    assert contents(tmp_path) == {"memories.json": BEFORE.encode()}


@pytest.mark.parametrize(
    ("event", "path", "landed"),
    [("os.rename", ".memgc-new", False), ("os.remove", "a.md", False), ("open", "memory", True)],
)
def test_a_kill_at_each_step_leaves_the_old_store_or_the_new(tmp_path, event, path, landed):
    folder = lay_out(tmp_path / "memory", FOLDER)
    is_step = f"event == {event!r} and str(args[0]).endswith({path!r})"
    hook = f"sys.addaudithook(lambda event, args: {is_step} and os.kill(os.getpid(), 9))"
    result = run_removal(folder, hook)
    assert result.returncode == -9
    with open_store(str(folder)).transaction() as transaction:
        assert transaction.recover(bytes.fromhex(result.stdout)) is landed
    expected = {"MEMORY.md": "- [B](b.md)\n", "b.md": FOLDER["b.md"]} if landed else FOLDER
    assert contents(folder) == {name: text.encode() for name, text in expected.items()}


def test_recovery_is_unsure_once_the_agent_has_written(store_of):
    store = store_of(BEFORE)
    _, receipt = remove(store, "Likes tea")
    store.path.write_text('["New"]')
    with store.transaction() as transaction:
        assert transaction.recover(receipt) is None


def test_a_write_by_the_agent_during_a_commit_wins(store_of, tmp_path):
    store = store_of(BEFORE)
    with store.transaction() as transaction:
        transaction.prepare(Changes(delete=[find(store, "Likes tea").id]))
        store.path.write_text('["New"]')
        with pytest.raises(StoreChangedError):
            transaction.apply()
    assert contents(tmp_path) == {"memories.json": b'["New"]'}


@pytest.mark.parametrize(("name", "mode"), [("log.jsonl", "a"), ("log.txt", "r+")])
def test_a_file_that_its_agent_holds_open_is_not_replaced(store_of, name, mode):
    store = store_of('{"text": "a"}\n{"text": "b"}\n', name)
    with store.path.open(mode) as log:
        with pytest.raises(StoreError, match=rf"process {os.getpid()}.* open for writing"):
            remove(store, "a")
        log.seek(0, os.SEEK_END)
        log.write('{"text": "c"}\n')
    with store.path.open() as _reader:
        remove(store, "b")
    assert texts_of(store) == ["a", "c"]


def test_hard_links_are_not_split(store_of, tmp_path):
    store = store_of(BEFORE)
    (tmp_path / "other.json").hardlink_to(store.path)
    with pytest.raises(StoreError, match="2 hard links"):
        remove(store, "Likes tea")
    assert store.path.samefile(tmp_path / "other.json")


def test_lines_appended_during_a_commit_are_kept_without_starting_over(store_of):
    store = store_of('"a"\n"b"\n', "log.jsonl")
    with store.transaction() as transaction:
        transaction.prepare(Changes(delete=[find(store, "a").id]))
        with store.path.open("a") as log:
            log.write('"c"\n')
        transaction.apply()
    assert store.path.read_text() == '"b"\n"c"\n'


LAST_MOMENT = """
import os, sys
path, how = sys.argv[1:]
with open(path + ".tmp" if how == "rename" else path, "a" if how == "append" else "w") as file:
    file.write('"New"\\n' if how == "append" else '"New"\\n')
if how == "rename":
    os.replace(path + ".tmp", path)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs leases")
@pytest.mark.parametrize("how", ["append", "rewrite", "rename"])
def test_a_write_that_starts_just_before_the_rename_is_kept(store_of, how):
    store = store_of('"Likes tea"\n"Old"\n', "log.jsonl")
    # The rename waits until the writer has finished, or the kernel shows it waiting for the lease.
    setup = f"""
    import pathlib, subprocess
    def write_now(event, args):
        if event == "os.rename":
            agent = subprocess.Popen([sys.executable, "-c", {LAST_MOMENT!r}, sys.argv[1], {how!r}])
            locks = pathlib.Path("/proc/locks")
            while agent.poll() is None and f" {{agent.pid}} " not in locks.read_text():
                os.sched_yield()
    sys.addaudithook(write_now)"""
    result = run_removal(store.path, setup)
    assert ("StoreChangedError" in result.stderr) == (how != "append")
    assert texts_of(store) == (["Old", "New"] if how == "append" else ["New"])


@pytest.mark.skipif(sys.platform != "linux", reason="needs an exchange of names")
def test_a_line_that_reached_the_old_file_survives_a_kill_in_mid_swap(store_of, tmp_path):
    store = store_of('"Likes tea"\n"Old"\n', "log.jsonl")
    setup = """
    def write_and_die(event, args):
        if event == "open" and str(args[0]).endswith(".memgc-new") and args[1] == "r":
            os.write(os.open(args[0], os.O_WRONLY | os.O_APPEND), b'"New"\\n')
            os.kill(os.getpid(), 9)
    from memgc_core.stores.files import swapping
    swapping._lease = lambda file, exclusive=False: None  # Or this writer would wait for itself.
    sys.addaudithook(write_and_die)"""
    result = run_removal(store.path, setup)
    assert (result.returncode, texts_of(store)) == (-9, ["Old"])
    with store.transaction() as transaction:
        transaction.recover(bytes.fromhex(result.stdout))
    assert contents(tmp_path) == {"log.jsonl": b'"Old"\n"New"\n'}


def test_writers_at_once_lose_none_of_each_others_changes(store_of):
    store = store_of([{"id": n, "content": "x"} for n in range(21)])
    threads = [
        threading.Thread(target=JsonAdapter(store.path).delete_many, args=([str(n)],))
        for n in range(20)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert store.load_all() == [MemoryRecord("20", "x")]


def test_a_journal_from_a_newer_release_is_not_guessed_at(store_of):
    with pytest.raises(StoreError, match="newer memgc"):
        write(store_of("[]"), restore=[Removed(MemoryRecord("a", "x"), b"\x02")])
