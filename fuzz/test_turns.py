"""A reply that is cut, continued, repaired, edited or written to stays one consistent turn."""

import json

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import yumina
from fuzz.samples import clock
from tests.conftest import GAME
from tests.test_repair import WORLD

pick = st.sampled_from

REPLIES = [
    "An arrow strikes. [hp: -5] Then a second one. [hp: -5]\n\nYou limp on.",
    '<think>So [gold: -3] fits.</think>\nThe ferryman nods. [gold: -3] [bag: push "oar"]',
    "雨停了。<thinking>该给奖励了</thinking>她把钱袋递给你。【gold：+12】\n“路上小心。”",
    'The lid gives way.\n<JSONPatch>[{"op": "delta", "path": "/gold", "value": 7},\n'
    '{"op": "insert", "path": "/bag/-", "value": "a pearl"}]</JSONPatch>\nIt smells of salt.',
    'A sign reads [closed], so you wait... [bag: push {"id": "map", "note": "a ] b"}] [hp: +1]',
    "```text\n[hp: -50]\n```\nThat was only a rumour. [hp: -2] [gold: plenty]",
]


def outcome(turn):
    faults = [(each.code, each.span) for each in turn.diagnostics]
    return turn.text, turn.reasoning, turn.effects, turn.state, faults


def starts_a_sentence(source, cut):
    return source[cut - 1] in ".!?" and source[cut].isupper()


def streamed(stream, text, shown):
    """What a player sees who was `shown` some text, once a stream has had more of it."""
    for event in [*(event for each in text for event in stream.feed(each)), *stream.close()]:
        if event.kind == "restart":
            shown = ""
        elif event.kind == "text":
            shown += event.text
    return shown


@given(pick(REPLIES), st.data())
def test_a_reply_that_is_cut_anywhere_and_continued_is_the_uncut_reply(source, data):
    cuts = sorted(data.draw(st.sets(st.integers(1, len(source) - 1), min_size=1, max_size=3)))
    assume(not any(starts_a_sentence(source, cut) for cut in cuts))
    chat = yumina.Chat(WORLD)
    chat.receive(source[: cuts[0]])
    for start, end in zip(cuts, [*cuts[1:], None], strict=True):
        stream = chat.stream("continuation")
        shown = streamed(stream, source[start:end], chat.turns[-1].text)
        assert chat.extend(stream.reply).text == shown
    assert outcome(chat.turns[-1]) == outcome(yumina.Chat(WORLD).receive(source))


OPTIONS = {"clock": clock, "report": lambda _: None}
WRITES = pick(["[gold: +2]", "[hp: -5]", '[bag: push "key"]', "[lamp_lit: set true]"])
FAULTY = pick(["[gold: plenty]", "[hp: -", "[glod: +4]", "<think>Hm, [hp: -9]"])
WORDS = pick(["Rain falls. ", "潮水退了。", "Ann: Well? ", "and so on ", "\n"])
TEXTS = st.lists(WORDS | WRITES | FAULTY, min_size=1, max_size=4).map("".join)
SPEAKERS = pick([None, "Ann", "小月"])


def through_json(data):
    return json.loads(json.dumps(data, allow_nan=False))


def seen(chat):
    turns = [(t, t.state, t.changes, t.fired, t.notices, t.diagnostics) for t in chat.turns]
    return turns, chat.state, chat.summary, chat.prompt(budget=900)


def has_reply(game):
    said = [turn for turn in game.chat.turns[1:] if turn.role != "host"]
    return bool(said) and said[-1].role == "character"


class Stores(RuleBasedStateMachine):
    """Whatever is done to a chat, its save and its records give the same game and prompt."""

    @initialize()
    def start(self):
        self.chat, self.log = yumina.Chat(GAME, seed=5, **OPTIONS), []

    @rule(text=TEXTS, speaker=SPEAKERS)
    def say(self, text, speaker):
        self.chat.say(text, speaker=speaker)

    @rule(text=TEXTS, speaker=SPEAKERS, effects=st.none() | WRITES)
    def receive(self, text, speaker, effects):
        self.chat.receive(text, speaker=speaker, effects=effects)

    @precondition(has_reply)
    @rule(texts=st.lists(TEXTS, min_size=1, max_size=6))
    def swipe(self, texts):
        for text in texts:
            self.chat.receive(text, alternative=True)

    @precondition(has_reply)
    @rule(method=pick(["extend", "amend", "attach"]), text=TEXTS)
    def add_to_the_reply(self, method, text):
        getattr(self.chat, method)(text)

    @rule(data=st.data(), addition=WORDS)
    def edit(self, data, addition):
        said = [turn for turn in self.chat.turns[1:] if turn.role != "host"]
        if said:
            turn = data.draw(pick(said))
            self.chat.edit(turn, addition + turn.source)

    @rule(data=st.data())
    def choose(self, data):
        if swiped := [turn for turn in self.chat.turns if turn.others]:
            turn = data.draw(pick(swiped))
            self.chat.choose(turn, data.draw(st.integers(0, len(turn.others))))

    @rule(count=st.integers(1, 3))
    def rewind(self, count):
        self.chat.rewind(min(count, len(self.chat.turns) - 1))

    @rule()
    def press_a_button_and_summarize(self):
        self.chat.act("rest")
        self.chat.summarize("So far, so good.", through=1)

    @rule()
    def lose_a_write_and_ask_again(self):
        if lost := self.chat.new_records():
            self.log += through_json(self.chat.new_records(since=lost[0]["number"]))

    @rule()
    def go_on_from_the_records(self):
        self.log += through_json(self.chat.new_records())
        self.chat = yumina.Chat.from_records(self.log, GAME, **OPTIONS)

    @invariant()
    def memory_the_save_and_the_records_agree(self):
        saved = yumina.Chat.from_dict(through_json(self.chat.to_dict()), GAME, **OPTIONS)
        self.log += through_json(self.chat.new_records())
        resumed = yumina.Chat.from_records(self.log, GAME, **OPTIONS)
        assert self.chat.is_stored_as(self.log[-1]) and resumed.is_stored_as(self.log[-1])
        assert resumed.to_dict() == saved.to_dict() == self.chat.to_dict()
        assert seen(resumed) == seen(saved) == seen(self.chat)


TestStores = Stores.TestCase
TestStores.settings = settings(max_examples=settings().max_examples // 3, stateful_step_count=14)
