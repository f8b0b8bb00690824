import weakref

from memgc_core.text import memo


def test_a_memo_computes_once_and_stays_bounded():
    asked = []
    upper = memo.memoised(lambda word: asked.append(word) or word.upper(), most=2)
    assert [upper(word) for word in "aabaca"] == list("AABACA")
    assert asked == list("abca")


class Counting:
    def __init__(self):
        self.calls = 0
        self.double = memo.cached_method(self._double)

    def _double(self, number):
        self.calls += 1
        return 2 * number

    @memo.lazy
    def six(self):
        return self._double(3)


def test_a_cached_method_and_a_lazy_value_run_once_and_do_not_hold_their_owner():
    owner = Counting()
    assert ([owner.double(2), owner.double(2), owner.six, owner.six], owner.calls) == (
        [4, 4, 6, 6],
        2,
    )
    gone = weakref.ref(owner)
    del owner
    assert gone() is None
