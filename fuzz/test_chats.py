"""Random games: rewinding, editing, saving and repairing leave what a plain replay gives."""

import json

import attrs
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import yumina
from examples.extension import language
from fuzz.samples import clock
from yumina import testing


def spellings(chat):
    return [(e.span, getattr(e, "written", None)) for turn in chat.turns for e in turn.effects]


class Game(RuleBasedStateMachine):
    """Whatever is done to a chat, it equals a new one that is told only what still stands."""

    @initialize(world=testing.worlds(language), data=st.data())
    def start(self, world, data):
        text = json.dumps(data.draw(testing.libraries(world)))
        self.world, self.library = world, yumina.InjectionLibrary.from_json(text, language)
        self.chat, self.script, self.log = self.new_chat(), [], []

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
        """A chat holds the states of its last few turns, and works out the earlier ones."""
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

    @rule()
    def append_records_and_resume(self):
        self.log += json.loads(json.dumps(self.chat.new_records(), allow_nan=False))
        self.chat = yumina.Chat.from_records(
            self.log, self.world, self.library, clock=clock, report=lambda _: None
        )

    @rule(data=st.data())
    def edit_a_message(self, data):
        spoken = [n for n, (method, _) in enumerate(self.script) if method != "apply"]
        if spoken:
            index = data.draw(st.sampled_from(spoken))
            source = data.draw(testing.replies(self.world)).source
            self.chat.edit(self.chat.turns[index - len(self.script)], source)
            self.script[index] = self.script[index][0], source

    @invariant()
    def fits_any_budget_or_says_so(self):
        for budget in (600, 2500):
            try:
                prompt = self.chat.prompt(budget=budget, count=len)
            except yumina.YuminaError as error:
                assert error.diagnostics[0].code == "over-budget"
            else:
                assert sum(len(message["content"]) for message in prompt) <= budget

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


@given(testing.worlds(language), st.data())
def test_a_repair_that_restates_the_reply_applies_no_write_twice(world, data):
    sources = testing.replies(world).map(lambda case: case.source)
    chat = yumina.Chat(world, seed=1, report=lambda _: None)
    turn = chat.receive(data.draw(sources | testing.mangled(sources)))
    if chat.repair_request():
        assert chat.prompt(purpose="repair")[-1]["role"] == "user"
    if not turn.refusals:
        assert chat.amend(turn.source).state == turn.state


@st.composite
def edits_of(draw, world):
    """The world with variables dropped, locked, bounded or retyped, and maybe no extension."""
    edits = st.sampled_from(
        [
            *({}, {"ai_access": "read"}, {"ai_access": "write", "internal": False}),
            *({"minimum": None, "maximum": None}, {"minimum": 3, "maximum": 9}),
            *(
                {"once_true": True},
                {"type": "json", "default": 1, "schema": None},
                {"name": "renamed"},
            ),
        ]
    )
    kept = [v for v in world.variables.values() if draw(st.integers(0, 5))]
    return yumina.World(
        variables=[*(attrs.evolve(v, **draw(edits)) for v in kept), yumina.Variable("added")],
        tracks=draw(st.sampled_from([world.tracks, [], [yumina.Track("rain", allows_ai=False)]])),
        language=draw(st.sampled_from([language, yumina.Language()])),
    )


@given(testing.worlds(language), st.data())
def test_rewinding_restores_the_recorded_state_under_any_edit_of_the_world(world, data):
    chat = yumina.Chat(world)
    states = [chat.state]
    for effects in data.draw(st.lists(st.lists(testing.effects(world), max_size=4), max_size=5)):
        is_reply = data.draw(st.booleans())
        chat.receive(yumina.print_effects(effects, world)) if is_reply else chat.apply(effects)
        states.append(chat.state)
    edited = data.draw(edits_of(world))
    again = yumina.Chat.from_dict(json.loads(json.dumps(chat.to_dict())), edited)
    assert [turn.changes for turn in again.turns] == [turn.changes for turn in chat.turns]
    for state in reversed(states):
        # Loading clamps a value to today's bounds, and gives a new variable its default.
        assert again.state == yumina.State.from_dict(state.to_dict(), edited)
        again.rewind(min(len(again.turns), 1))
