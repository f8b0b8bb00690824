"""A small store with one or two findings of each kind."""

from memgc_core import MemGC
from tests.memories import NOW, bystanders, memory

PASSWORD = "plum-otter-42"
RELEASE = """\
- Glaze recipes are kept in the blue binder
- Every label carries the firing number
- Parcels are insured above fifty euros
"""


def expired():
    return [
        memory("old1", "Parked on level three", idle=300, tags=["travel"]),
        memory("old2", "Build failed on the checkout test", idle=100, tags=["work"]),
        memory("old3", "Borrowed a ladder", idle=70, tags=["workshop"]),
        memory("tenured", "Blood type is O negative", idle=200, count=25),
    ]


def cluster():
    return [
        memory("tea", "Drinks green tea", count=9),
        memory("tea2", "Drinks green tea.", count=2),
        memory("tea3", "Drinks green tea", count=1),
    ]


def pair():
    return [
        memory("meat", "Eats meat", age=90, count=3),
        memory("meat2", "Eats meat.", age=80),
        memory("no-meat", "Does not eat meat", age=5),
    ]


def tied_pair():
    return [memory("jazz", "Likes jazz", age=9), memory("no-jazz", "Does not like jazz", age=9)]


def secret():
    return [memory("db", f"Staging is at postgres://app:{PASSWORD}@db.example.com/shop")]


def everything():
    return [*expired(), *cluster(), *pair(), *secret(), *bystanders()]


def notes(folder):
    """A workspace with a section pasted twice, a secret, and a line that a daily note repeats."""
    workshop = f"- The kiln is in the north shed\n- {secret()[0]['content']}\n"
    sections = [("Releasing", RELEASE), ("Workshop", workshop), ("Releasing", RELEASE)]
    text = "".join(f"\n## {heading}\n\n{body}" for heading, body in sections)
    (folder / "MEMORY.md").write_text(f"# Notes\n{text}")
    (folder / "memory").mkdir()
    (folder / "memory/2027-01-14.md").write_text("- The kiln is in the north shed\n")
    return MemGC.open(folder, now=NOW)


def gone(store, records):
    return sorted({record["id"] for record in records} - store.records().keys())
