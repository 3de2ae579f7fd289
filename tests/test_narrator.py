"""The loop to a model, against a mock on loopback: each ending, each way, and `yumina chat`."""

import asyncio
import json
import logging
import pickle
import threading
from contextlib import aclosing

import pytest

import yumina
from tests.conftest import cli, world_of
from tests.mock_model import Handler, event, serving
from yumina.narrator import AsyncNarrator, Narrator, NarratorError

KEY = "sk-secret-123456"
VARIABLES = (
    {"id": "hp", "type": "number", "defaultValue": 100},
    {"id": "gold", "type": "number", "defaultValue": 30},
    {"id": "fate", "type": "number", "aiAccess": "read"},
)
TOLL = {
    "id": "toll",
    "when": {"eventType": "message:user"},
    "then": [{"type": "set", "path": "fate", "operation": "add", "value": 1}],
}
WORLD = world_of(*VARIABLES, reactions=[TOLL])


def streamed(*deltas, ending="stop"):
    """The body of a stream. A delta that is a string is content."""
    choices = [{"delta": {"content": each} if isinstance(each, str) else each} for each in deltas]
    choices += [{"delta": {}, "finish_reason": ending}] if ending else []
    return b"".join(event([each]) for each in choices) + b"data: [DONE]\n\n"


def call(*changes):
    listed = [{"variableId": id, "operation": "add", "value": value} for id, value in changes]
    function = {"name": "update_state", "arguments": json.dumps({"stateChanges": listed})}
    return {"tool_calls": [{"index": 0, "function": function}]}


class Model(Handler):
    """An answer is a body, a status with a body, or a function that writes its own."""

    def do_GET(self):
        self.begin(200, "application/json")
        self.wfile.write(b'{"data": [{"id": "first"}, {"id": "second"}]}')

    def do_POST(self):
        self.server.requests.append(self.read_json())
        answer = self.server.answers.pop(0)
        if callable(answer):
            return answer(self)
        status, body = answer if isinstance(answer, tuple) else (200, answer)
        self.begin(status, "text/event-stream" if body.startswith(b"data") else "application/json")
        return self.wfile.write(body)


@pytest.fixture
def model():
    with serving(Model) as server:
        server.requests, server.answers, server.released = [], [], threading.Event()
        yield server
        server.released.set()


def blocking(url, chat, line, how, **options):
    with Narrator(url, api_key=KEY, **options) as narrator:
        return list(narrator.stream(chat, line, **how))


def awaited(url, chat, line, how, **options):
    async def events():
        async with AsyncNarrator(url, api_key=KEY, **options) as narrator:
            return [each async for each in narrator.stream(chat, line, **how)]

    return asyncio.run(events())


@pytest.fixture(params=[blocking, awaited])
def play(request, model):
    """Plays one turn with these answers, and returns its events."""

    def play(chat, *answers, line="I climb.", how=(), **options):
        model.answers += answers
        return request.param(model.url, chat, line, dict(how), **{"writes": "inline"} | options)

    return play


def values(chat):
    return chat.state.variables["hp"], chat.state.variables["gold"]


def never_answers(handler):
    handler.server.released.wait()


def only_keeps_alive(handler):
    handler.begin(200, "text/event-stream")
    while not handler.server.released.wait(0.02):
        try:
            handler.wfile.write(b": processing\n\n")
        except OSError:
            return


def drops(handler):
    handler.send_response(200)
    handler.send_header("Content-Length", "9999")
    handler.end_headers()
    handler.wfile.write(streamed("Half [hp: -9]", ending=None)[:-14])


FAILURES = {
    "no finish reason": (streamed("Half [hp: -9]", ending=None), "no finish reason"),
    "a filter": (streamed("Half [hp: -9]", ending="content_filter"), "`content_filter`"),
    "a refusal": (streamed({"refusal": "I can"}, {"refusal": "not."}), "refused: I cannot."),
    "an error with 200": (b'{"error": {"message": "No credit."}}', "No credit."),
    "an error in a stream": (streamed("A", ending=None) + b'data: {"error": "Busy."}\n', "Busy."),
    "llama.cpp's error": (b'data: {}\n\nerror: {"message": "Too long."}\n\n', "Too long."),
    "a page": (b"<html><h1>Please log in</h1></html>", "Please log in"),
    "nothing": (b"", "empty"),
    "no story": (streamed("<think>Hm", ending="stop"), "no story"),
    "a broken event": (b"data: {oh\n\n", "not JSON: {oh"),
    "a status": ((429, b'{"error": {"message": "Slow down."}}'), "status 429: Slow down."),
    "silence": (never_answers, "nothing for 0.3 seconds"),
    "only comments": (only_keeps_alive, "nothing for 0.3 seconds"),
    "a dropped connection": (drops, "connection"),
}


@pytest.mark.parametrize(("answer", "words"), FAILURES.values(), ids=FAILURES)
def test_a_failure_changes_nothing_and_can_be_retried(play, answer, words):
    chat = yumina.Chat(WORLD, seed=1)
    before = chat.to_dict()
    with pytest.raises(NarratorError) as raised:
        play(chat, answer, timeout=0.3 if "seconds" in words else 60, repairs=0)
    assert words in str(pickle.loads(pickle.dumps(raised.value)))
    assert chat.to_dict() == before
    play(chat, streamed("You slip. [hp: -5]"))
    assert (len(chat.turns), values(chat), chat.state.variables["fate"]) == (2, (95, 30), 1)


@pytest.mark.parametrize(
    ("first", "options"),
    [
        (streamed("You slip. [hp: -5]", ending="length"), {}),
        (streamed("You slip. [hp: -5 or so]"), {}),
        (streamed("You slip."), {"writes": "extract"}),
    ],
    ids=["continuation", "repair", "extraction"],
)
def test_a_failure_in_a_later_request_undoes_the_whole_turn(play, first, options):
    chat = yumina.Chat(WORLD, seed=1)
    play(chat, streamed("Dawn. [gold: +1]"))
    chat.new_records()
    before = chat.to_dict()
    for line, purpose in (("I climb.", "reply"), (None, "alternative")):
        with pytest.raises(NarratorError, match="Down"):
            play(chat, first, (500, b"Down"), line=line, how={"purpose": purpose}, **options)
        assert chat.to_dict() == before


def test_a_connection_that_closes_before_any_answer_is_tried_once_more(play):
    play(chat := yumina.Chat(WORLD), lambda handler: None, streamed("Ow. [hp: -5]"))
    assert values(chat) == (95, 30)
    with pytest.raises(NarratorError, match="connection"):
        play(chat, lambda handler: None, lambda handler: None)


def whole(message):
    return json.dumps({"choices": [{"message": message}]}).encode()


SHAPES = {
    "reasoning_content": streamed({"reasoning_content": "Hm."}, "Ow 😀", " [hp: -5]"),
    "reasoning": streamed({"reasoning": "Hm."}, "Ow 😀 [hp: -5]"),
    "a list": streamed(
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]},
        {"content": [{"type": "text", "text": "Ow 😀"}, {"type": "text", "text": " [hp: -5]"}]},
    ),
    "a whole completion": whole({"content": "Ow 😀 [hp: -5]", "reasoning": "Hm."}),
    "half a character": streamed("<think>Hm.</think>Ow \ud83d", "\ude00 [hp: -5]"),
    "CRLF": streamed({"reasoning": "Hm."}, "Ow 😀 [hp: -5]").replace(b"\n", b"\r\n"),
}


@pytest.mark.parametrize("body", SHAPES.values(), ids=SHAPES)
def test_each_shape_of_answer_gives_the_same_turn(play, body):
    *events, last = play(chat := yumina.Chat(WORLD), body)
    assert "".join(each.text for each in events if each.kind == "text") == "Ow 😀"
    assert "".join(each.text for each in events if each.kind == "reasoning") == "Hm."
    assert (last.turn.text, last.turn.reasoning, values(chat)) == ("Ow 😀", "Hm.", (95, 30))


def test_a_cut_off_reply_is_continued_within_a_bound(play, model):
    cut = [streamed(text, ending="length") for text in ("You slip. [hp: -1", "5] It", " rains")]
    last = play(chat := yumina.Chat(WORLD), *cut)[-1]
    assert (last.turn.text, last.is_cut_off, last.usage.requests) == ("You slip. It rains", True, 3)
    last = play(chat, streamed(" on. [gold: +1]"), line=None, how={"purpose": "continuation"})[-1]
    assert (last.turn.text, last.is_cut_off) == ("You slip. It rains on.", False)
    assert (len(chat.turns), values(chat)) == (2, (85, 31))


def test_repair_is_bounded_and_is_not_asked_for_what_can_only_be_left_out(play, model):
    play(chat := yumina.Chat(WORLD), streamed("Ow. [hp: -5 or so]"), streamed("[hp: -5]"))
    assert (values(chat), len(model.requests)) == ((95, 30), 2)
    play(chat, streamed("Ow. [hp: -5 or so]"), streamed("[hp: -5 or more]"))
    assert (values(chat), len(model.requests)) == ((95, 30), 4)
    last = play(chat, streamed("Luck. [fate: +5]"))[-1]
    assert last.usage.requests == 1
    assert last.turn.diagnostics


def test_writes_come_by_a_tool_call_and_apply_once(play, model):
    answer = streamed("Ow. [hp: -5]", call(("hp", -5), ("gold", 2)), ending="tool_calls")
    play(chat := yumina.Chat(WORLD), answer, writes="tool")
    assert values(chat) == (95, 32)
    assert model.requests[0]["tools"][0]["function"]["name"] == "update_state"


def test_a_tool_call_with_no_story_gets_its_story_from_a_second_request(play, model):
    answers = streamed(call(("gold", 2)), ending="tool_calls"), streamed("A coin.")
    last = play(chat := yumina.Chat(WORLD), *answers, writes="tool")[-1]
    assert (last.turn.text, values(chat)) == ("A coin.", (100, 32))
    assert "tools" not in model.requests[1]


def test_an_answer_with_no_story_is_asked_for_once_more(play, model):
    echo = streamed("<game-state>\nhp: 1\n</game-state>")
    assert play(yumina.Chat(WORLD), echo, streamed("Dawn."))[-1].turn.text == "Dawn."
    assert model.requests[1]["messages"][-1]["content"].endswith("I climb.\n\n(Tell the story.)")


@pytest.mark.parametrize(
    ("world", "requests"),
    [(WORLD, 2), (world_of(), 1), (world_of(*VARIABLES, settings={"writes": "patch"}), 1)],
    ids=["usual", "no variables", "its own style"],
)
def test_by_default_the_writes_are_extracted_where_that_can_help(play, world, requests):
    last = play(yumina.Chat(world), streamed("Ow."), streamed("[hp: -5]"), writes=None)[-1]
    assert last.usage.requests == requests


def test_reasoning_that_the_template_opened_is_never_applied_and_hides_no_story(play):
    story = streamed({"reasoning_content": "Hm."}, "Ow.")
    changes = streamed("Maybe [hp: -50]</think>[hp: -5]")
    last = play(chat := yumina.Chat(WORLD), story, changes, writes="extract", in_reasoning=True)[-1]
    assert (last.turn.text, values(chat)) == ("Ow.", (95, 30))


def test_the_writes_of_a_tool_call_that_was_cut_off_are_asked_for_anew(play):
    cut = {"tool_calls": [{"function": {"arguments": '{"stateChanges": [{"variableId": "hp'}}]}
    answers = streamed("Ow.", cut, ending="length"), streamed("[hp: -5] [gold: +2]")
    last = play(chat := yumina.Chat(WORLD), *answers, writes="tool")[-1]
    assert (values(chat), last.turn.diagnostics, last.is_cut_off) == ((95, 32), (), False)


def test_a_json_schema_makes_an_inline_reply_one_object(play, model):
    answer = streamed('{"narrative": "Ow.", "stateChanges": {"hp": 95}}')
    play(chat := yumina.Chat(WORLD), answer, grammar="json-schema")
    assert model.requests[0]["response_format"]["json_schema"]["name"] == "reply"
    assert values(chat) == (95, 30)


def test_an_error_names_the_request_that_failed(play):
    with pytest.raises(NarratorError, match="for the changes: the model reached its length limit"):
        play(
            yumina.Chat(WORLD),
            streamed("Ow."),
            streamed("<think>", ending="length"),
            writes="extract",
        )


def test_writes_come_from_a_second_request(play, model):
    last = play(chat := yumina.Chat(WORLD), streamed("Ow."), streamed("[hp: -5]"), writes="extract")
    assert (last[-1].turn.text, values(chat)) == ("Ow.", (95, 30))
    assert "Ow." in model.requests[1]["messages"][-1]["content"]
    assert model.requests[1]["temperature"] == 0


@pytest.mark.parametrize(
    ("server", "grammar_in"),
    [
        ("llama.cpp", lambda request: request["grammar"]),
        ("vllm", lambda request: request["structured_outputs"]["grammar"]),
    ],
)
def test_a_grammar_goes_in_the_field_that_the_server_reads(play, model, server, grammar_in):
    play(yumina.Chat(WORLD), streamed("Ow."), grammar=server)
    assert "root ::=" in grammar_in(model.requests[0])


def test_sampling_is_sent_and_a_field_that_is_refused_is_left_out(play, model):
    world = world_of(settings={"maxTokens": 300, "temperature": 0.7, "topK": 40})
    refusals = [
        (400, b'{"error": {"message": "Unknown parameter: \'top_k\'."}}'),
        (422, b'{"detail": [{"loc": ["body", "max_completion_tokens"]}]}'),
    ]
    play(yumina.Chat(world), *refusals, streamed("Dawn."))
    first, _, last = model.requests
    assert (first["model"], first["max_completion_tokens"], first["top_k"]) == ("first", 300, 40)
    assert (last["max_tokens"], last["temperature"]) == (300, 0.7)
    assert not {"top_k", "max_completion_tokens"} & last.keys()


def test_what_the_budget_leaves_out_is_summed_up(play, model):
    chat = yumina.Chat(WORLD)
    for _ in range(12):
        chat.say("I walk.")
        chat.receive("It rains. " * 30)
    play(chat, streamed("You walked."), streamed("Dawn."), budget=700, summarize=True)
    assert chat.summary == "You walked."
    assert "You walked." in json.dumps(model.requests[1]["messages"])


def test_the_key_is_not_shown_logged_or_saved(play, caplog):
    caplog.set_level(logging.DEBUG)
    chat = yumina.Chat(WORLD)
    with pytest.raises(NarratorError) as raised:
        play(chat, (401, json.dumps({"error": f"Wrong key {KEY}."}).encode()))
    play(chat, streamed("Dawn."))
    assert "Wrong key [key]." in str(raised.value)
    assert KEY not in repr(raised.value) + caplog.text + json.dumps(chat.to_dict())


def test_a_stream_that_is_closed_early_leaves_no_turn(model):
    chat = yumina.Chat(WORLD)
    model.answers += [streamed("It rains on and on. [hp: -5]")] * 2
    with Narrator(model.url) as narrator:
        events = narrator.stream(chat, "I wait.")
        next(events)
        events.close()

    async def stop_early():
        narrator = AsyncNarrator(model.url)
        async with narrator, aclosing(narrator.stream(chat, "I wait.")) as events:
            await anext(events)

    asyncio.run(stop_early())
    assert chat.turns == ()


def test_the_chat_command_plays_retries_and_resumes(model, tmp_path):
    world, save = tmp_path / "world.json", tmp_path / "game.json"
    world.write_text(json.dumps(WORLD.to_dict()))
    command = ("chat", world, "--base-url", model.url, "--save", save, "--writes", "inline")
    model.answers += [(503, b"Loading \x1b[2J"), streamed("你滑倒了。\x1b [hp: -5]")]
    out, errors = cli(*command, stdin="\ufeff我上楼。\r\n\r\n/retry\r\n")
    assert "你滑倒了。" in out and "hp: 100 → 95" in out
    assert "status 503: Loading" in errors and "\x1b" not in out + errors
    assert model.requests[0]["messages"] == model.requests[1]["messages"]

    model.answers += [streamed("A coin. [gold: +1]"), streamed("A chest. [gold: +50]"), b""]
    out, _ = cli(*command, stdin="I dig.\n/again\nI rest.\n", status=1)
    assert out.startswith("你滑倒了。")
    chat = yumina.Chat.load(save, WORLD)
    assert (len(chat.turns), values(chat)) == (4, (95, 80))
    cli(*command, stdin="/undo\n/quit\nnever sent\n")
    assert values(yumina.Chat.load(save, WORLD)) == (95, 30)
