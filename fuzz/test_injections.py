"""Random conditions and libraries: matched as a naive matcher does, or refused cleanly."""

import json
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

import yumina
from fuzz.samples import CONDITIONS, LIBRARIES, WORLD
from yumina import testing
from yumina.injection.nodes import Absent, AllOf, Term
from yumina.syntax.terminals import Terminals
from yumina.testing.libraries import TERMS

texts = st.lists(
    st.sampled_from([*TERMS, " ", "s", "去", "NPC", "CAFE\u0301", "it's", "12"]), max_size=5
).map("".join)
chats = st.lists(
    st.builds(yumina.Message, st.sampled_from(["user", "character", "system"]), texts), max_size=7
)


def fold(text):
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def occurs(term, text):
    def splits_a_word(at):
        return 0 < at < len(text) and all(
            c.isalnum() and ord(c) < 0x3000 for c in text[at - 1 : at + 1]
        )

    word = fold(term.text)
    starts = (at for at in range(len(text)) if text.startswith(word, at))
    return any(
        not term.whole_word or not (splits_a_word(at) or splits_a_word(at + len(word)))
        for at in starts
    )


def holds(node, window):
    if isinstance(node, Term):
        return any(occurs(node, fold(text)) for text in window)
    if isinstance(node, Absent):
        return not holds(node.operand, window)
    return (all if isinstance(node, AllOf) else any)(holds(each, window) for each in node.operands)


def window_of(messages, rounds, sources):
    roles = [None, *(message.role for message in messages)]
    starts = [0, *(n for n in range(1, len(messages)) if roles[n + 1] == "user" != roles[n])]
    return [m.text for m in messages[starts[-rounds:][0] :] if m.role in sources]


entries = st.fixed_dictionaries(
    {
        "condition": testing.match_expressions(),
        "recentRoundCount": st.integers(1, 3),
        "sourceTypes": st.lists(
            st.sampled_from(["user", "character", "system"]), min_size=1, unique=True
        ),
    }
)


@given(st.lists(entries, min_size=1, max_size=6), chats)
def test_the_compiled_matcher_agrees_with_a_naive_one(fields, messages):
    whole = [
        {"title": "t", "conditionType": "plainText", "template": str(n), **f}
        for n, f in enumerate(fields)
    ]
    library = yumina.InjectionLibrary.from_json(
        json.dumps({"version": 1, "promptInjectionEntries": whole})
    )
    for end in range(len(messages) + 1):
        expected = [
            str(n)
            for n, f in enumerate(fields)
            if holds(
                yumina.parse_condition(f["condition"]),
                window_of(messages[:end], f["recentRoundCount"], f["sourceTypes"]),
            )
        ]
        assert [
            i.text for i in library.evaluate(yumina.Context(messages=messages[:end]))
        ] == expected
    for hit in (
        hit for each in library.explain(yumina.Context(messages=messages)) for hit in each.hits
    ):
        assert fold(messages[hit.message].text[hit.span.start : hit.span.end]) == fold(hit.term)


@given(testing.libraries(WORLD), chats)
def test_generated_libraries_import_export_and_evaluate(data, messages):
    assert testing.check_library(data, messages, WORLD) is not None


@given(testing.mangled(st.sampled_from(LIBRARIES)), chats)
def test_a_damaged_library_imports_whole_or_not_at_all(source, messages):
    testing.check_library(source, messages, WORLD)


@given(
    st.one_of(st.text(), testing.mangled(st.sampled_from(CONDITIONS) | testing.match_expressions()))
)
def test_any_condition_parses_or_is_refused(source):
    testing.check_condition(source)


@given(st.lists(st.from_regex(Terminals("patterns/regexes").PIECE, fullmatch=True), max_size=6))
def test_any_pieces_of_a_regex_are_compiled_or_refused(pieces):
    entry = {"title": "t", "template": "x", "conditionType": "regex", "condition": "".join(pieces)}
    testing.check_library(json.dumps({"version": 1, "promptInjectionEntries": [entry]}))
