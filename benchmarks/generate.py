"""Write a store of any size for timing: `python -m benchmarks.generate 100000 store.json`.

In a `mixed` or `cjk` store about 5% of the records are copies, 5% near copies and 2% negations of
an earlier record of the same user. In every store about 15% are long unused.
"""

import argparse
import random
import re
from collections.abc import Callable, Iterator
from itertools import count, product
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.sentences import Sentences

DAY = 86_400_000
NOW = 1_790_000_000_000
"""The time that generated records are dated from. Scan them with `--now` set to it."""

_CROWD_TEXT = " ".join(
    f"The {stage} job of the {service} service finished cleanly and its logs were archived."
    for stage, service in product(("build", "test", "deploy"), ("billing", "search", "mail"))
)
# Stores in which every text is like every other, by the number of the record.
_UNIFORM: dict[str, Callable[[int], str]] = {
    "copies": lambda _: "User prefers dark mode in every editor.",
    "numbers": lambda n: f"The nightly export of the billing database finished with {n} rows.",
    "values": lambda n: f"User's favourite number is {n}.",
    "crowd": lambda n: f"{_CROWD_TEXT} The run was number {n}.",
}
SHAPES = ("mixed", "cjk", *_UNIFORM)


def records(
    size: int,
    *,
    users: int = 1,
    sentences: int = 1,
    shape: str = "mixed",
    dimensions: int = 0,
    seed: int = 0,
    now: int = NOW,
) -> Iterator[dict[str, Any]]:
    """Records in the native format. With `dimensions`, each has an `embedding` of that length."""
    rng = random.Random(seed)
    text_for = _writer(rng, shape, sentences)
    floats = [round(rng.gauss(0, 0.03), 8) for _ in range(4 * dimensions)]
    for number in range(size):
        user = rng.randrange(users)
        idle_days = rng.uniform(150, 500) if rng.random() < 0.15 else rng.triangular(0, 45, 0)
        accessed = now - round(idle_days * DAY)
        record = {
            "id": f"mem-{number}",
            "content": text_for(user),
            "createdAt": accessed - rng.randrange(100 * DAY),
            "lastAccessedAt": accessed,
            "accessCount": int(rng.paretovariate(1.2) * 2) - 2,
            "metadata": {"user_id": f"user-{user}"},
        }
        if dimensions:
            start = rng.randrange(3 * dimensions)
            record["embedding"] = floats[start : start + dimensions]
        yield record


def write_store(path: Path, size: int, **options: Any) -> Path:
    """Write `records(size, **options)` as a JSON array, and return `path`."""
    with path.open("wb") as file:
        file.write(b"[")
        for number, record in enumerate(records(size, **options)):
            file.write((b",\n" if number else b"\n") + msgspec.json.encode(record))
        file.write(b"\n]\n")
    return path


def change_one_memory(path: Path) -> None:
    """Put a word before the first text of a native store."""
    path.write_bytes(re.sub(rb'"content":\s*"', rb"\g<0>Now ", path.read_bytes(), count=1))


def _writer(rng: random.Random, shape: str, sentences: int) -> Callable[[int], str]:
    """A function that gives a user's next text."""
    if shape in _UNIFORM:
        numbers = count(1)
        return lambda _: _UNIFORM[shape](next(numbers))
    supply = Sentences(rng)
    sentence, space, negation, fillers = {
        "mixed": (supply.english, " ", "never", ("just", "indeed", "then", "again")),
        "cjk": (supply.cjk, "", "不", ("也", "很", "都", "还")),
    }[shape]
    history: dict[int, list[str]] = {}

    def next_text(user: int) -> str:
        earlier = history.setdefault(user, [])
        chance = rng.random() if earlier else 1
        if chance < 0.05:
            text = rng.choice(earlier)
        elif chance < 0.12:
            parts = rng.choice(earlier).split() if space else list(rng.choice(earlier))
            at = 2 if parts[0] in {"The", "My", "Our"} else 1
            parts.insert(at, negation if chance < 0.07 else rng.choice(fillers))
            text = space.join(parts)
        else:
            text = space.join(sentence() for _ in range(sentences))
        earlier.append(text)
        return text

    return next_text


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.generate", description=__doc__)
    parser.add_argument("size", type=int)
    parser.add_argument("path", type=Path)
    parser.add_argument("--users", type=int, default=1)
    parser.add_argument("--sentences", type=int, default=1, help="sentences in each memory")
    parser.add_argument("--shape", choices=SHAPES, default="mixed")
    parser.add_argument("--dimensions", type=int, default=0, help="floats in each record's vector")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--now", type=int, default=NOW, help="Unix ms that records are dated from")
    write_store(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
