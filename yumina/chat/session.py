"""`Chat`, the object through which a host plays one game.

It checks the host's arguments and hands the work on: turns to `timeline.py`, prompts to
`prompter.py`, changes to a reply to `replies.py` and `repair.py`, and storage to `saves/`.
"""

import random
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from itertools import takewhile
from types import NoneType
from typing import Any, Literal

import attrs

from yumina.chat import replies
from yumina.chat.game import Game
from yumina.chat.greeting import choose_greeting, read_greeting, starting_state
from yumina.chat.parts import Attachment
from yumina.chat.prompter import Prompter, PromptOptions, Purpose
from yumina.chat.repair import Repair
from yumina.chat.saves.journal import Journal
from yumina.chat.saves.records import read_records
from yumina.chat.saves.save import ChatSettings, Save, read_save, write_save
from yumina.chat.saves.values import EffectCodec
from yumina.chat.speakers import checked_speaker
from yumina.chat.steps import Step
from yumina.chat.stream import ContinuationStream, TurnStream
from yumina.chat.timeline import Timeline
from yumina.chat.turns import Summary, Turn, Utterance
from yumina.files.text import FilePath, faults_in, file_too_large, read_text, write_atomically
from yumina.files.values import MISSING, FrozenDict
from yumina.injection.library import InjectionLibrary
from yumina.prompt.layouts import Layout
from yumina.prompt.parts import PromptPart
from yumina.prompt.sizes import Count
from yumina.reply.parse import Reply, parse_reply, parse_tool_call
from yumina.state.effects import Effect, TrackFinished
from yumina.state.memory_effects import MemoryEffect, Switch, SwitchEntry
from yumina.state.refusals import Refusal
from yumina.state.state import State
from yumina.state.state_file import fields_of, fields_of_save
from yumina.state.values import admit
from yumina.syntax import codes, limits
from yumina.syntax.arguments import expect
from yumina.syntax.diagnostics import Diagnostic, Report, YuminaError, log_diagnostic, too_long
from yumina.syntax.literals import write_json
from yumina.syntax.messages import excerpt, phrase
from yumina.template.context import Context, Persona
from yumina.world.entries import Entry
from yumina.world.events import ACTION, SESSION_START, TRACK_ENDED, GameEvent, Verdict
from yumina.world.settings import WriteStyle
from yumina.world.world import World

Clock = Callable[[], datetime]
Writes = str | Reply | Mapping[str, Any] | Iterable[Effect]
"""Directives or a tool call's arguments, as they are or parsed, or effects."""


class Chat:
    """One game in progress: its history, its state, and the prompt for the next reply.

    A chat never calls a model. You send its prompt to one, and hand back the reply:

        chat = Chat(World.load("world.json"))
        chat.say("I climb the stairs.")
        messages = chat.prompt()  # send these to a model
        turn = chat.receive("You slip. [hp: -5]")
        turn.text                   # "You slip."
        chat.state.variables["hp"]  # 95, if it was 100

    Arguments:

    - `world`: the game to play.
    - `library`: injections to add to each prompt.
    - `greeting`: the index, id or name of the enabled greeting that opens the chat, or `None` for
      no greeting. `ValueError` is raised if the world lacks it, unless it is the default, 0.
    - `persona`: the player's name and description.
    - `model`: the name that `{{model}}` prints.
    - `clock`: a function that gives the time. The default is the system's clock.
    - `seed`: decides all dice and random choices. The default is a new random seed.
    - `extra`: what the host's own macros see as `context.extra`.
    - `report`: a function that gets the diagnostics of the world and the library. The default
      writes them to the logger `yumina`. A reply's diagnostics are in its `Turn`.
    - `rules`: `False` leaves the world's rules, reactions and formulas to the host.

    Several methods act on the **last reply**. They raise `ValueError` unless the last message is a
    reply of the model, which a greeting is not. A text over the size limit raises `YuminaError`. A
    chat belongs to one thread at a time.
    """

    def __init__(
        self,
        world: World,
        library: InjectionLibrary | None = None,
        *,
        greeting: int | str | None = 0,
        persona: Persona | None = None,
        model: str | None = None,
        clock: Clock | None = None,
        seed: int | None = None,
        extra: Mapping[str, Any] = FrozenDict(),
        report: Report | None = None,
        rules: bool = True,
        _saved: Save | None = None,
    ) -> None:
        expect("world", world, World)
        expect("library", library, InjectionLibrary, NoneType)
        self.world = world
        self.library = library
        self.persona = persona
        self.model = model
        self.extra = dict(extra)
        self.seed = random.getrandbits(48) if seed is None else seed
        self._clock = clock or _system_clock
        self._report = report or log_diagnostic
        self._game = Game(world, bool(rules), self._report)
        self._settings()  # only to check their types now, and not at the first save
        self._prompter = Prompter(world)
        self._journal = Journal(world)
        if _saved is not None:
            self._restore(_saved)
            return
        entry = None if greeting is None else choose_greeting(world, greeting)
        self._report_world_faults()
        self._start_from(entry)
        self._greet(entry, self._render_greeting(entry) if entry else None)

    def _report_world_faults(self) -> None:
        if self._game.runs_rules:
            for fault in self.world.faults:
                self._report(fault)

    @property
    def turns(self) -> tuple[Turn, ...]:
        """Every message, button press and write by the host, oldest first.

        A chat that was resumed from its recent records holds only the turns of those records.
        """
        return tuple(self._timeline.turns)

    @property
    def state(self) -> State:
        """The current state: the variables, the audio and the count of turns.

        A state is immutable. To change the game's, use `apply`.
        """
        return self._timeline.state

    def state_before_reply(self) -> State:
        """Return the state in which the last reply was written.

        An alternative to that reply starts from the same state. Raises `ValueError` if the last
        message is not a reply.
        """
        return self._timeline.state_before(self._timeline.last_reply())

    def turn(self, number: Turn | int) -> Turn:
        """Return the turn with this number, counting from 1.

        A `Turn` is a snapshot, so an edit does not show in one that you already hold. Pass that
        `Turn` to get its current version. Raises `ValueError` if the chat does not hold the turn.
        """
        expect("a turn", number, int, Turn)
        return self._timeline.turns[self._timeline.index_of(number)]

    def context(self, last: int | None = None, **fields: Any) -> Context:
        """Return the `Context` that templates see now, to render a template of your own.

        With `last`, it holds only the messages that a prompt of that many messages would read.
        `fields` replace the chat's own fields of the context, as in `chat.context(char="Ann")`.
        """
        state, history = self.state, self._timeline.history
        messages = history.messages if last is None else history.needed(*self._reach(last))
        own_fields = {
            "state": state,
            "model": self.model,
            "persona": self.persona,
            "extra": self.extra,
            "now": self._now(),
            "rng": random.Random(f"{self.seed}:{state.turn_count}"),
            "messages": messages,
        }
        return self.world.context(**(own_fields | fields))

    def _reach(self, sent: int) -> tuple[int, int]:
        """How many messages, and how many rounds, a prompt reads if it sends `sent` messages."""
        rounds = max(self.library.most_rounds if self.library else 0, 2)
        return max(sent, self.world.settings.scan_depth), rounds

    def _now(self) -> datetime:
        now = self._clock()
        expect("the clock's time", now, datetime)
        return now

    # The opening

    def _start_from(self, greeting: Entry | None) -> None:
        """Replace the timeline with an empty one, in the state that this greeting starts from."""
        player = self.world.settings.player_name
        if self.persona and self.persona.name:
            player = self.persona.name
        start = Step.first(starting_state(self.world, self._game.schema, greeting, player))
        self._timeline = Timeline(self._game, start)

    def _render_greeting(self, entry: Entry) -> Reply:
        context = self.context(messages=())
        return read_greeting(self.world, entry, context, self._report, self._timeline.start.state)

    def _greet(self, entry: Entry | None, reply: Reply | None) -> None:
        """Add the opening turn, which raises the event of the session's start."""
        event = GameEvent(SESSION_START)
        if reply is not None:
            hidden = entry is not None and bool(self.world.view(self.state).obstacle(entry))
            utterance = replies.answered(reply, at=self._now(), hidden=hidden, event=event)
            self._timeline.add(utterance, self.seed)
        elif self._game.has_rules:
            # With no greeting, the event is kept as a turn only if it sets off a rule.
            turn = self._add_for_host(event=event)
            if not turn.fired:
                self._timeline.rewind(1)

    def change_greeting(self, greeting: int | str | None, *, text: str | None = None) -> None:
        """Open the chat with another greeting, and play all later turns again.

        `greeting` is an index, an id, a name or `None`, as for `Chat`. If `text` is given, it is
        shown in place of the greeting's own. The greeting's macros see whatever the host has
        written before the first message.

        Raises `ValueError` if the world has no such greeting, or if the chat was resumed without
        its first turns.
        """
        expect("a greeting's text", text, str, NoneType)
        if self._timeline.start.number:
            raise ValueError("this chat does not hold its first turns")
        entry = None if greeting is None else choose_greeting(self.world, greeting)
        reply = None if text is None else parse_reply(text, self.world)
        setup = self._timeline.setup_values
        later = self._timeline.turns
        if later and (later[0].role == "character" or later[0].event == GameEvent(SESSION_START)):
            later = later[1:]  # all but the old opening
        self._start_from(entry)
        if entry is not None and reply is None:
            # Play the host's first turns behind a blank greeting, so that the macros see their
            # writes. Then start over with the rendered text.
            host_turns = list(takewhile(lambda turn: turn.role == "host", later))
            if host_turns:
                self._greet(entry, parse_reply("", self.world))
                self.replay(host_turns)
            self._timeline.keep(setup)
            reply = self._render_greeting(entry)
            self._start_from(entry)
        self._greet(entry, reply)
        self._timeline.replay_as_they_stood(later, self.seed)
        self._timeline.keep(setup)

    # Messages

    def say(
        self,
        text: str,
        role: Literal["user", "system"] = "user",
        *,
        speaker: str | None = None,
        hidden: bool = False,
        data: Any = None,
    ) -> Turn:
        """Add a message from the player, and return its turn.

            chat.say("I open the door.")
            chat.say("Night has fallen.", role="system")

        The text is never searched for directives, so a player cannot write to the state.

        - `role`: `"system"` makes it a note from the host to the model.
        - `speaker`: who says it, in a game with several players.
        - `hidden`: the turn counts for the state, but no prompt, keyword or macro sees it.
        - `data`: any JSON of your own, which is kept as `turn.data`.

        Raises `ValueError` for any other role, or for a speaker that is not one short line with no
        `:` or `*`. Raises `YuminaError` if `data` is not JSON within the limits.
        """
        if role not in ("user", "system"):
            raise ValueError(f'a role is "user" or "system", not {role!r}')
        utterance = Utterance(
            role,
            _checked_text(text),
            text,
            at=self._now(),
            hidden=bool(hidden),
            data=_checked_json(data),
            speaker=checked_speaker(speaker),
        )
        return self._timeline.add(utterance, self.seed)

    def receive(
        self,
        reply: str | Reply,
        *,
        reasoning: str | None = None,
        effects: Writes | None = None,
        speaker: str | None = None,
        alternative: bool = False,
        hidden: bool = False,
        data: Any = None,
    ) -> Turn:
        """Add a model's reply, apply its effects, run the rules, and return its turn.

            turn = chat.receive("You slip. [hp: -5]")
            turn.text     # "You slip."
            turn.effects  # (Subtract(path=("hp",), value=5),)

        A fault in the reply does not raise. It is described in `turn.diagnostics`.

        - `reply`: the model's text, or the `reply` of a stream that has been closed.
        - `reasoning`: reasoning that the API sent apart from the text.
        - `effects`: more writes, such as a tool call's, in any form that `attach` takes.
        - `speaker`: the character who speaks, unless the reply names its own.
        - `alternative`: the reply takes the place of the last reply, which stays among the turn's
          `alternatives`. By default it has the same speaker.
        - `hidden`, `data`: as for `say`.

        Raises `ValueError` for an `alternative` if the last message is not a reply.
        """
        if alternative and speaker is None:
            speaker = self._timeline.last_reply().speaker
        utterance = replies.answered(
            self._read(reply),
            _checked_text(reasoning or ""),
            checked_speaker(speaker),
            at=self._now(),
            hidden=bool(hidden),
            data=_checked_json(data),
        )
        if effects is not None:
            utterance = replies.attached(utterance, self._attachment(effects), self.world)
        if alternative:
            return self._timeline.add_alternative(utterance, self.seed)
        return self._timeline.add_reply(utterance, self.seed)

    def _read(self, reply: str | Reply) -> Reply:
        expect("a reply", reply, str, Reply)
        return parse_reply(reply, self.world) if isinstance(reply, str) else reply

    def stream(
        self, purpose: Purpose = "reply", *, speaker: str | None = None, in_reasoning: bool = False
    ) -> TurnStream:
        """Return a stream that reads the model's answer while it arrives.

            stream = chat.stream()
            for chunk in ["You sl", "ip. [hp", ": -5]"]:
                show(stream.feed(chunk))
            show(stream.close())
            turn = chat.receive(stream.reply)

        Pass the same `purpose` and `speaker` as to `prompt`, and `in_reasoning=True` if your prompt
        has opened a reasoning block. The stream changes no turn: give its `reply` to `receive`, or
        for a continuation to `extend`.

        Raises `ValueError` if the purpose is `"alternative"`, `"continuation"` or `"repair"` and
        the last message is not a reply.
        """
        if purpose in ("reply", "extract"):
            return TurnStream(self.world, checked_speaker(speaker), in_reasoning)
        last = self._timeline.last_reply()
        if purpose != "continuation":
            return TurnStream(self.world, checked_speaker(speaker) or last.speaker, in_reasoning)
        story = replies.story_to_continue(last, self.world)
        return ContinuationStream(self.world, last.speaker, in_reasoning, story, last.text)

    # Adding to the last reply

    def extend(self, more: str | Reply, *, reasoning: str | None = None) -> Turn:
        """Add a continuation to the last reply, which was cut off, and return the updated turn.

            chat.receive("You slip. [hp")
            turn = chat.extend(": -5] It hurts.")
            turn.text  # "You slip. It hurts."

        `more` is the model's answer to `prompt(purpose="continuation")`, and `reasoning` is any
        that the API sent apart. The turn becomes what the uncut text would have given, and text
        that the model says again is joined once. If the reply is a JSON object and `more` starts
        another, the two are read as one.

        Raises `ValueError` if the last message is not a reply, or if `edit` has replaced its
        `text`.
        """
        last = self._timeline.last_reply()
        reasoning = _checked_text(reasoning or "")
        utterance = replies.continued(last.utterance, self._read(more), reasoning, self.world)
        return self._timeline.replace(last, utterance, self.seed)

    def _repair(self) -> Repair:
        last = self._timeline.last_reply()
        return Repair(self.world, last, self.world.view(self._timeline.state_before(last)))

    def repair_request(self) -> str | None:
        """Return the text that asks the model to correct its last reply's faulty directives.

        It is `None` if there is no fault that has not been asked about already.
        `prompt(purpose="repair")` ends with this text. Raises `ValueError` if the last message is
        not a reply.
        """
        return self._repair().request()

    def needs_repair(self) -> bool:
        """Return whether asking the model could mend a fault of the last reply.

            if chat.needs_repair():
                chat.amend(ask_a_model(chat.prompt(purpose="repair")))

        A write that can only be left out, such as one to a read-only variable, needs no repair.
        Raises `ValueError` if the last message is not a reply.
        """
        return self._repair().may_mend()

    def amend(self, answer: str | Reply) -> Turn:
        """Correct the last reply with the model's answer to a repair, and return the updated turn.

            chat.receive("You land badly. [hp: -5 (a bruise)]")
            turn = chat.amend("Sorry! [hp: -5]")
            turn.applied  # (Subtract(path=("hp",), value=5),)

        Each correction applies where its fault stood. The answer's story is ignored. A write that
        corrects no fault, or that the turn has made already, is skipped with a note. Raises
        `ValueError` if the last message is not a reply.
        """
        utterance = self._repair().amended(self._read(answer))
        return self._timeline.replace(self._timeline.last_reply(), utterance, self.seed)

    def attach(self, writes: Writes) -> Turn:
        """Add writes from outside its text to the last reply, and return the updated turn.

            chat.attach("[gold: +3]")
            chat.attach({"stateChanges": [{"variableId": "gold", "operation": "add", "value": 3}]})
            chat.attach([Add("gold", 3)])

        `writes` are directives, a tool call's arguments (as text or decoded), a parsed `Reply`, or
        effects. They count as the model's, so its access rules hold. The turn is played again from
        the state before it, so each rule still fires once.

        Raises `ValueError` if the last message is not a reply, and `TypeError` for an effect that
        only `apply` takes or that could not be saved.
        """
        last = self._timeline.last_reply()
        utterance = replies.attached(last.utterance, self._attachment(writes), self.world)
        return self._timeline.replace(last, utterance, self.seed)

    def _attachment(self, writes: Writes) -> Attachment:
        if isinstance(writes, str):
            writes = replies.read_writes(writes, self.world)
        elif isinstance(writes, Mapping):
            writes = parse_tool_call(writes, self.world)
        if isinstance(writes, Reply):
            return replies.attachment_of(writes)
        effects = self._checked_effects(writes)
        for effect in effects:
            if isinstance(effect, MemoryEffect | TrackFinished):
                raise TypeError(f"no reply may have {effect!r}: give it to `apply`")
        return replies.attachment_of(effects)

    # The host's own turns

    def _add_for_host(self, **fields: Any) -> Turn:
        return self._timeline.add(Utterance("host", at=self._now(), **fields), self.seed)

    def _checked_effects(self, given: Iterable[Effect]) -> tuple[Effect, ...]:
        """The host's effects as a tuple. Raises for an unknown id, or if a save cannot hold one."""
        effects = tuple(given)
        for effect in effects:
            expect("an effect", effect, Effect)
            if isinstance(effect, Switch) and effect.id not in self.world.ids[effect.kind]:
                raise ValueError(f"the world has no {effect.kind} {effect.id!r}")
        self.world.derived(EffectCodec).check(effects)
        return effects

    def apply(self, effects: Iterable[Effect]) -> Turn:
        """Change the state as the host, in a turn of its own, and return that turn.

            chat.apply([Set("hp", 100), Add("gold", 10)])

        The model's access rules do not hold. Formulas are computed again, but no rule fires. A
        write that the state refuses is described in `turn.diagnostics`.

        Raises `TypeError` for an effect that could not be saved, and `ValueError` for a switch
        whose id the world lacks.
        """
        return self._add_for_host(effects=self._checked_effects(effects))

    def switch_entry(self, id: str, on: bool = True) -> Turn:
        """Switch a world's entry on or off, whatever its `enabled` says, and return the turn.

        Raises `ValueError` if the world has no entry with this id.
        """
        return self.apply([SwitchEntry(id, on)])

    def track_finished(self, track: str) -> Turn:
        """Tell the game that the audio track with this id has ended, and return the turn.

        The next track of its chain starts, and rules get the event `audio:track-ended`.
        """
        expect("a track's id", track, str)
        event = GameEvent(TRACK_ENDED, {"trackId": track})
        return self._add_for_host(effects=(TrackFinished(track),), event=event)

    def act(self, id: str, params: Mapping[str, Any] | None = None) -> Turn:
        """Press the button with this action id, run the rules that wait for it, and return the
        turn.

            turn = chat.act("buy", {"item": "rope"})
            turn.fired  # the ids of the rules that fired

        `params` is JSON that those rules can read. The state's count of turns does not advance.
        """
        expect("an action's id", id, str)
        expect("params", params, Mapping, NoneType)
        fields: dict[str, object] = {"actionId": id}
        if params is not None:
            fields["params"] = params
        return self.emit(ACTION, fields)

    def emit(self, type: str, fields: Mapping[str, Any] = FrozenDict()) -> Turn:
        """Raise an event of the host's own, run the rules that wait for it, and return the turn.

        `type` is the event's name, such as `"clock:every"`, and `fields` is JSON that the rules can
        read. Raises `YuminaError` if `fields` is not JSON within the limits.
        """
        expect("an event's type", type, str)
        expect("an event's fields", fields, Mapping)
        return self._add_for_host(event=GameEvent(type, _checked_json(fields)))

    # Going back

    def rewind(self, count: int = 1) -> tuple[Turn, ...]:
        """Undo the last `count` turns, and return them, oldest first.

            dropped = chat.rewind(2)  # the player's message and the reply
            chat.replay(dropped)      # put them back

        The turns of `apply` and `act` count too. Variables whose scope is `setup` keep their
        values. Raises `ValueError` if `count` is negative or more than the chat holds.
        """
        if not 0 <= count <= len(self._timeline.turns):
            raise ValueError(f"cannot rewind {count} of {len(self._timeline.turns)} turn(s)")
        return self._timeline.rewind(count)

    def undone_on_error(self) -> AbstractContextManager[None]:
        """Return a context manager that puts the turns back as they were if its block raises.

            with chat.undone_on_error():
                chat.say("I open the door.")
                chat.receive(ask_a_model(chat.prompt()))  # if this fails, the message goes too

        The exception is not swallowed.
        """
        return self._timeline.undone_on_error()

    def replay(self, turns: Iterable[Turn]) -> tuple[Turn, ...]:
        """Add turns again, such as those that `rewind` returned, and return them as they are now.

        A turn that goes back to the very place that it was dropped from keeps its outcome. For any
        other, its effects apply and the rules run on the current state.
        """
        return tuple(self._timeline.replay(turn, self.seed) for turn in turns)

    def choose(self, turn: Turn | int, index: int) -> Turn:
        """Switch a turn to the one of its `alternatives` at `index`, and return the updated turn.

            chat.receive("You fall.")
            turn = chat.receive("You land well.", alternative=True)
            chat.choose(turn, 0).text  # "You fall."

        `turn` is a turn or its number. All later turns are played again. Raises `ValueError` if
        there is no such turn or alternative.
        """
        turn = self.turn(turn)
        others = list(turn.alternatives)
        if not 0 <= index < len(others):
            raise ValueError(f"this turn has no alternative {index}")
        utterance = others.pop(index)
        return self._timeline.replace(
            turn, utterance, self.seed, others=tuple(others), choice=index
        )

    def edit(
        self,
        turn: Turn | int,
        source: str | None = None,
        *,
        text: str | None = None,
        data: Any = MISSING,
    ) -> Turn:
        """Change a message, and return the updated turn.

            chat.edit(turn, "You slip. [hp: -1]")  # the state changes too
            chat.edit(turn, text="You stumble.")   # only the words change

        - `turn`: a turn or its number.
        - `source`: the message as it would have been written. A reply's directives are read anew,
          and this turn and all later ones are played again.
        - `text`: what is shown and sent to the model. Nothing that has happened changes.
        - `data`: the new `turn.data`.

        Raises `ValueError` if the chat does not hold the turn, or if a `source` or a `text` is
        given for a turn whose role is `"host"`.
        """
        turn = self.turn(turn)
        utterance = turn.utterance
        if turn.role == "host" and (source is not None or text is not None):
            raise ValueError("that turn is not a message")
        plays_again = False
        if source is not None and source != turn.source:
            plays_again = True
            if turn.role == "character":
                utterance = replies.rewritten(utterance, self._read(source), self.world)
            else:
                utterance = attrs.evolve(utterance, source=_checked_text(source), text=source)
        if text is not None:
            utterance = attrs.evolve(utterance, text=_checked_text(text))
        if data is not MISSING:
            utterance = attrs.evolve(utterance, data=_checked_json(data))
        if plays_again:
            return self._timeline.replace(turn, utterance, self.seed)
        return self._timeline.restate(turn, utterance, self.seed)

    # Prompts

    def prompt(
        self,
        last: int | None = None,
        report: Report | None = None,
        *,
        budget: int | None = None,
        count: Count | None = None,
        purpose: Purpose = "reply",
        speaker: str | None = None,
        layout: Layout = "alternating",
        writes: WriteStyle | None = None,
    ) -> list[Any]:
        """Return the messages to send to the model next.

            messages = chat.prompt(budget=8000)
            client.chat.completions.create(model="…", messages=messages)

        Each message is a `dict` of `role` and `content`. It is typed as `Any` so that every SDK
        accepts it. A prompt changes no turn, and within one turn its dice fall the same way.

        - `last`: send at most this many messages of the history.
        - `report`: gets this prompt's diagnostics, in place of the chat's own `report`.
        - `budget`: the most tokens that the contents may add up to; by default the world's
          `maxContext`. Keep it the same from turn to turn, and most of each prompt will hit your
          provider's cache. History is dropped in large steps for that reason.
        - `count`: a function that gives a text's size in tokens. The default is an estimate.
        - `purpose`: what to ask for. Give the answer for a `"reply"` or an `"alternative"` to
          `receive`, for a `"continuation"` to `extend`, for a `"repair"` to `amend`, and for
          `"extract"` (the writes that the last reply implies) to `attach`.
        - `speaker`: the character to ask for by name, who is also `{{char}}`.
        - `layout`: `"alternating"` gives one system message, then user and assistant in turn.
          `"roles"` gives each part a message of its own, which many servers refuse or cut short.
        - `writes`: the style of writes that the prompt teaches, in place of the world's.

        Raises `YuminaError` if what must be sent does not fit the budget. Raises `ValueError` for
        an unknown option, or if the purpose has no last reply, or no fault, to ask about.
        """
        options = PromptOptions(
            last, report or self._report, layout, budget, count, purpose, speaker, writes
        )
        return self._prompter.fit(self, self._timeline, options).messages

    def prompt_parts(
        self,
        last: int | None = None,
        report: Report | None = None,
        *,
        budget: int | None = None,
        count: Count | None = None,
        purpose: Purpose = "reply",
        speaker: str | None = None,
        layout: Layout = "alternating",
        writes: WriteStyle | None = None,
    ) -> list[PromptPart]:
        """Return the parts that `prompt` would join into messages, for a layout of your own.

        Each part has a `label`, such as `"guide"`, `"lore"` or `"history"`, a `role` and its
        `content`. The arguments and the errors are those of `prompt`.
        """
        options = PromptOptions(
            last, report or self._report, layout, budget, count, purpose, speaker, writes
        )
        return self._prompter.fit(self, self._timeline, options).parts()

    def explain_entries(self) -> list[Verdict]:
        """Return a verdict for each of the world's entries: why the next prompt has it, or does
        not.

        The next prompt is taken to have the same options as the last, such as its `budget`.
        """
        return self._prompter.verdicts(self, self._timeline)

    def explain_rules(self, turn: Turn | None = None) -> list[Verdict]:
        """Return a verdict for each of the world's rules: why it fired in a turn, or did not.

        The default `turn` is the last reply or event. Raises `ValueError` for a turn that is not
        one of the current `turns`.
        """
        return self._timeline.explain(turn, self.seed)

    def left_out(self) -> tuple[Turn, ...]:
        """Return the messages that the last prompt had no room for, and that no summary covers.

        Have a model sum them up, and pass its text to `summarize`.
        """
        history = self._timeline.history
        return tuple(history.turns[history.unsummarized : self._timeline.left_out])

    @property
    def summary(self) -> str:
        """The text that prompts send in place of the oldest turns, or `""` if there is none."""
        summaries = self._timeline.history.summaries
        return summaries[-1].text if summaries else ""

    def summarize(self, text: str, through: Turn | int | None = None) -> Turn:
        """Have prompts send `text` in place of the oldest messages, and return the summary's turn.

            if old_turns := chat.left_out():
                chat.summarize(sum_up(chat.summary, old_turns))

        The text replaces the previous `summary`, so it should retell that too. It covers all that
        is `left_out`, or else every turn up to and including `through`. If those messages are
        changed later, the summary is withdrawn.

        Raises `ValueError` if the text is blank, or if the chat was resumed without some turns that
        the summary would have to cover.
        """
        timeline, history = self._timeline, self._timeline.history
        if not _checked_text(text).strip():
            raise ValueError("a blank summary would lose the story")
        reached = history.summaries[-1].through if history.summaries else 0
        if through is None and reached < timeline.start.number:
            raise ValueError(
                f"no summary has the turns from {reached + 1} on, and this chat lacks them: "
                "resume from earlier records, or say `through` which turn yours goes"
            )
        covered_count = max(timeline.left_out, history.unsummarized)
        if through is not None:
            number = self.turn(through).number
        elif covered := history.turns[:covered_count]:
            number = covered[-1].number
        else:
            number = timeline.start.number
        return self._add_for_host(summary=Summary(text, number))

    # Saves and records

    def _settings(self) -> ChatSettings:
        """The settings to store. Raises `TypeError` for one that could not be loaded again."""
        expect("persona", self.persona, Persona, NoneType)
        expect("model", self.model, str, NoneType)
        expect("seed", self.seed, int)
        return ChatSettings(self.seed, self.persona, self.model, self._game.runs_rules)

    def to_dict(self) -> dict[str, Any]:
        """Return the whole game as JSON data, which `from_dict` reads. The world is not in it."""
        return write_save(self._timeline, self._settings(), self.world)

    def save(self, path: FilePath) -> None:
        """Write the game to a JSON file, which `load` reads.

        A crash leaves the old file or the new one, whole. Raises `ValueError` if the chat was
        resumed without its first turns, and `YuminaError` if the save is over the size limit.
        """
        if self._timeline.start.number:
            raise ValueError("a save would lose the first turns: resume from all of the records")
        data = write_json(self.to_dict()).encode() + b"\n"
        if len(data) > limits.SAVE_BYTES:
            raise YuminaError([file_too_large(limits.SAVE_BYTES)])
        write_atomically(path, data)

    def new_records(self, since: int | None = None) -> list[dict[str, Any]]:
        """Return a JSON record for each turn that is new or changed, to append to a database.

            log += chat.new_records()
            recent = [record for record in log if record["number"] >= log[-1]["needs"]]
            resumed = Chat.from_records(recent, world)

        Each call gives what has happened since the previous call, or since `from_records`. Only
        append: a record replaces all earlier ones with its `number` or a higher one. If storing
        them fails, pass the `number` of the first lost record as `since` to get them again.
        """
        expect("since", since, int, NoneType)
        needed = self._timeline.history.first_read(*self._reach(0))
        return self._journal.write(self._timeline, self._settings(), needed, since)

    def is_stored_as(self, last_record: Mapping[str, Any]) -> bool:
        """Return whether the stored game that ends in `last_record` is exactly this chat.

        Ask this before you reuse a chat that you kept between requests. It is `False` if another
        process has played on, or if this chat has changes that `new_records` has not given yet.
        """
        return self._journal.ends_in(last_record, self._timeline, self._settings())

    @classmethod
    def load(
        cls, path: FilePath, world: World, library: InjectionLibrary | None = None, **options: Any
    ) -> "Chat":
        """Read a game from a file that `save` wrote.

            chat.save("game.json")
            chat = Chat.load("game.json", world)

        A save holds neither the `world` nor the `library`, and the world may have been edited
        since. `options` are the arguments of `Chat` that a save lacks (`clock`, `extra` and
        `report`), and `rules`, which overrides the saved setting.

        Raises `YuminaError` if the save is damaged, or if its state no longer fits the world's
        types.
        """
        with faults_in(path):
            fields = fields_of_save(read_text(path, limits.SAVE_BYTES))
            save = read_save(fields, world, options.get("rules"))
        return cls._loaded(save, world, library, options)

    @classmethod
    def from_dict(
        cls,
        data: Mapping[str, Any],
        world: World,
        library: InjectionLibrary | None = None,
        **options: Any,
    ) -> "Chat":
        """Read a game from what `to_dict` returned. The other arguments and errors are `load`'s."""
        save = read_save(fields_of(data), world, options.get("rules"))
        return cls._loaded(save, world, library, options)

    @classmethod
    def from_records(
        cls,
        records: Iterable[Mapping[str, Any]],
        world: World,
        library: InjectionLibrary | None = None,
        **options: Any,
    ) -> "Chat":
        """Resume a game from the records that `new_records` gave, in the order written.

        Pass all the records, or only those whose `number` is at least the `needs` of the last one.
        The chat then holds only their turns, so `rewind` and `edit` reach no further back. The
        other arguments are those of `load`.

        Raises `YuminaError` if a record is missing or damaged.
        """
        save, stored = read_records(records, world, options.get("rules"))
        chat = cls(world, library, _saved=save, **save.settings._asdict() | options)
        chat._journal.resume(chat._timeline, chat._settings(), stored)
        if not stored.fits_world:  # the records are all written again, so this is said only once
            chat._report_undeclared()
        chat._report_unfit_values()
        return chat

    @classmethod
    def _loaded(
        cls, save: Save, world: World, library: InjectionLibrary | None, options: dict[str, Any]
    ) -> "Chat":
        chat = cls(world, library, _saved=save, **save.settings._asdict() | options)
        chat._report_world_faults()
        chat._report_undeclared()
        chat._report_unfit_values()
        return chat

    def _restore(self, save: Save) -> None:
        self._timeline = Timeline(self._game, save.start, save.summary)
        for turn in save.turns:
            self._timeline.append(turn)
        self._timeline.pending = save.pending

    def _report_undeclared(self) -> None:
        """Warn of each saved variable that the world no longer declares."""
        for id in self.state.variables:
            if id in self.world.ids["variable"]:
                continue
            message = phrase(
                "the save has `{name}`, which the world no longer declares", name=excerpt(id)
            )
            advice = phrase(
                "it is kept; if it was renamed, add this id to the variable's `formerIds`"
            )
            self._report(Diagnostic(codes.UNKNOWN_VARIABLE, message, None, "warning", advice))

    def _report_unfit_values(self) -> None:
        """Report each saved value that does not fit the world as it is now."""
        for diagnostic in self._timeline.last.recorded_state().mismatches:
            self._report(diagnostic)

    def __reduce__(self) -> tuple[Any, ...]:
        options = {"clock": self._clock, "report": self._report}
        return _unpickle, (self.to_dict(), self.world, self.library, self.extra, options)


def _unpickle(
    data: Mapping[str, Any],
    world: World,
    library: InjectionLibrary | None,
    extra: Mapping[str, Any],
    options: dict[str, Any],
) -> Chat:
    return Chat.from_dict(data, world, library, extra=extra, **options)


def _system_clock() -> datetime:
    return datetime.now().astimezone()


def _checked_text(text: str) -> str:
    expect("a message", text, str)
    if len(text) > limits.TEXT_LENGTH:
        raise YuminaError([too_long()])
    return text


def _checked_json(data: Any) -> Any:
    """The host's data as an immutable JSON value. Raises `YuminaError` if it cannot be one."""
    try:
        return admit(data)
    except Refusal as refusal:
        raise YuminaError([refusal.at(None)]) from None
