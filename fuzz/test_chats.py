import json
from datetime import UTC, datetime

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import yumina
from examples.extension import language
from yumina import testing


def clock():
    return datetime(2026, 3, 23, 14, 30, tzinfo=UTC)


def spellings(chat):
    return [(e.span, getattr(e, "written", None)) for turn in chat.turns for e in turn.effects]


class Game(RuleBasedStateMachine):
    """Whatever is done to a chat, it equals a new one that is told only what still stands."""

    @initialize(world=testing.worlds(language), data=st.data())
    def start(self, world, data):
        text = json.dumps(data.draw(testing.libraries(world)))
        self.world, self.library = world, yumina.InjectionLibrary.from_json(text, language)
        self.chat, self.script = self.new_chat(), []

    def new_chat(self):
        return yumina.Chat(self.world, self.library, seed=7, clock=clock, report=lambda _: None)

    def do(self, method, argument):
        getattr(self.chat, method)(argument)
        self.script.append((method, argument))

    @rule(text=st.sampled_from(["rain", "去海边", "[hp: +1]", "{{user}}"]))
    def say(self, text):
        self.do("say", text)

    @rule(data=st.data())
    def receive(self, data):
        sources = testing.replies(self.world).map(lambda case: case.source)
        self.do("receive", data.draw(sources | testing.mangled(sources)))

    @rule(data=st.data())
    def write(self, data):
        self.do("apply", data.draw(st.lists(testing.effects(self.world), max_size=3)))

    @rule(data=st.data(), text=st.sampled_from(["3.50", "some text"]))
    def receive_a_spelling_that_matters(self, data, text):
        self.do("receive", f"[{data.draw(st.sampled_from(list(self.world.variables)))}: {text}]")

    @rule()
    def outlast_the_recent_states(self):
        for _ in range(20):
            self.do("say", "and then?")

    @rule(count=st.integers(0, 25), replays=st.booleans())
    def rewind(self, count, replays):
        dropped = self.chat.rewind(min(count, len(self.script)))
        if replays:
            self.chat.replay(dropped)
        else:
            del self.script[len(self.script) - len(dropped) :]

    @rule()
    def save_and_load(self):
        data = json.loads(json.dumps(self.chat.to_dict(), allow_nan=False))
        self.chat = yumina.Chat.from_dict(
            data, self.world, self.library, clock=clock, report=lambda _: None
        )

    @invariant()
    def agrees_with_a_replay_from_the_start(self):
        fresh, states = self.new_chat(), []
        for method, argument in self.script:
            getattr(fresh, method)(argument)
            states.append(fresh.state)
        assert self.chat.turns == fresh.turns
        assert spellings(self.chat) == spellings(fresh)
        assert [turn.state for turn in self.chat.turns] == states
        assert [turn.changes for turn in self.chat.turns] == [turn.changes for turn in fresh.turns]
        assert self.chat.prompt() == fresh.prompt()


TestGame = Game.TestCase
TestGame.settings = settings(max_examples=settings().max_examples // 5, stateful_step_count=10)
