"""The generator writes all that the grammars admit. The count is taken inside the parser."""

import re
from re import _compiler, _parser

import pytest
from lark.parsers.lalr_parser_state import ParserState

import yumina
from tests.conftest import WORLD
from yumina.fuzzing.campaign import Campaign
from yumina.reply.audio import AUDIO
from yumina.reply.grammars import PATCH
from yumina.reply.parse import find_vocabulary
from yumina.reply.readers.patch_operation import OPS
from yumina.reply.shapes import grammar_of
from yumina.snippets.snippet import START
from yumina.state.effects import BUILT_IN, TrackFinished
from yumina.syntax.grammar import Grammar
from yumina.syntax.lark_adapter import read_productions
from yumina.syntax.terminals import grammar_source, plain_name

TABLE, SYNTAX = WORLD.reply_table, find_vocabulary(WORLD, None).syntax
RULES = {
    SYNTAX.grammar: ["directive"],
    AUDIO.snippet.grammar: [START],
    PATCH: ["block", "object", "call"],
    grammar_of(grammar_source("shapes")): ["state_body", "patch_body", "fence_body"],
}


def generate(profile, count):
    campaign = Campaign(WORLD, profile, count, seed=0)
    return list(map(campaign.case, range(count)))


@pytest.fixture(scope="module")
def cases():
    return generate("models", 6000)


def production(rule, symbols):
    return f"{plain_name(rule)}: {' '.join(map(plain_name, symbols))}"


@pytest.fixture(scope="module")
def taken(cases):
    """The productions reduced, and each terminal's places, in replies with no broken bracket."""
    productions, tokens, reading = set(), {}, []
    read, feed = Grammar.read, ParserState.feed_token

    class Counted(dict):
        def __getitem__(self, rule):
            productions.add(production(rule.origin.name, [each.name for each in rule.expansion]))
            return super().__getitem__(rule)

    def watched_read(grammar, start, source, *arguments, **options):
        reading.append((grammar, source))
        try:
            return read(grammar, start, source, *arguments, **options)
        finally:
            reading.pop()

    def watched_feed(parser, token, is_end=False):
        setup, (grammar, source) = parser.parse_conf, reading[-1] if reading else (None, "")
        if grammar in RULES and not is_end:
            tokens.setdefault(grammar.patterns[token.type], []).append((source, token.start))
        callbacks, setup.callbacks = setup.callbacks, Counted(setup.callbacks)
        try:
            return feed(parser, token, is_end)
        finally:
            setup.callbacks = callbacks

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Grammar, "read", watched_read)
        patch.setattr(ParserState, "feed_token", watched_feed)
        for case in (case for case in cases if case.codes <= {"invalid-patch"}):
            yumina.parse_reply(case.source, WORLD, fast=False)
    return productions, tokens


def test_every_alternative_of_every_rule_is_generated(taken):
    wanted = {
        production(*each)
        for grammar, starts in RULES.items()
        for start in starts
        for each in read_productions(grammar.source, start)[0]
    }
    assert len(wanted) > 80
    assert wanted - taken[0] == set()


def with_a_group_for_each_alternative(pattern):
    tree, groups = _parser.parse(pattern), {}

    def mark(part):
        for code, argument in part:
            if code.name == "BRANCH":
                for number, branch in enumerate(argument[1]):
                    name, group = repr(branch), tree.state.opengroup()
                    mark(branch)
                    tree.state.closegroup(group, branch)
                    groups[group] = name
                    marked = (_parser.SUBPATTERN, (group, 0, 0, branch))
                    argument[1][number] = _parser.SubPattern(tree.state, [marked])
            elif code.name in ("SUBPATTERN", "ATOMIC_GROUP") or code.name.endswith("_REPEAT"):
                mark(argument if code.name == "ATOMIC_GROUP" else argument[-1])

    mark(tree)
    return _compiler.compile(tree), groups


def test_every_alternative_of_every_terminal_is_generated(cases, taken):
    """One that several terminals share, such as a kind of comment, needs only one of them."""
    places, wanted, seen = dict(taken[1]), {}, set()
    del places[SYNTAX.grammar.patterns["OPERATION"]]  # it has each word twice; see the next test
    for shape in TABLE.shapes:
        found = (each for case in cases for each in shape.opening_pattern.finditer(case.source))
        places[shape.opening_source] = [(each.string, each.start()) for each in found]
        assert places[shape.opening_source], shape.name
    for pattern, sources in places.items():
        marked, groups = with_a_group_for_each_alternative(pattern)
        wanted |= dict.fromkeys(groups.values(), pattern)
        for match in (marked.match(*place) for place in sources):
            seen |= {name for group, name in groups.items() if match[group] is not None}
    assert len(wanted) > 50
    assert {name: wanted[name][:80] for name in wanted.keys() - seen} == {}


def test_every_operation_sign_and_effect_is_generated(cases):
    trees = (yumina.parse_reply_tree(case.source, WORLD) for case in cases[:2000])
    nodes = [node for tree in trees for node in yumina.walk(tree)]
    operators = {node.text.lower() for node in nodes if type(node).__name__ == "Operator"}
    assert operators == set(TABLE.by_operator)
    assert {node.op for node in nodes if hasattr(node, "op")} == set(OPS)
    made = {type(each) for case in cases for each in case.effects}
    assert made == BUILT_IN - {TrackFinished} | {yumina.SetSpeaker, yumina.SetFace}


def test_every_reasoning_marker_tag_and_name_is_generated(cases):
    everything = "\n".join(case.source for case in cases)
    marks = [*(f"</{name}>" for name in TABLE.angle_roles), *TABLE.delimiter_texts]
    assert [mark for mark in marks if mark.casefold() not in everything.casefold()] == []
    assert all(f"[{v.name}:" in everything for v in WORLD.variables.values() if v.is_writable)


@pytest.mark.parametrize("profile", ["documented", "common", "models"])
def test_most_effects_apply(profile):
    made = generate(profile, 500)
    refused = sum(len(WORLD.initial_state().apply(case.effects).diagnostics) for case in made)
    assert refused < 0.1 * sum(len(case.effects) for case in made)


def test_documented_has_only_what_the_format_shows():
    number, string, path = r"\d+(\.\d+)?", r'"[^"\\\n]*"', r"[\w-]+(\.[\w-]+)*"
    value, track = rf"({number}|{string}|true|false|[\[{{].*[\]}}])", r"\w+"
    shown = re.compile(
        rf"\[{path}: (toggle|([-+*]|add |subtract |multiply ){number}"
        rf"|(set |append |merge |push |delete )?{value})\]"
        rf"|\[audio: {track} (play( chain:{track})?|stop|(crossfade|volume) {number})\]"
        r"|(?s:<thinking>.*</thinking>)"
        r"|(?s:<UpdateVariable>\n?<JSONPatch>\n?\[.+\]\n?</JSONPatch>\n?</UpdateVariable>)"
    )
    for case in generate("documented", 500):
        reply = yumina.parse_reply(case.source, WORLD)
        spans = (each.span for each in reply.segments if each.kind != "story")
        pieces = [case.source[span.start : span.end] for span in spans]
        assert [piece for piece in pieces if not shown.fullmatch(piece)] == []
        assert reply.diagnostics == ()


def test_no_answer_comes_from_the_parser(monkeypatch):
    monkeypatch.delattr(Grammar, "read")
    monkeypatch.delattr("yumina.reply.scanner.Scanner.run")
    monkeypatch.delattr("yumina.testing.generator.lower")
    assert sum(len(case.effects) for case in generate("models", 300)) > 300
