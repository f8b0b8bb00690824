"""A flag with a replacement edits its memory, and several of them edit it together."""

from hypothesis import given
from hypothesis import strategies as st

from memgc_core.flags.parts import parts_of
from memgc_core.records import MemoryRecord
from memgc_core.review.decision import Decision
from memgc_core.review.edits import combined_edits

NOTE = """Opening words
on two lines.

## Plan
- [x] Dig
  - deep

  - wide
- Plant
```
- not a bullet

# nor a heading
```

### Later
Water it.
"""


def repair(record, text):
    return Decision(text, "finished", "approve", keep=(record,), text=text)


def test_a_long_memory_is_cut_into_bullets_and_paragraphs():
    parts = parts_of(MemoryRecord("m", NOTE))
    assert [(part.text.split()[0], part.text.split()[-1], part.headings) for part in parts] == [
        ("Opening", "lines.", ()),
        ("[x]", "wide", ("Plan",)),
        ("Plant", "```", ("Plan",)),
        ("Water", "it.", ("Plan", "Later")),
    ]


@given(
    st.lists(st.text("ab ", min_size=1).map(str.strip).filter(bool), min_size=4, unique=True),
    st.data(),
)
def test_cutting_any_parts_leaves_exactly_the_others(lines, data):
    record = MemoryRecord("m", "\n".join(f"- {line}" for line in lines))
    cut = data.draw(
        st.lists(st.sampled_from(parts_of(record)), min_size=1, unique_by=lambda p: p.start)
    )
    (edit,), skipped = combined_edits(repair(record, part.rest) for part in cut)
    gone = {part.text for part in cut}
    assert (edit.text, skipped) == ("\n".join(f"- {x}" for x in lines if x not in gone), [])


def test_two_rewrites_are_joined_and_one_that_overlaps_is_reported():
    record = MemoryRecord("m", "See a/old.py and b/gone.py")
    texts = [
        "See a/newer.py and b/gone.py",
        "See a/old.py and b/here.py",
        "See a/olx.py and b/gone.py",
    ]
    (edit,), (skipped,) = combined_edits(repair(record, text) for text in texts)
    assert (edit.text, skipped.record) == ("See a/newer.py and b/here.py", record)
