"""Find the words in which two texts differ, for showing them side by side."""

from collections import Counter
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

from memgc_core.text.lexicon import Lexicon
from memgc_core.text.tokens import Kind

Span = tuple[int, int]

# Aligning is quadratic at worst. Past this many pairs of words, they are only counted.
_MOST_ALIGNED = 250_000


class _Word(NamedTuple):
    key: str
    span: Span


def differences(a: str, b: str, lexicon: Lexicon) -> tuple[list[Span], list[Span]]:
    """The character spans of the words that differ in each text. Mere spelling is no difference."""
    left, right = _words(a, lexicon), _words(b, lexicon)
    start = _common_run(left, right)
    left, right = left[start:], right[start:]
    end = _common_run(left[::-1], right[::-1])
    left, right = left[: len(left) - end], right[: len(right) - end]
    if len(left) * len(right) > _MOST_ALIGNED:
        return _joined(a, _surplus(left, right)), _joined(b, _surplus(right, left))
    matcher = SequenceMatcher(None, [w.key for w in left], [w.key for w in right], autojunk=False)
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    return (
        _joined(a, [word for _, i, j, _, _ in changes for word in left[i:j]]),
        _joined(b, [word for _, _, _, i, j in changes for word in right[i:j]]),
    )


def _words(text: str, lexicon: Lexicon) -> list[_Word]:
    words = []
    for token, start, end in lexicon.spans(text):
        if token.kind is Kind.UNSPACED:
            words += [_Word(text[i], (i, i + 1)) for i in range(start, end)]
        elif not token.is_mark and "article" not in token.classes:
            words.append(_Word(token.text, (start, end)))
    return words


def _common_run(left: list[_Word], right: list[_Word]) -> int:
    return sum(takewhile(bool, (x.key == y.key for x, y in zip(left, right, strict=False))))


def _surplus(words: list[_Word], others: list[_Word]) -> list[_Word]:
    """The words that have no counterpart with the same neighbour on either side."""

    def contexts(sequence: list[_Word]) -> list[tuple[object, object]]:
        keys = ["", *(word.key for word in sequence), ""]
        return [((keys[i], key), (key, keys[i + 2])) for i, key in enumerate(keys[1:-1])]

    known = Counter(pair for context in contexts(others) for pair in context)
    return [
        word
        for word, (before, after) in zip(words, contexts(words), strict=True)
        if before not in known and after not in known
    ]


def _joined(text: str, words: list[_Word]) -> list[Span]:
    """One span for each run of neighbouring words."""
    spans: list[Span] = []
    for _, (start, end) in words:
        if spans and not text[spans[-1][1] : start].strip():
            start = spans.pop()[0]
        spans.append((start, end))
    return spans
