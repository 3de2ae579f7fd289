"""Every example in the manual runs, and gives what the manual says."""

import ast
import doctest
import json
import random
import re
import shutil
import subprocess
import tomllib

import pytest

import yumina
from tests.conftest import (
    ENVIRONMENT,
    LIGHTHOUSE,
    ROOT,
    codes,
    library_of,
    library_text,
    relay,
    said,
)
from yumina.syntax import codes as registry
from yumina.template.standard import STANDARD_TABLE

REGISTERED = {name: code for name, code in vars(registry).items() if name.isupper()}
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
DATA = json.loads((LIGHTHOUSE / "world.json").read_text(encoding="utf-8"))
WORLD = yumina.World.from_json(json.dumps(DATA))


def text_of(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(text):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", text)


def rows(name, *header):
    """The cells of each row of the page's tables that start with these columns."""
    found = []
    for table in re.findall(r"(?m)(?:^\|.*\n)+", text_of(name)):
        cells = [
            [c.strip() for c in re.split(r"(?<!\\)\|", line)[1:-1]] for line in table.splitlines()
        ]
        if tuple(cells[0][: len(header)]) == header:
            found += (
                [c.strip("`").replace("\\|", "|").replace("⏎", "\n") for c in row]
                for row in cells[2:]
            )
    assert found
    return found


def shell(command, **environment):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
    return subprocess.run(
        command, shell=True, env=ENVIRONMENT | environment, **options
    ).stdout.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks(page, clone):
    names = {"__name__": "example"}
    if "$ yumina fuzz --command" in page.read_text(encoding="utf-8") and not shutil.which("node"):
        pytest.skip("this page needs Node.js")
    for language, code in blocks(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(code, names)
            for name in [name for name in names if name.startswith("test_")]:
                names.pop(name)()
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert doctest.DocTestRunner().run(example, clear_globs=False).failed == 0
            names = example.globs
        elif language == "json":
            assert yumina.check_file(code, "world") == []
            (clone / "world.json").write_text(code, encoding="utf-8")
        elif language == "toml":
            assert tomllib.loads(code)
        elif language == "console":
            for command, wanted in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", code):
                got = shell(command)
                assert doctest.OutputChecker().check_output(
                    wanted.strip(), got.strip(), doctest.ELLIPSIS
                ), got


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(
        r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = (
            re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor else [""]
        )
        assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


@pytest.mark.parametrize(("reply", "effects"), rows("replies.md", "Reply", "Effects"))
def test_effects_of_replies(reply, effects):
    parsed = yumina.parse_reply(reply, WORLD)
    assert list(parsed.effects) == eval(
        f"[{effects}]", {n: getattr(yumina, n) for n in yumina.__all__}
    )
    assert parsed.text == "" or "\n" in parsed.text  # only the lists have a story


@pytest.mark.parametrize(("reply", "text", "code"), rows("replies.md", "Reply", "Text"))
def test_texts_of_replies(reply, text, code):
    parsed = yumina.parse_reply(reply, WORLD)
    assert (parsed.text, codes(parsed.diagnostics), parsed.effects) == (text, [code], ())


@pytest.mark.parametrize(
    ("template", "text", "note"), rows("templates.md", "Template", "Renders as")
)
def test_templates(template, text, note):
    names, found = {"yumina": yumina, "random": random}, []
    exec(
        next(code for language, code in blocks(text_of("templates.md")) if language == "python"),
        names,
    )
    assert yumina.compile_template(template).render(names["context"], found.append) == text
    assert all(fault.code in note for fault in found)


@pytest.mark.parametrize(("formula", "value", "note"), rows("rules.md", "Formula"))
def test_formulas(formula, value, note):
    result = yumina.Variable("result", type="number", default=-99, formula=formula)
    world = yumina.World(variables=[*WORLD.variables.values(), result])
    assert world.initial_state().variables["result"] == json.loads(value)


def test_every_macro_and_function_has_an_example():
    examples = " ".join(row[0] for row in rows("templates.md", "Template"))
    assert [name for name in STANDARD_TABLE.macros if "{{" + name not in examples] == []
    assert [name for name in STANDARD_TABLE.functions if f"{name}(" not in examples] == []


@pytest.mark.parametrize(("condition", "message", "holds"), rows("injections.md", "Condition"))
def test_conditions(condition, message, holds):
    library = library_of({"conditionType": "plainText", "condition": condition})
    fired = library.evaluate(said(message))
    assert bool(fired) == (holds == "yes")


@pytest.mark.parametrize(("source", "at", "fix", "kind"), rows("diagnostics.md", "Mistake"))
def test_mistakes(source, at, fix, kind):
    [found] = yumina.check_template(source, world=WORLD)
    assert (source[found.span.start : found.span.end], found.fix or "") == (at, fix)


def codes_from(place, example):
    secret = {"id": "secret", "type": "number", "internal": True}
    world = yumina.World.from_json(json.dumps({**DATA, "variables": [*DATA["variables"], secret]}))
    context, found = world.context(messages=[yumina.Message("user", "a" * 80 + "!")]), []
    try:
        if place == "reply":
            found += yumina.check_file(example, "reply", world)
        elif place in ("template", "injection"):
            found += yumina.check_template(
                example, "entry" if place == "template" else place, world
            )
            yumina.compile_template(example).render(context, found.append)
        elif place == "entry":
            library = yumina.InjectionLibrary.from_json(
                library_text({"_": 0}).replace('"_": 0', example)
            )
            found += library.diagnostics
            library.evaluate(context, found.append)
        elif place == "variable":
            found += yumina.World.from_json(f'{{"variables": [{example}]}}').diagnostics
        elif place == "world":
            found += yumina.check_file(f"{{{example}}}", "world")
        elif place == "card":
            found += yumina.World.from_json(
                f'{{"name": "A", "first_mes": "", {example}}}'
            ).diagnostics
        elif place == "rounds":
            found += yumina.Chat(relay(int(example))).emit("0").diagnostics
        elif place == "macro":
            language = yumina.Language(macros={"sky": eval(example)})
            yumina.compile_template("{{sky}}", language=language).render(context, found.append)
        elif place == "chat":
            chat = yumina.Chat(world)
            eval(example)
            found += chat.turns[-1].diagnostics
        elif place == "call":
            eval(example)
        else:
            return re.findall(
                r"(?m)^\w+\[([\w-]+)\]", shell(example, PYTHONPATH="." * ("pygls" in place))
            )
    except yumina.YuminaError as error:
        found += error.diagnostics
    return codes(found)


@pytest.mark.parametrize(
    ("code", "meaning", "place", "wrong", "right"), rows("diagnostics.md", "Code")
)
def test_codes(code, meaning, place, wrong, right, clone):
    (clone / "pygls.py").write_text("raise ModuleNotFoundError(name='pygls')")
    assert code in codes_from(place, wrong)
    assert codes_from(place, right) == []


def test_the_manual_has_exactly_the_codes_of_the_registry():
    assert sorted(row[0] for row in rows("diagnostics.md", "Code")) == sorted(REGISTERED.values())


def test_every_code_comes_from_the_registry_and_is_used():
    """The place of a code among the arguments is that of each function's `code` parameter."""
    places = {"Diagnostic": 0, "Refusal": 1, "Unfit": 2, "fault": 2}
    literals, used = [], set()
    for path in (ROOT / "yumina").rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        used.update(re.findall(r"\bcodes\.([A-Z_]+)\b", source))
        for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
            place = places.get(ast.unparse(call.func).rpartition(".")[2])
            given = [keyword.value for keyword in call.keywords if keyword.arg == "code"]
            given += [] if place is None else call.args[place : place + 1]
            literals += [
                ast.unparse(code)
                for code in given
                if isinstance(code, ast.Constant | ast.JoinedStr)
            ]
    # The playground shows some messages of its own, which have no code.
    assert (set(literals) - {"''"}, used) == (set(), REGISTERED.keys())
