"""A parser written from the format alone passes `common`, and no bug planted in it does."""

import shlex
import sys

import pytest

from tests.conftest import WORLD
from yumina.fuzzing.campaign import Campaign
from yumina.fuzzing.child import Child
from yumina.fuzzing.commands import fuzz_command

CORRECT = r"""
import json, re, sys

START = re.compile(
    r"<thinking>|<UpdateVariable>\s*<JSONPatch>\s*|\[(?P<path>[\w.-]+): "
    r"(?P<op>toggle|(?:set|add|subtract|multiply|append|merge|push|delete) |[-+*])?"
)
AUDIO = re.compile(r"(\w+) (\w+)(?: ([\d.]+))?(?: chain:(\w+))?\]")
SIGNS = {"+": "add", "-": "subtract", "*": "multiply", None: "set"}
OPS = {"replace": "set", "delta": "add", "insert": "insert", "remove": "delete"}
decode = json.JSONDecoder().raw_decode

def from_patch(each):
    keys = [key.replace("~1", "/").replace("~0", "~") for key in each["path"].split("/")[1:]]
    effect = {"op": OPS[each["op"]], "path": keys}
    if "value" in each:
        effect["value"] = each["value"]
    if effect["op"] == "add" and each["value"] < 0:
        effect.update(op="subtract", value=-each["value"])
    return effect

def read(reply, found):
    at = found.end()
    if found[0] == "<thinking>":
        end = reply.find("</thinking>", at)
        return [], len(reply) if end < 0 else end + len("</thinking>")
    if found["path"] is None:
        patch, at = decode(reply, at)
        return list(map(from_patch, patch)), reply.index("</UpdateVariable>", at) + 17
    if found["path"] == "audio":
        audio = AUDIO.match(reply, at)
        track, action, number, chain = audio.groups()
        effect = {"op": "audio", "action": action, "track": track}
        if number:
            effect["volume" if action == "volume" else "seconds"] = float(number)
        if chain:
            effect["chain"] = [chain]
        return [effect], audio.end()
    op = SIGNS.get(found["op"]) or found["op"].strip()
    effect = {"op": op, "path": found["path"].split(".")}
    if op != "toggle":
        effect["value"], at = decode(reply, at)
    return [effect], at + 1

def parse(reply):
    text, effects, at = [], [], 0
    while found := START.search(reply, at):
        try:
            made, end = read(reply, found)
        except (ValueError, AttributeError):
            if not reply[found.end() : found.end() + 1].isalpha():
                break
            text.append(reply[at : found.end()])
            at = found.end()
            continue
        text.append(reply[at : found.start()])
        effects += made
        at = end
    text = re.sub("\n{3,}", "\n\n", "".join(text) + reply[at:]).strip()
    return {"text": text, "effects": effects}

for line in sys.stdin:
    print(json.dumps(parse(json.loads(line)["reply"])), flush=True)
"""

BUGS = {
    "ASCII names only": (r"[\w.-]+", "[A-Za-z0-9_.-]+", "lost-effect"),
    "no hyphen in a name": (r"[\w.-]+", r"[\w.]+", "lost-effect"),
    "no `*` for multiply": ("|[-+*]", "|[-+]", "lost-effect"),
    "a path is split once": ('split(".")', 'split(".", 1)', "wrong-effect"),
    "fractions are cut": (
        "Decoder()",
        "Decoder(parse_float=lambda n: int(float(n)))",
        "wrong-effect",
    ),
    "a falsy value is dropped": ('if "value" in each', 'if each.get("value")', "wrong-effect"),
    "a negative delta adds": ("value=-each", "value=each", "wrong-effect"),
    "a chain is ignored": ("if chain:", "if False:", "wrong-effect"),
    "a `]` ends a string": (
        "[effect], at + 1",
        '[effect], reply.index("]", found.end()) + 1',
        "leaked-text",
    ),
    "reasoning is greedy": ('reply.find("</thinking>"', 'reply.rfind("</thinking>"', "lost-text"),
    "unclosed reasoning is shown": ("len(reply) if end < 0", "at if end < 0", "extra-effect"),
    "`~1` is not decoded": ('.replace("~1", "/")', "", "wrong-effect"),
    "an aside is eaten": ("text.append(reply[at : found.end()])", "pass", "lost-text"),
    "effects are reversed": ("effects += made", "effects[:0] = made", "effect-order"),
    "a repeated effect is dropped": (
        "+= made",
        "+= [e for e in made if e not in effects]",
        "lost-effect",
    ),
    "blank lines pile up": ("{3,}", "{9,}", "spacing"),
}


def fuzz(source, folder):
    path = folder / "parser.py"
    path.write_text(source, encoding="utf-8")
    child = Child(shlex.join([sys.executable, "-S", str(path)]), timeout=60)
    return fuzz_command(child, Campaign(WORLD, "common", count=500, seed=0))


def test_the_correct_parser_passes(tmp_path):
    report = fuzz(CORRECT, tmp_path)
    assert (report.cases, report.failures) == (500, [])


@pytest.mark.parametrize(("old", "new", "kind"), BUGS.values(), ids=BUGS)
def test_a_planted_bug_is_found_and_shrunk_to_a_line(old, new, kind, tmp_path):
    assert CORRECT.count(old) == 1
    found = [
        each for each in fuzz(CORRECT.replace(old, new), tmp_path).failures if each.kind == kind
    ]
    assert found
    smallest = min((each.input for each in found), key=len)
    assert len(smallest) < 130
    assert "\n" not in smallest or kind == "spacing"
