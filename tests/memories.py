"""Small native stores for tests of the engine."""

import json

from memgc_core import JsonAdapter, MemGC

NOW = 1_800_000_000_000
DAY = 86_400_000


def ago(days):
    return NOW - round(days * DAY)


def memory(id, content, *, idle=1, age=None, count=1, **fields):
    """A record last read `idle` days ago, and written `age` days ago."""
    created = ago(idle if age is None else age)
    record = {"id": id, "content": content, "createdAt": created, "lastAccessedAt": ago(idle)}
    return {**record, "accessCount": count, **fields}


def bystanders(count=3, **fields):
    """Fresh memories with nothing in common, which keep a scope active."""
    return [memory(f"fresh{n}", nonsense(n), **fields) for n in range(count)]


def nonsense(number):
    letters = "".join(chr(ord("k") + int(digit)) for digit in str(number))
    return f"The qua{letters} of the vex{letters} was zor{letters}"


def write(path, records):
    path.write_text(json.dumps(records, indent=2, ensure_ascii=False) + "\n", "utf-8")


def read(path):
    return {record["id"]: record for record in json.loads(path.read_text("utf-8"))}


class Shelf:
    """A memories.json in a folder, and the engine on it."""

    def __init__(self, folder, records):
        self.path = folder / "memories.json"
        write(self.path, records)

    def gc(self, now=NOW, **options):
        return MemGC(JsonAdapter(self.path), now=now, **options)

    def records(self):
        return read(self.path)

    def agent_writes(self, change):
        records = self.records()
        change(records)
        write(self.path, list(records.values()))


def ids(records):
    return sorted(record.id for record in records)


def holds(report):
    """The hold on each expiry, by id."""
    return {finding.id: finding.hold for finding in report.expired}


def members(report):
    return {member.id: member for cluster in report.duplicates for member in cluster.members}


class Listed:
    """A user's own store: the four methods, over a list."""

    def __init__(self, records):
        self.records = records

    def load_all(self):
        return self.records

    def delete_many(self, ids):
        self.records = [record for record in self.records if record.id not in ids]

    def update(self, record):
        self.records = [record if old.id == record.id else old for old in self.records]

    def save_all(self, records):
        self.records = records
