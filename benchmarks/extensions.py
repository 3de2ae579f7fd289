"""What an extension costs: beside a built-in of the same shape, and when it is not used."""

import json
import sys
from pathlib import Path

import jinja2

import yumina
from benchmarks import workloads
from benchmarks.race import load_world, race

sys.path.append(str(Path(__file__).parent.parent / "examples" / "tavern"))
from yumina_tavern import language

_AT_MOST_HALF_MORE, _AT_MOST_A_TWENTIETH_MORE = 1 / 1.5, 1 / 1.05
_BLOCK = "<UpdateVariable>{}</UpdateVariable>"
_REPLIES = {
    "operand / a built-in list": ("[gold: clamp {0}..999]", "[inventory: set [{0}, 999]]"),
    "tag / audio": ("[scene: t{0} fade 2s]", "[audio: t{0} crossfade 2s]"),
    "statement / `_.set`": (
        _BLOCK.format("_.assign('inventory', {0});"),
        _BLOCK.format("_.set('gold', {0});"),
    ),
}
_UNLESS = yumina.Block("unless", "start: EXPRESSION", lambda test: [] if test else [{}])
_TEMPLATES = {
    "operator / a call": ("{{expr location | upper}} ", "{{expr upper(location)}} "),
    "block / `if`": (
        "{{unless len(location) > 4}}{{location}}{{/unless}} ",
        "{{if len(location) <= 4}}{{location}}{{/if}} ",
    ),
}


def _library(condition, added=None):
    entries = [
        {"title": "t", "conditionType": "plainText", "condition": condition(n), "template": "x"}
        for n in range(20)
    ]
    text = json.dumps({"version": 1, "promptInjectionEntries": entries})
    return yumina.InjectionLibrary.from_json(text, added)


def extension(rng):
    plain, extended = load_world(), load_world(language=language)
    for name, forms in _REPLIES.items():

        def pairs(forms=forms):
            story, numbers = workloads.story(rng, "zh", 800), rng.sample(range(1, 999), 5)
            return [story + " ".join(map(form.format, numbers)) for form in forms]

        yield race(
            f"an added {name}",
            _AT_MOST_HALF_MORE,
            lambda pair: yumina.parse_reply(pair[0], extended),
            lambda pair: yumina.parse_reply(pair[1], extended),
            lambda pairs=pairs: [pairs() for _ in range(200)],
        )

    def contexts():
        for _ in range(200):
            values = {
                "location": rng.choice(workloads.WORDS),
                "inventory": rng.choices(workloads.WORDS, k=5),
            }
            yield yumina.Context(state=yumina.State.from_values(values))

    for name, sources in _TEMPLATES.items():
        both = language | yumina.Language(blocks=[_UNLESS])
        ours, peer = (yumina.compile_template(each * 5, language=both) for each in sources)
        yield race(
            f"an added {name}",
            _AT_MOST_HALF_MORE,
            ours.render,
            peer.render,
            lambda: list(contexts()),
        )

    each = yumina.compile_template("{{each inventory as x}}{{x}}, {{/each}}" * 5, language=language)
    loop = jinja2.Template("{% for x in inventory %}{{x}}, {% endfor %}" * 5)
    yield race(
        "five added blocks of five items / Jinja2's `for`",
        None,
        each.render,
        lambda context: loop.render(context.state.variables),
        lambda: list(contexts()),
    )

    def chats():
        texts = (workloads.story(rng, "en", 600) for _ in range(100))
        return [yumina.Context(messages=[yumina.Message("user", text)]) for text in texts]

    words = workloads.WORDS
    near = _library(lambda n: f"near({words[n]}, {words[n + 9]}, 20)", language)
    both = _library(lambda n: f"word({words[n]}) & word({words[n + 9]})")
    yield race(
        "an added match function / `word`", _AT_MOST_HALF_MORE, near.evaluate, both.evaluate, chats
    )
    yield from _unused(rng, plain, extended, chats)


def _unused(rng, plain, extended, chats):
    for name, make in (
        ("reply", lambda: workloads.reply(rng, "zh")),
        ("patch", lambda: workloads.patch_reply(rng)),
    ):
        yield race(
            f"all of them unused, a {name} / none",
            _AT_MOST_A_TWENTIETH_MORE,
            lambda text: yumina.parse_reply(text, extended),
            lambda text: yumina.parse_reply(text, plain),
            lambda make=make: [make() for _ in range(300)],
            rounds=21,
        )
    source, _ = workloads.template(rng, 10)
    ours, peer = (yumina.compile_template(source, language=each) for each in (language, None))
    state = yumina.State.from_values({f"v{n}": n for n in range(40)})
    yield race(
        "all of them unused, a render / none",
        _AT_MOST_A_TWENTIETH_MORE,
        ours.render,
        peer.render,
        lambda: [yumina.Context(state=state)] * 2000,
    )
    ours, peer = (_library(workloads.WORDS.__getitem__, each) for each in (language, None))
    yield race(
        "all of them unused, a turn's injections / none",
        _AT_MOST_A_TWENTIETH_MORE,
        ours.evaluate,
        peer.evaluate,
        chats,
    )
