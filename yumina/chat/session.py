"""A whole game: its turns, with its prompts and its saves."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from types import NoneType
from typing import Any

from yumina.chat.opening import expect
from yumina.chat.play import Play, checked_text
from yumina.chat.prompter import Order, Prompter, Purpose
from yumina.chat.saves.journal import read_records, write_records
from yumina.chat.saves.save import Save, Settings, read_save, write_save
from yumina.chat.turns import Summary, Turn, Utterance
from yumina.files.text import FilePath, faults_in, file_too_large, read_text, write_atomically
from yumina.injection.library import InjectionLibrary
from yumina.prompt.budget import Count
from yumina.prompt.layouts import LAYOUTS, Layout, PromptMessage
from yumina.prompt.parts import PromptPart
from yumina.state.state_file import fields_of, fields_of_save
from yumina.syntax import limits
from yumina.syntax.diagnostics import Report, YuminaError
from yumina.syntax.literals import write_json
from yumina.world.events import Verdict
from yumina.world.world import World


class Chat(Play):
    """`greeting` is the index, id or name of an enabled greeting, or `None` for no greeting.

    `extra` is what a host's macros see as `context.extra`. Faults in the world's and the library's
    templates go to `report`, else to the logger `yumina`. A reply's faults are in its `Turn`.
    With `rules=False`, the world's rules, reactions and formulas are left to the host.
    """

    _recorded: tuple[int, Settings] | None = None
    """The last number and the settings that the host's records have."""

    @cached_property
    def _prompter(self) -> Prompter:
        return Prompter()

    def prompt(
        self,
        last: int | None = None,
        report: Report | None = None,
        *,
        budget: int | None = None,
        count: Count | None = None,
        purpose: Purpose = "reply",
        layout: Layout = "alternating",
    ) -> list[PromptMessage]:
        """The messages to send next. Their contents add up to at most `budget`, by `count`.

        It changes no turn, and within one turn its dice fall the same way. The layout `roles`
        gives each part a message of its own, which many servers refuse or cut short.
        """
        parts = self.prompt_parts(
            last, report, budget=budget, count=count, purpose=purpose, layout=layout
        )
        return LAYOUTS[layout](parts, self.world.locale)

    def prompt_parts(
        self,
        last: int | None = None,
        report: Report | None = None,
        *,
        budget: int | None = None,
        count: Count | None = None,
        purpose: Purpose = "reply",
        layout: Layout = "alternating",
    ) -> list[PromptPart]:
        """What that prompt is made of, each part with its label, for a layout of your own."""
        expect("budget", budget, int, NoneType)
        order = Order(last, report or self._report, layout, budget, count, purpose)
        return self._prompter.parts(self, self._timeline, order)

    def explain_entries(self) -> list[Verdict]:
        """Why each entry is in the next prompt, or is not, if it has the last one's budget."""
        return self._prompter.verdicts(self, self._timeline)

    def left_out(self) -> tuple[Turn, ...]:
        """The messages that the last prompt had no room for, and that no summary stands for."""
        history = self._timeline.history
        return tuple(history.turns[history.unsummarized : history.left_out])

    @property
    def summary(self) -> str:
        return next((each.text for each in self._timeline.history.summaries[-1:]), "")

    def summarize(self, text: str, through: Turn | int | None = None) -> Turn:
        """Send this in place of the last summary, and of all that is `left_out` or `through`."""
        history = self._timeline.history
        if not checked_text(text).strip():
            raise ValueError("a blank summary would lose the story")
        reached = history.summaries[-1].through if history.summaries else 0
        if through is None and reached < self._timeline.start.number:
            raise ValueError(
                f"no summary has the turns from {reached + 1} on, and this chat lacks them: "
                "resume from earlier records, or say `through` which turn yours goes"
            )
        covered = history.turns[: max(history.left_out, history.unsummarized)][-1:]
        last = [self.turn(through)] if through is not None else covered
        number = max((turn.number for turn in last), default=self._timeline.start.number)
        return self._add(Utterance("host", summary=Summary(text, number)))

    def _settings(self) -> Settings:
        self._check_settings()
        timeline = self._timeline
        window = None if timeline.window in timeline.history.windows[-1:] else timeline.window
        return Settings(
            self.seed, self.persona, self.model, self._game.runs_rules, timeline.kept, window
        )

    def to_dict(self) -> dict[str, Any]:
        timeline = self._timeline
        save = Save(self._settings(), timeline.start, timeline.summary_before(0), timeline.turns)
        return write_save(save, self.world.language)

    def new_records(self) -> list[dict[str, Any]]:
        """What to append to a database since the last call, or since `from_records`."""
        settings, timeline = self._settings(), self._timeline
        last, first = timeline.last.number, timeline.untouched + 1
        recorded_last, recorded_settings = self._recorded or (-1, None)
        is_restated = recorded_settings != settings or first <= recorded_last
        first = min(first, last) if is_restated else first
        needed = timeline.history.first_read(self._needed(0))
        records = write_records(timeline, settings, first, needed, is_restated, self.world.language)
        timeline.untouched, self._recorded = last, (last, settings)
        return records

    def save(self, path: FilePath) -> None:
        """Write the chat so that a crash leaves the old file or the new one, whole."""
        if self._timeline.start.number:
            raise ValueError("a save would lose the first turns: resume from all of the records")
        data = write_json(self.to_dict()).encode() + b"\n"
        if len(data) > limits.SAVE_BYTES:
            raise YuminaError([file_too_large(limits.SAVE_BYTES)])
        write_atomically(path, data)

    @classmethod
    def load(
        cls, path: FilePath, world: World, library: InjectionLibrary | None = None, **options: Any
    ) -> "Chat":
        """`options` are `clock`, `extra` and `report`, which a save does not hold, and `rules`."""
        with faults_in(path):
            fields = fields_of_save(read_text(path, limits.SAVE_BYTES))
            save = read_save(fields, world, options.get("rules"))
        return cls._restore(save, world, library, options)

    @classmethod
    def from_dict(
        cls,
        data: Mapping[str, Any],
        world: World,
        library: InjectionLibrary | None = None,
        **options: Any,
    ) -> "Chat":
        save = read_save(fields_of(data), world, options.get("rules"))
        return cls._restore(save, world, library, options)

    @classmethod
    def from_records(
        cls,
        records: Iterable[Mapping[str, Any]],
        world: World,
        library: InjectionLibrary | None = None,
        **options: Any,
    ) -> "Chat":
        """Resume from all of a chat's records, or from the recent ones, in the order written."""
        save, is_complete = read_records(records, world, options.get("rules"))
        chat = cls._restore(save, world, library, options)
        if is_complete:  # else they are all written again, with the variables that they lack
            chat._timeline.untouched = last = chat._timeline.last.number
            chat._recorded = last, chat._settings()
        return chat

    @classmethod
    def _restore(
        cls, save: Save, world: World, library: InjectionLibrary | None, options: dict[str, Any]
    ) -> "Chat":
        seed, persona, model, rules, *_ = save.settings
        saved: dict[str, Any] = {"seed": seed, "persona": persona, "model": model, "rules": rules}
        return cls(world, library, greeting=None, _saved=save, **(saved | options))

    def __reduce__(self) -> tuple[Any, ...]:
        options = {"clock": self._clock, "report": self._report}
        return _unpickle, (self.to_dict(), self.world, self.library, self.extra, options)


def _unpickle(data: Any, world: World, library: Any, extra: Any, options: dict[str, Any]) -> Chat:
    return Chat.from_dict(data, world, library, extra=extra, **options)
