"""The library's manual runs as it is written."""

import re
from pathlib import Path

import pytest

from tests.memories import read, write

PAGE = Path(__file__).parents[2] / "docs" / "library.md"
EXAMPLES = re.findall(r"^```python\n(.*?)^```", PAGE.read_text("utf-8"), re.DOTALL | re.MULTILINE)
RECORDS = [
    {"id": "a", "content": "Imre drinks coffee", "createdAt": "2024-01-01T00:00:00Z"},
    {"id": "b", "content": "Imre does not drink coffee", "createdAt": "2024-02-01T00:00:00Z"},
    {"id": "c", "content": "Hens lay daily"},
    {"id": "d", "content": "Hens lay daily."},
]


@pytest.mark.parametrize(
    ("example", "printed", "left"),
    list(zip(EXAMPLES, ["removed d", " 1\n", ""], ["abcd", "bcd", "abcd"], strict=True)),
    ids=["prune and undo", "review", "adapter"],
)
def test_an_example(tmp_path, monkeypatch, capsys, example, printed, left):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "memories.json", RECORDS)
    exec(example, {"__name__": "example"})
    assert printed in capsys.readouterr().out
    assert "".join(read(tmp_path / "memories.json")) == left
