"""`Chat`: one game in progress. It checks a host's arguments, and hands the work to its parts."""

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

        chat = Chat(world)
        chat.say("I climb the stairs.")
        turn = chat.receive(ask_a_model(chat.prompt()))

    `greeting` is the index, id or name of an enabled greeting, or `None` for no greeting. `extra`
    is what a host's macros see as `context.extra`. Faults in the world's and the library's
    templates go to `report`, else to the logger `yumina`; a reply's faults are in its `Turn`. With
    `rules=False`, the world's rules, reactions and formulas are left to the host.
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
        self.world, self.library = world, library
        self.persona, self.model, self.extra = persona, model, dict(extra)
        self.seed = random.getrandbits(48) if seed is None else seed
        self._clock, self._report = clock or _system_clock, report or log_diagnostic
        self._game = Game(world, bool(rules), self._report)
        self._settings()
        self._prompter, self._journal = Prompter(world), Journal(world)
        if _saved is not None:
            self._restore(_saved)
            return
        entry = None if greeting is None else choose_greeting(world, greeting)
        self._report_world_faults()
        self._start_from(entry)
        self._greet(entry, self._render_greeting(entry) if entry else None)

    def _report_world_faults(self) -> None:
        for fault in self.world.faults if self._game.runs_rules else ():
            self._report(fault)

    @property
    def turns(self) -> tuple[Turn, ...]:
        """Every message, button press and write by the host, in order."""
        return tuple(self._timeline.turns)

    @property
    def state(self) -> State:
        return self._timeline.state

    def state_before_reply(self) -> State:
        """The state in which the last reply was written, and in which an alternative would be."""
        return self._timeline.state_before(self._timeline.last_reply())

    def turn(self, number: Turn | int) -> Turn:
        """The turn with this number, or this turn, as it is now."""
        expect("a turn", number, int, Turn)
        return self._timeline.turns[self._timeline.index_of(number)]

    def context(self, last: int | None = None, **fields: Any) -> Context:
        """What templates see now. With `last`, it has only the messages that matter to a prompt.

        `fields` take the place of the chat's own.
        """
        state, history = self.state, self._timeline.history
        own = {
            "state": state,
            "model": self.model,
            "persona": self.persona,
            "extra": self.extra,
            "now": self._now(),
            "rng": random.Random(f"{self.seed}:{state.turn_count}"),
            "messages": history.messages if last is None else history.needed(*self._reach(last)),
        }
        return self.world.context(**own | fields)

    def _reach(self, sent: int) -> tuple[int, int]:
        """How many messages and rounds a prompt reads, if so many messages are `sent`."""
        rounds = max(self.library.most_rounds if self.library else 0, 2)
        return max(sent, self.world.settings.scan_depth), rounds

    def _now(self) -> datetime:
        now = self._clock()
        expect("the clock's time", now, datetime)
        return now

    # The opening

    def _start_from(self, greeting: Entry | None) -> None:
        player = (self.persona and self.persona.name) or self.world.settings.player_name
        start = Step.first(starting_state(self.world, self._game.schema, greeting, player))
        self._timeline = Timeline(self._game, start)

    def _render_greeting(self, entry: Entry) -> Reply:
        context, start = self.context(messages=()), self._timeline.start.state
        return read_greeting(self.world, entry, context, self._report, start)

    def _greet(self, entry: Entry | None, reply: Reply | None) -> None:
        """With no greeting, the session's start is a turn only if it sets a rule off."""
        event = GameEvent(SESSION_START)
        if reply is not None:
            hidden = entry is not None and bool(self.world.view(self.state).obstacle(entry))
            said = replies.answered(reply, at=self._now(), hidden=hidden, event=event)
            self._timeline.add(said, self.seed)
        elif self._game.has_rules and not self._add_for_host(event=event).fired:
            self._timeline.rewind(1)

    def change_greeting(self, greeting: int | str | None, *, text: str | None = None) -> None:
        """Open the chat with another greeting, or with `text` in its place, and replay the rest.

        Its macros see what the host has done before the first message.
        """
        expect("a greeting's text", text, str, NoneType)
        if self._timeline.start.number:
            raise ValueError("this chat does not hold its first turns")
        entry = None if greeting is None else choose_greeting(self.world, greeting)
        given = None if text is None else parse_reply(text, self.world)
        later, setup = self._timeline.turns, self._timeline.setup_values
        if later and (later[0].role == "character" or later[0].event == GameEvent(SESSION_START)):
            later = later[1:]
        self._start_from(entry)
        if entry is not None and given is None:
            if setting_up := list(takewhile(lambda turn: turn.role == "host", later)):
                self._greet(entry, parse_reply("", self.world))
                self.replay(setting_up)
            self._timeline.keep(setup)
            given = self._render_greeting(entry)
            self._start_from(entry)
        self._greet(entry, given)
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
        """Add a player's message, or the host's. It is never searched for directives."""
        if role not in ("user", "system"):
            raise ValueError(f'a role is "user" or "system", not {role!r}')
        said = Utterance(
            role,
            _checked_text(text),
            text,
            at=self._now(),
            hidden=bool(hidden),
            data=_plain(data),
            speaker=checked_speaker(speaker),
        )
        return self._timeline.add(said, self.seed)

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
        """Add a model's reply, as text or as a finished stream's `Reply`, and apply its effects.

        `reasoning` is what the API sent apart, and `effects` are writes to `attach`. An
        `alternative` takes the last reply's place, and by default has its speaker.
        """
        if alternative and speaker is None:
            speaker = self._timeline.last_reply().speaker
        said = replies.answered(
            self._read(reply),
            _checked_text(reasoning or ""),
            checked_speaker(speaker),
            at=self._now(),
            hidden=bool(hidden),
            data=_plain(data),
        )
        if effects is not None:
            said = replies.attached(said, self._attachment(effects), self.world)
        add = self._timeline.add_alternative if alternative else self._timeline.add_reply
        return add(said, self.seed)

    def _read(self, reply: str | Reply) -> Reply:
        expect("a reply", reply, str, Reply)
        return parse_reply(reply, self.world) if isinstance(reply, str) else reply

    def stream(
        self, purpose: Purpose = "reply", *, speaker: str | None = None, in_reasoning: bool = False
    ) -> TurnStream:
        """A stream for the answer to the prompt that has this `purpose` and `speaker`.

        It changes no turn. Give its `reply` to `receive`, or for a continuation to `extend`.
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
        """Go on with a last reply that was cut off. It becomes what the uncut text would give."""
        last, thought = self._timeline.last_reply(), _checked_text(reasoning or "")
        said = replies.continued(last.utterance, self._read(more), thought, self.world)
        return self._timeline.replace(last, said, self.seed)

    def _repair(self) -> Repair:
        last = self._timeline.last_reply()
        return Repair(self.world, last, self.world.view(self._timeline.state_before(last)))

    def repair_request(self) -> str | None:
        """What to tell the model about the last reply's faulty directives, if it has any."""
        return self._repair().request()

    def needs_repair(self) -> bool:
        """Whether a repair could mend anything. A write that can only be left out needs none."""
        return self._repair().may_mend()

    def amend(self, answer: str | Reply) -> Turn:
        """Add the corrections in the model's answer to its last reply. None applies twice."""
        said = self._repair().amended(self._read(answer))
        return self._timeline.replace(self._timeline.last_reply(), said, self.seed)

    def attach(self, writes: Writes) -> Turn:
        """Add writes from outside its text, such as a tool call's, to the last reply.

        They obey the model's access, and the turn is played again, so each rule fires once.
        """
        last = self._timeline.last_reply()
        said = replies.attached(last.utterance, self._attachment(writes), self.world)
        return self._timeline.replace(last, said, self.seed)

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
        effects = tuple(given)
        for effect in effects:
            expect("an effect", effect, Effect)
            if isinstance(effect, Switch) and effect.id not in self.world.ids[effect.kind]:
                raise ValueError(f"the world has no {effect.kind} {effect.id!r}")
        self.world.derived(EffectCodec).check(effects)
        return effects

    def apply(self, effects: Iterable[Effect]) -> Turn:
        """Write as the host, which skips the access rules and fires no rule."""
        return self._add_for_host(effects=self._checked_effects(effects))

    def switch_entry(self, id: str, on: bool = True) -> Turn:
        """Override an entry's `enabled`."""
        return self.apply([SwitchEntry(id, on)])

    def track_finished(self, track: str) -> Turn:
        """Say that a track has played to its end. The next of its chain starts, and rules hear."""
        expect("a track's id", track, str)
        event = GameEvent(TRACK_ENDED, {"trackId": track})
        return self._add_for_host(effects=(TrackFinished(track),), event=event)

    def act(self, id: str, params: Mapping[str, Any] | None = None) -> Turn:
        """Press a button. No turn of the game passes."""
        expect("an action's id", id, str)
        expect("params", params, Mapping, NoneType)
        return self.emit(ACTION, {"actionId": id} | ({} if params is None else {"params": params}))

    def emit(self, type: str, fields: Mapping[str, Any] = FrozenDict()) -> Turn:
        """Raise an event of the host's own, such as `clock:every`."""
        expect("an event's type", type, str)
        expect("an event's fields", fields, Mapping)
        return self._add_for_host(event=GameEvent(type, _plain(fields)))

    # Going back

    def rewind(self, count: int = 1) -> tuple[Turn, ...]:
        """Drop the last turns, and return them for `replay`."""
        if not 0 <= count <= len(self._timeline.turns):
            raise ValueError(f"cannot rewind {count} of {len(self._timeline.turns)} turn(s)")
        return self._timeline.rewind(count)

    def undone_on_error(self) -> AbstractContextManager[None]:
        """A block that adds or changes turns. If it raises, the chat is as it was before."""
        return self._timeline.undone_on_error()

    def replay(self, turns: Iterable[Turn]) -> tuple[Turn, ...]:
        """Add turns again. Their effects apply, and rules run, on the state as it is now.

        A turn that goes back to the very place that it was dropped from keeps its outcome.
        """
        return tuple(self._timeline.replay(turn, self.seed) for turn in turns)

    def choose(self, turn: Turn | int, index: int) -> Turn:
        """Switch a turn to one of its `alternatives`, and play the later turns again."""
        others = list((turn := self.turn(turn)).alternatives)
        if not 0 <= index < len(others):
            raise ValueError(f"this turn has no alternative {index}")
        said = others.pop(index)
        return self._timeline.replace(turn, said, self.seed, others=tuple(others), choice=index)

    def edit(
        self,
        turn: Turn | int,
        source: str | None = None,
        *,
        text: str | None = None,
        data: Any = MISSING,
    ) -> Turn:
        """Change a message. A new `source` is played, and so are the later turns, again.

        A new `text` or `data` leaves all that has happened as it is.
        """
        said = (turn := self.turn(turn)).utterance
        if turn.role == "host" and (source, text) != (None, None):
            raise ValueError("that turn is not a message")
        if source is None or source == turn.source:
            put = self._timeline.restate
        elif turn.role == "character":
            put, said = (
                self._timeline.replace,
                replies.rewritten(said, self._read(source), self.world),
            )
        else:
            put = self._timeline.replace
            said = attrs.evolve(said, source=_checked_text(source), text=source)
        said = said if text is None else attrs.evolve(said, text=_checked_text(text))
        said = said if data is MISSING else attrs.evolve(said, data=_plain(data))
        return put(turn, said, self.seed)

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
        """The messages to send next. Their contents add up to at most `budget`, by `count`.

        It changes no turn, and within one turn its dice fall the same way. A `speaker` is asked
        for by name, and is `{{char}}`. The layout `roles` gives each part a message of its own,
        which many servers refuse or cut short. `writes` is the way of changing the state that the
        prompt teaches, in place of the world's.

        Each message is a `dict` of `role` and `content`. It is typed as `Any`, since no type of
        ours could pass for that of each SDK.
        """
        order = PromptOptions(
            last, report or self._report, layout, budget, count, purpose, speaker, writes
        )
        return self._prompter.fit(self, self._timeline, order).messages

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
        """What that prompt is made of, each part with its label, for a layout of your own."""
        order = PromptOptions(
            last, report or self._report, layout, budget, count, purpose, speaker, writes
        )
        return self._prompter.fit(self, self._timeline, order).parts()

    def explain_entries(self) -> list[Verdict]:
        """Why each entry is in the next prompt, or is not, if it has the last one's budget."""
        return self._prompter.verdicts(self, self._timeline)

    def explain_rules(self, turn: Turn | None = None) -> list[Verdict]:
        """Why each rule fired or did not, in a turn or in the last reply or event."""
        return self._timeline.explain(turn, self.seed)

    def left_out(self) -> tuple[Turn, ...]:
        """The messages that the last prompt had no room for, and that no summary stands for."""
        history = self._timeline.history
        return tuple(history.turns[history.unsummarized : self._timeline.left_out])

    @property
    def summary(self) -> str:
        """The text that stands for the oldest turns, if any."""
        return next((each.text for each in self._timeline.history.summaries[-1:]), "")

    def summarize(self, text: str, through: Turn | int | None = None) -> Turn:
        """Send this in place of the last summary, and of all that is `left_out` or `through`."""
        timeline, history = self._timeline, self._timeline.history
        if not _checked_text(text).strip():
            raise ValueError("a blank summary would lose the story")
        reached = history.summaries[-1].through if history.summaries else 0
        if through is None and reached < timeline.start.number:
            raise ValueError(
                f"no summary has the turns from {reached + 1} on, and this chat lacks them: "
                "resume from earlier records, or say `through` which turn yours goes"
            )
        covered = history.turns[: max(timeline.left_out, history.unsummarized)][-1:]
        last = [self.turn(through)] if through is not None else covered
        number = max((turn.number for turn in last), default=timeline.start.number)
        return self._add_for_host(summary=Summary(text, number))

    # Saves and records

    def _settings(self) -> ChatSettings:
        """Raises `TypeError` for one that would make a save that cannot be loaded."""
        expect("persona", self.persona, Persona, NoneType)
        expect("model", self.model, str, NoneType)
        expect("seed", self.seed, int)
        return ChatSettings(self.seed, self.persona, self.model, self._game.runs_rules)

    def to_dict(self) -> dict[str, Any]:
        """The whole game as JSON data, for `from_dict`."""
        return write_save(self._timeline, self._settings(), self.world)

    def save(self, path: FilePath) -> None:
        """Write the chat so that a crash leaves the old file or the new one, whole."""
        if self._timeline.start.number:
            raise ValueError("a save would lose the first turns: resume from all of the records")
        data = write_json(self.to_dict()).encode() + b"\n"
        if len(data) > limits.SAVE_BYTES:
            raise YuminaError([file_too_large(limits.SAVE_BYTES)])
        write_atomically(path, data)

    def new_records(self, since: int | None = None) -> list[dict[str, Any]]:
        """What to append to a database since the last call, or since `from_records`.

        If a write has failed, give the `number` of its first record as `since` to get them again.
        """
        expect("since", since, int, NoneType)
        needed = self._timeline.history.first_read(*self._reach(0))
        return self._journal.write(self._timeline, self._settings(), needed, since)

    def is_stored_as(self, last_record: Mapping[str, Any]) -> bool:
        """Whether this chat is the game whose store ends in this record, with nothing to add.

        A chat that was kept between requests is stale if it is not.
        """
        return self._journal.ends_in(last_record, self._timeline, self._settings())

    @classmethod
    def load(
        cls, path: FilePath, world: World, library: InjectionLibrary | None = None, **options: Any
    ) -> "Chat":
        """Read a save. `options` are `clock`, `extra` and `report`, which it lacks, and `rules`."""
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
        """The same for what `to_dict` gave."""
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
        """Resume from all of a chat's records, or from the recent ones, in the order written."""
        save, stored = read_records(records, world, options.get("rules"))
        chat = cls(world, library, _saved=save, **save.settings._asdict() | options)
        chat._journal.resume(chat._timeline, chat._settings(), stored)
        if not stored.fits_world:  # they are all written again, so this is said once
            chat._report_undeclared()
        chat._report_misfits()
        return chat

    @classmethod
    def _loaded(
        cls, save: Save, world: World, library: InjectionLibrary | None, options: dict[str, Any]
    ) -> "Chat":
        chat = cls(world, library, _saved=save, **save.settings._asdict() | options)
        chat._report_world_faults()
        chat._report_undeclared()
        chat._report_misfits()
        return chat

    def _restore(self, save: Save) -> None:
        self._timeline = Timeline(self._game, save.start, save.summary)
        for turn in save.turns:
            self._timeline.append(turn)
        self._timeline.pending = save.pending

    def _report_undeclared(self) -> None:
        for id in (id for id in self.state.variables if id not in self.world.ids["variable"]):
            message = phrase(
                "the save has `{name}`, which the world no longer declares", name=excerpt(id)
            )
            advice = phrase(
                "it is kept; if it was renamed, add this id to the variable's `formerIds`"
            )
            self._report(Diagnostic(codes.UNKNOWN_VARIABLE, message, None, "warning", advice))

    def _report_misfits(self) -> None:
        for misfit in self._timeline.last.recorded_state().misfits:
            self._report(misfit)

    def __reduce__(self) -> tuple[Any, ...]:
        options = {"clock": self._clock, "report": self._report}
        return _unpickle, (self.to_dict(), self.world, self.library, self.extra, options)


def _unpickle(data: Any, world: World, library: Any, extra: Any, options: dict[str, Any]) -> Chat:
    return Chat.from_dict(data, world, library, extra=extra, **options)


def _system_clock() -> datetime:
    return datetime.now().astimezone()


def _checked_text(text: str) -> str:
    expect("a message", text, str)
    if len(text) > limits.TEXT_LENGTH:
        raise YuminaError([too_long()])
    return text


def _plain(data: Any) -> Any:
    try:
        return admit(data)
    except Refusal as refusal:
        raise YuminaError([refusal.at(None)]) from None
