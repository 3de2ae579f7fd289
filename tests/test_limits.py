"""Each limit refuses, and hostile input gets through, in a process with capped memory and CPU."""

import resource
import subprocess
import sys

import pytest

from tests.conftest import ROOT

PRELUDE = """
import json, yumina
from tests.conftest import WORLD, library_of, said
BIG = "x" * 8_000_001

def codes(run):
    try:
        return {found.code for found in run()}
    except yumina.YuminaError as error:
        return {found.code for found in error.diagnostics}

def render(source, **values):
    template, found = yumina.compile_template(source), []
    template.render(yumina.Context(state=yumina.State.from_values(values)), found.append)
    return [*template.diagnostics, *found]

def regexes(patterns, text="a", template="x"):
    entries = ({"conditionType": "regex", "condition": p, "template": template} for p in patterns)
    found = []
    library_of(*entries).evaluate(said(text), found.append)
    return found
"""
EXCEEDED = [
    "yumina.parse_reply(BIG)",
    "yumina.ReplyStream().feed(BIG)",
    "yumina.Chat(WORLD).say(BIG)",
    "yumina.compile_template(BIG)",
    "yumina.check_file(BIG, 'reply') + yumina.check_template(BIG) + yumina.check_condition(BIG)",
    "yumina.World.load('/dev/zero')",
    "yumina.World.from_json(' ' * (2**26 + 1))",
    "yumina.World.from_json('[' * 10**6)",
    "yumina.World.from_json('[' * 65 + ']' * 65)",
    "yumina.parse_reply('[stats: ' + '[' * 10**6, WORLD).diagnostics",
    "yumina.parse_reply('<JSONPatch>' + '{\"a\":' * 10**5).diagnostics",
    "yumina.State.from_values({'a': json.loads('[' * 65 + ']' * 65)})",
    "render('{{a}}' * 5000, a='x' * 10**6)",
    "render('{{a}}' * 5000, a=['x' * 10**6])",
    "render('{{expr len(a' + ' + a' * 5000 + ')}}', a='x' * 10**6)",
    "render('{{expr len([a' + ', a' * 5000 + '])}}', a=['x' * 10**6])",
    "render('{{expr join(a, b)}}', a=[1] * 10**5, b='x' * 10**6)",
    "render('{{if a}}' * 10**4 + '{{/if}}' * 10**4, a=1)",
    "render('{{random::' * 10**4 + '}}' * 10**4)",
    "render('{{expr ' * 200 + 'a' + '}}' * 200)",
    "render('{{expr ' + '-' * 10**4 + '1}}{{expr ' + 'a ? 1 : ' * 10**4 + '1}}')",
    "render('{{roll::1001d6}}{{roll::1d1000001}}{{roll::' + '9' * 5000 + 'd6}}')",
    "render('{{roll::{{a}}d6}}', a=10**9)",
    "yumina.check_condition('(' * 65 + 'a' + ')' * 65) + yumina.check_condition('!' * 10**4 + 'a')",
    "regexes(['a' * 4097])",
    "regexes(['a{100000000}'])",
    "regexes(['(){100000000}'])",
    "regexes(['(?x) a'])",
    "regexes(['(' * 65 + ')' * 65])",
    "regexes(['(?:' * 22 + 'a' + ')+c' * 22])",
    "regexes(['(?:a{999})(?#x){999}'])",
    "regexes(['(?V1)((a{999})[[a])(]){999}'])",
    "regexes([f'a{{9000}}{n}' for n in range(200)])",
    "regexes(['a+'] * 20, 'a' * 10**6, '{{Match0}}')",
]
TIMED_OUT = [
    "regexes(['^(a|aa)+$'] * 30, 'a' * 80 + '!')",
    "regexes(['(?R)', '((?1))', '(?:(a)|b)*?(?:a*)*$x'], 'a' * 10**5)",
]


def capped(script):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + script],
        cwd=ROOT,
        preexec_fn=cap,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout.splitlines()


@pytest.mark.parametrize(
    ("code", "attempts"), [("limit-exceeded", EXCEEDED), ("regex-timeout", TIMED_OUT)]
)
def test_limits_refuse(code, attempts):
    results = capped("".join(f"print(*codes(lambda: {attempt}))\n" for attempt in attempts))
    assert dict(zip(attempts, results, strict=True)) == dict.fromkeys(attempts, code)


def test_what_is_just_within_the_limits_works():
    script = """
print(len(yumina.parse_reply(BIG[1:]).text), len(yumina.compile_template(BIG[1:]).render()))
print(codes(lambda: render('{{roll::1000d1000000}}{{a}}{{a}}', a='x' * 3_999_000)))
print(codes(lambda: regexes(['a{10000}', '(' * 64 + 'a' + ')' * 64, '[[:alpha:]]+(a|b){2,9}'])))
deepest = yumina.parse_reply('[inventory: ' + '[' * 64 + ']' * 64 + ']', WORLD)
print({*deepest.diagnostics, *WORLD.initial_state().apply(deepest.effects).diagnostics})
library = library_of({'conditionType': 'plainText', 'condition': '哈 | 哈哈'})
print(len(library.evaluate(said('哈' * 2_000_000))))
"""
    assert capped(script) == ["8000000 8000000", "set()", "set()", "set()", "1"]


@pytest.mark.parametrize("parser", ["reply", "stream", "template", "condition", "file", "message"])
def test_hostile_input_gets_through(parser):
    script = f"""
from benchmarks.hostile import of_size, readers
[(_, shapes, run)] = [reader for reader in readers() if reader[0] == {parser!r}]
for shape in shapes.values():
    run(of_size(shape, 20_000))
print("done")
"""
    assert capped(script) == ["done"]
