"""Inputs that make a careless parser quadratic. Each is `head + unit * n + tail`."""

import contextlib
import json

import yumina
from benchmarks.race import chunks, load_world, streamed

REPLIES = {
    "openers": ("", "[", ""),
    "heads": ("", "[gold: ", ""),
    "undeclared heads": ("", "[a: push {", ""),
    "spaces in a bracket": ("[a:", " ", ""),
    "spaces after a head": ("[gold:", " ", "x"),
    "spaces around a piece": ("a", " ", "[gold: +1] b"),
    "one long name": ("[", "a", ""),
    "one long path": ("[game", ".a", ": 1]"),
    "open quotes": ("", '[location: "a ', ""),
    "open curly quotes": ("", "[location: “a ", ""),
    "apostrophes": ("", "[location: 'a] ", ""),
    "one long string": ('[location: "', "a]", '"]'),
    "commas in text": ("[location: a", ", b: c", "]"),
    "clauses": ("[gold: +1", ", +1", "]"),
    "open comments": ("", "[game: {/* ", ""),
    "line comments": ("", "[game: {// ", ""),
    "deep JSON": ("[game: ", "[", ""),
    "long loose JSON": ("[game: [", "[1],", "]]"),
    "angles": ("", "<", ""),
    "open tags": ("", '<think a="', ""),
    "reasoning openers": ("", "<think>", ""),
    "special tokens": ("", "<|a|>think", ""),
    "open tokens": ("", "<|a", ""),
    "choices": ("What now?", "\n1. Go [gold: +1]", ""),
    "one long choice": ("What now?\n1. Go", " [gold: +1]", ""),
    "one long item": ("Toll:\n1. Go", " [gold: +1] <b>", ""),
    "unknown elements": ("<UpdateVariable>", "<a>", ""),
    "closed elements": ("<UpdateVariable>", "<a>x</a>", "</UpdateVariable>"),
    "unknown blocks": ("", '<a>{"', ""),
    "held patches": ("<JSONPatch>{", '"a": 1,', ""),
    "lone returns": ("", "a\r", ""),
    "stray closers": ("", "</think>", ""),
    "wrappers": ("", "<UpdateVariable>x", ""),
    "patch openers": ("", "<JSONPatch>x", ""),
    "analyses": ("<UpdateVariable>", "<Analysis><JSONPatch>", ""),
    "broken operations": ("<JSONPatch>[", '{"op":"x', "</JSONPatch>"),
    "broken operations, no closer": ("<JSONPatch>[", "{x}\n\n", ""),
    "nested patches": ("<JSONPatch>", '[{"op":"remove","path":"/a"},', ""),
    "junk in a patch": ("<JSONPatch>[", "x{}", "</JSONPatch>"),
    "junk in a wrapper": ("<UpdateVariable>", "x```", "</UpdateVariable>"),
    "bare patches": ("", '\n[{"op":[', ""),
    "fences": ("", "```json\n", "[gold: +1]"),
    "emptied fences": ("", "```\n[gold: +1]\n```\n", ""),
    "stars": ("", "*", "[gold: +1]"),
    "backticks": ("[gold: +1]", "`", ""),
    "line breaks": ("a", "\n", "b"),
    "drifted heads": ("", "[gold | {//", ""),
    "appends": ("", '[location: append "aaaaaaaa"]', ""),
    "drifted clauses": ("[gold: +1", "; gold += 1", "]"),
    "placeholders": ("[", "var: ", "gold: 1]"),
    "names in text": ("[location: a, gold: 1, location: a", ", b: c", "]"),
    "bars": ("", "[gold | a", ""),
    "no colons": ("", "[gold add [", ""),
    "skipped comments": ("", "//[a: {//\n", ""),
    "undeclared comments": ("", "//[a: push {//\n", ""),
    "junk and analyses": ("<UpdateVariable>", "x<Analysis></Analysis>", "</UpdateVariable>"),
    "skipped strings": ("", '[a: "', ""),
    "dressed directives": ("", "[**gold**: *+1*]", ""),
    "dressed heads": ("", "[*gold: ", ""),
    "one dressed text": ("[location: ", "*a* ", "]"),
    "quotes in dressing": ("[location: a* ", "“ '", "]"),
    "escaped openers": ("", "\\[gold: ", ""),
    "wide openers": ("", "［gold：", ""),
    "near misses": ("", "【gold+1】", ""),
    "names in a bracket": ("【", "gold.", "】"),
    "quoted directives": ("", '"[gold: +1]" ', ""),
    "quoted tags in blocks": ("", '<UpdateVariable>"<think>" "<think>"', ""),
    "links": ("", "[gold: +1](a", ""),
    "delimiters": ("", "[THINK]a[/THINK]<|end|>", ""),
    "half delimiters": ("[THINK]", "[/THIN◁<|", ""),
    "calls": ("<UpdateVariable>", "_.add('gold', 1); // a\n", ""),
    "broken calls": ("<UpdateVariable>", "_.set('gold', {//", "</UpdateVariable>"),
    "calls and junk": ("<UpdateVariable>", "x _.add('gold', 1)", "</UpdateVariable>"),
    "repeated keys": ("<JSONPatch>[{", '"op": 1,', "}]"),
    "store prefixes": ('<JSONPatch>[{"op": "remove", "path": "', "/stat_data", '"}]'),
    "open analyses": ("", "<UpdateVariable><Analysis>a", ""),
    "plain operations": ("<JSONPatch>[", '{"op":"delta","path":"/gold","value":1},', "x"),
    "numbered items": ("", "\n1. [gold: +1]", ""),
    "labels": ("[gold: +1]", "\nDirectives:", ""),
    "emptied stars": ("", "*[gold: +1]* ", ""),
    "emptied pairs": ("", "(<!--_[gold: +1]_-->), ", ""),
    "open pairs": ("a", "(<!-- ", "[gold: +1]"),
    "closers": ("a [gold: +1]", ') "1)', ""),
    "bare writes": ("[mana: +1]", "\ngold=1 -1", ""),
    "new keys": ("", "[game.factions.fxxxxxxx: +1, game.factions.fxxxxxxx: delete]", ""),
    "nested merges": ("", '[game: merge {"factions": {"f1": {"affinity": 1}}}]', ""),
    "unknown names": ("", "[ghost: +1]", ""),
}
TEMPLATES = {
    "openers": ("", "{", ""),
    "open macros": ("", "{{random::", ""),
    "open comments": ("", "{{// ", ""),
    "open angles": ("", "<<if ", ""),
    "open quotes": ("", '{{if "a ', ""),
    "escaped quotes": ("{{if ", '\\"', "}}"),
    "half closers": ("", "<<if a> ", ""),
    "unclosed blocks": ("", "{{if a}}", ""),
    "special tokens": ("", "<|a|>think", ""),
    "open tokens": ("", "<|a", ""),
    "choices": ("What now?", "\n1. Go [gold: +1]", ""),
    "one long choice": ("What now?\n1. Go", " [gold: +1]", ""),
    "one long item": ("Toll:\n1. Go", " [gold: +1] <b>", ""),
    "unknown elements": ("<UpdateVariable>", "<a>", ""),
    "closed elements": ("<UpdateVariable>", "<a>x</a>", "</UpdateVariable>"),
    "unknown blocks": ("", '<a>{"', ""),
    "held patches": ("<JSONPatch>{", '"a": 1,', ""),
    "lone returns": ("", "a\r", ""),
    "stray closers": ("", "{{when a}}{{/if}}", ""),
    "branches": ("{{if a}}", "{{elif a > 1}}x", "{{/if}}"),
    "spaces in a tag": ("{{", " ", "a b}}"),
    "spaces between tags": ("", " ", "x{{// c}}"),
    "comment lines": ("", "{{// c}}\n", ""),
    "parentheses": ("{{expr ", "(", "}}"),
    "a chain of or": ("{{if ", "a or ", "a}}{{/if}}"),
    "a chain of strings": ("{{expr a", ' + "aaaa"', "}}"),
    "arguments": ("{{random", "::a", "}}"),
    "trims": ("", " {{trim}}", ""),
    "one long name": ("{{", "a-", "}}"),
}
CONDITIONS = {
    "parentheses": ("", "(", ""),
    "negations": ("", "!", "a"),
    "a chain of terms": ("a", " | a", ""),
    "open quotes": ("", "“", ""),
    "escaped quotes": ("(a", '\\"', ""),
    "spaces": ("a", " ", "b"),
    "commas": ("a", "，a", ""),
}
FILES = {
    "open arrays": ("", "[", ""),
    "an open string": ('{"a": "', "\\\\", ""),
    "faulty entries": ('{"version": 1, "promptInjectionEntries": [', "{},", "{}]}"),
    "escapes before a fault": (
        '{"version": 1, "promptInjectionEntries": [{"title": "t", "template": "',
        "\\n{{+}}",
        '"}]}',
    ),
}
MESSAGES = {
    "one character": ("", "哈", ""),
    "combining marks": ("a", "\u0301\u0323", ""),
    "one word": ("", "a", ""),
}


def readers():
    """For each parser: its name, its inputs, and a function that takes one."""
    world = load_world()
    context = world.context()
    entry = {
        "title": "t",
        "template": "x",
        "conditionType": "plainText",
        "condition": "哈 | 哈哈 | word(aa)",
    }
    library = json.dumps({"version": 1, "promptInjectionEntries": [entry]})

    def load(text):
        with contextlib.suppress(yumina.YuminaError):
            yumina.InjectionLibrary.from_json(text)

    def evaluate(text):
        yumina.InjectionLibrary.from_json(library).evaluate(
            yumina.Context(messages=[yumina.Message("user", text)])
        )

    return [
        (
            "reply",
            REPLIES,
            lambda text: context.state.apply(yumina.parse_reply(text, world).effects),
        ),
        ("stream", REPLIES, lambda text: streamed(chunks(text), world)),
        (
            "template",
            TEMPLATES,
            lambda text: yumina.compile_template(text).render(context, lambda _: None),
        ),
        ("condition", CONDITIONS, yumina.check_condition),
        ("file", FILES, load),
        ("message", MESSAGES, evaluate),
    ]


def of_size(shape, size):
    head, unit, tail = shape
    return head + unit * (size // len(unit)) + tail
