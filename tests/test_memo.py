"""The bounded memory behind prompts and keyword searches."""

from yumina.syntax.memo import Memo


def test_what_is_in_steady_use_stays_and_the_rest_goes():
    memo = Memo(room=10_000)
    memo.keep("used", "kept", 500)
    for number in range(1000):
        memo.keep(number, "text", 900)
        assert memo.recall("used") == "kept"
    assert [number for number in range(970) if memo.recall(number)] == []
