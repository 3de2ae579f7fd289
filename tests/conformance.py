"""Holding the library to one conformance case. cases/README.md describes their format."""

import json
import random
from datetime import datetime, timedelta, timezone

import yumina
from yumina import testing
from yumina.fuzzing.cases import default_world

NOW = datetime(2026, 3, 23, 14, 30, tzinfo=timezone(timedelta(hours=8)))


def expect(what, got, wanted):
    """Compare as JSON, so that True is not 1 and 85.0 is not 85."""
    got, wanted = (json.dumps(v, ensure_ascii=False, sort_keys=True) for v in (got, wanted))
    if got != wanted:
        raise AssertionError(f"{what}: got {got[:300]}, wanted {wanted[:300]}")


def expect_diagnostics(case, diagnostics, source):
    faults = [d for d in diagnostics if d.severity != "note"]
    if case.get("codes") == "some":
        expect("an error or a warning", bool(faults), True)
    elif case.get("codes") != "any":
        expect("codes", sorted({d.code for d in faults}), sorted(case.get("codes", [])))
    if "pointers" in case:
        expect("pointers", sorted(d.pointer for d in faults), sorted(case["pointers"]))
    if "at" in case:
        expect("underlined", [source[d.span.start : d.span.end] for d in faults], case["at"])


def world_for(case):
    world = case.get("world", True)
    if isinstance(world, dict):
        return yumina.World.from_json(json.dumps(world))
    return default_world() if world else None


def context_of(case):
    state = world_for(case).initial_state()
    values = {**state.to_dict()["variables"], **case.get("variables", {})}
    sent = NOW - timedelta(minutes=5)
    return yumina.Context(
        state=yumina.State.from_values(values, turn_count=case.get("turn", 25)),
        char="小月",
        user="阿凯",
        model="test-model",
        locale=case.get("locale", "zh"),
        now=NOW,
        rng=random.Random(1),
        messages=[yumina.Message(role, text, at=sent) for role, text in case.get("chat", [])],
    )


def check_reply(case):
    source, world = case["reply"], world_for(case)
    options = {"world": world, "in_reasoning": case.get("in_reasoning", False)}
    reply = yumina.parse_reply(source, **options)
    expect("segments", "".join(source[s.span.start : s.span.end] for s in reply.segments), source)
    diagnostics = list(reply.diagnostics)
    for field in ("text", "reasoning"):
        if field in case:
            expect(field, getattr(reply, field), case[field])
    if "effects" in case:
        effects = [{k: v for k, v in e.to_dict().items() if k != "span"} for e in reply.effects]
        expect("effects", effects, case["effects"])
    if world is not None:
        before = world.initial_state()
        defaults = before.to_dict()["variables"]
        outcome = before.apply(reply.effects)
        diagnostics += outcome.diagnostics
        after = outcome.state.to_dict()
        expect("state", after["variables"], {**defaults, **case.get("state", {})})
        expect("the old state", before.to_dict()["variables"], defaults)
        if "playing" in case:
            expect("playing", after["audio"]["playing"], case["playing"])
    expect_diagnostics(case, diagnostics, source)
    testing.check_reply(source, **options)
    for size in (1, 3):
        chunks = [source[start : start + size] for start in range(0, len(source), size)]
        testing.check_reply(source, chunks=chunks, **options)
        stream, early = yumina.ReplyStream(**options), case.get("early", "")
        sent = "".join(e.text for chunk in chunks for e in stream.feed(chunk) if e.kind == "text")
        expect("text sent before close", sent[: len(early)], early)


def check_template(case):
    source = case["template"]
    try:
        template = yumina.compile_template(source, dialect=case.get("dialect", "entry"))
    except yumina.YuminaError as error:
        expect("refused", True, case.get("refused", False))
        expect_diagnostics(case, error.diagnostics, source)
        return
    expect("refused", False, case.get("refused", False))
    for _ in ("walked", "generated"):
        found = list(template.diagnostics)
        text = template.render(context_of(case), report=found.append)
        expect("text", text, text if text in case.get("one_of", []) else case.get("text"))
        expect_diagnostics(case, found, source)


def check_library(case):
    document = case.get("library") or {"version": 1, "promptInjectionEntries": case.get("entries")}
    source = case.get("source") or json.dumps(
        document, ensure_ascii=case.get("ascii", False), indent=2
    )
    try:
        library = yumina.InjectionLibrary.from_json(source)
    except yumina.YuminaError as error:
        expect("refused", True, case.get("refused", False))
        expect_diagnostics(case, error.diagnostics, source)
        return
    expect("refused", False, case.get("refused", False))
    expect(
        "export then import is equal",
        yumina.InjectionLibrary.from_json(library.to_json()) == library,
        True,
    )
    found = list(library.diagnostics)
    injected = library.evaluate(context_of(case), report=found.append)
    expect("injected", [i.text for i in injected], case.get("injected", []))
    expect_diagnostics(case, found, source)


def check_game(case):
    """Straight through; with a save and a load after each step; and resumed after each."""
    for way in ("", ", reloading", ", resuming"):
        world, quiet, log = world_for(case), {"report": lambda diagnostic: None}, []
        persona = yumina.Persona(**case["persona"]) if "persona" in case else None
        chat = yumina.Chat(
            world, seed=1, greeting=case.get("greeting", 0), persona=persona, **quiet
        )
        for number, step in enumerate(case["steps"], 1):
            turn = take_step(chat, step)
            if "world" in step:
                world = world_for(step)
            if way == ", resuming":
                log += json.loads(json.dumps(chat.new_records()))
                chat = yumina.Chat.from_records(log, world, **quiet)
            elif way or "world" in step:
                chat = yumina.Chat.from_dict(json.loads(json.dumps(chat.to_dict())), world, **quiet)
            check_step(f"step {number}{way}", step.get("expect", {}), chat, turn)


def take_step(chat, step):
    options = {name: step[name] for name in ("speaker", "alternative") if name in step}
    if step.get("in_reasoning"):
        return chat.receive(yumina.parse_reply(step["reply"], chat.world, in_reasoning=True))
    if "edit" in step:
        old, new = step["edit"]
        [turn] = [turn for turn in chat.turns if old in turn.source]
        return chat.edit(turn, turn.source.replace(old, new))
    if "set" in step:
        return chat.apply([yumina.Set(name, value) for name, value in step["set"].items()])
    for key in step.keys() & METHODS:
        return getattr(chat, METHODS[key])(step[key], **options)
    return None


def check_step(where, wanted, chat, turn):
    state = chat.state.to_dict()
    for name, value in wanted.get("variables", {}).items():
        expect(f"{where}: {name}", state["variables"].get(name), value)
    if "playing" in wanted:
        expect(f"{where}: playing", sorted(state["audio"]["playing"]), wanted["playing"])
    if "fired" in wanted:
        expect(f"{where}: fired", list(turn.fired), wanted["fired"])
    for field in ("text", "speaker"):
        if field in wanted:
            expect(f"{where}: {field}", getattr(turn, field), wanted[field])
    if "codes" in wanted:
        expect_diagnostics(wanted, turn.diagnostics, turn.source)
    if "notices" in wanted:
        expect(f"{where}: notices", [notice.text for notice in turn.notices], wanted["notices"])
    if "prompt_has" in wanted or "prompt_lacks" in wanted:
        prompt = chat.prompt()
        sent = "\n".join(message["content"] for message in prompt)
        expect(
            f"{where}: missing from the prompt",
            [t for t in wanted.get("prompt_has", []) if t not in sent],
            [],
        )
        expect(
            f"{where}: leaked into the prompt",
            [t for t in wanted.get("prompt_lacks", []) if t in sent],
            [],
        )
        roles = [message["role"] for message in prompt][prompt[0]["role"] == "system" :]
        expect(f"{where}: roles", roles, ["user", "assistant"] * (len(roles) // 2) + ["user"])


METHODS = {"reply": "receive", "action": "act"} | {
    name: name for name in ("say", "rewind", "extend", "amend", "attach", "track_finished")
}
CHECKS = {"steps": check_game, "reply": check_reply, "template": check_template}


def check_case(case):
    check = next((check for key, check in CHECKS.items() if key in case), check_library)
    check(case)
