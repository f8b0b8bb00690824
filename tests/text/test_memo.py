from memgc_core.text import memo


def test_a_memo_computes_once_and_stays_bounded():
    asked = []
    upper = memo.memoised(lambda word: asked.append(word) or word.upper(), most=2)
    assert [upper(word) for word in "aabaca"] == list("AABACA")
    assert asked == list("abca")
