"""Driving a store the way a commit and an undo do."""

from msgspec.structs import replace

from memgc_core.stores.base import Changes, Removed


def page_of(store):
    (page,) = store.read()
    return page


def records_of(store):
    return page_of(store).records


def texts_of(store):
    return [record.content for record in records_of(store)]


def find(store, text):
    return next(record for record in records_of(store) if record.content == text)


def write(store, **changes):
    with store.transaction() as transaction:
        prepared = transaction.prepare(Changes(**changes))
        transaction.apply()
    return prepared


def edit(store, text, **attributes):
    return write(store, update=[replace(find(store, text), **attributes)])


def remove(store, *which):
    """Remove records, or the first with each text. Returns what restores them, and the receipt."""
    records = [find(store, item) if isinstance(item, str) else item for item in which]
    prepared = write(store, delete=[record.id for record in records])
    return [Removed(record, prepared.saved[record.id]) for record in records], prepared.receipt


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder
