"""The kinds of failure that fuzzing finds, how answers are compared, and a campaign's report."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeVar

import attrs

from yumina.state.effects import Effect
from yumina.state.values import same
from yumina.syntax.messages import phrase, translate
from yumina.world.events import Verdict

_Item = TypeVar("_Item")

Effects = Iterable[Effect | Mapping[str, Any]]
"""Effects as objects, or as their JSON."""

TITLES = {
    "no-start": phrase("the command does not answer a plain reply with one flushed JSON line"),
    "crash": phrase("the parser stopped"),
    "hang": phrase("no answer came in time"),
    "rubbish": phrase("the answer is not a JSON line with `text` and `effects`"),
    "growth": phrase("the time grows faster than the input"),
    "lost-effect": phrase("an effect is missing"),
    "extra-effect": phrase("there is an effect too many"),
    "wrong-effect": phrase("an effect differs"),
    "effect-order": phrase("the effects are in another order"),
    "leaked-text": phrase("the text has more than the story"),
    "lost-text": phrase("story is missing or changed"),
    "spacing": phrase("the text differs in its white space"),
    "invariant": phrase("a promise of the library is broken"),
    "exception": phrase("an exception was raised"),
}
"""The message for each kind of failure."""

_COSTS = {"hang": 20, "crash": 1, "rubbish": 1}
PATIENCE = 100
"""A search gives up once its failures have cost this much."""


class Progress(Protocol):
    """A function that yields the items, and may show a labelled progress bar meanwhile."""

    def __call__(self, items: Sequence[_Item], label: str, /) -> Iterable[_Item]: ...


@attrs.frozen
class Failure:
    """An input on which the code under test went wrong.

    `kind` is a key of `TITLES`. `expected` and `got` are the two answers, if they differ. `where`
    is the kind of piece or of input to blame, or the ids of the conformance cases. `count` is how
    many inputs failed alike.
    """

    kind: str
    input: str
    expected: Mapping[str, Any] | None = None
    got: Mapping[str, Any] | None = None
    detail: str = ""
    where: tuple[str, ...] = ()
    count: int = 1

    @property
    def cost(self) -> int:
        """How much of `PATIENCE` this uses up: a failure costs if it takes a restart or a wait."""
        return _COSTS.get(self.kind, 0)

    def differences(self) -> Iterator[tuple[str, Any, Any]]:
        """Each field of the answer that is wrong: its name, what was expected, and what came."""
        for field, expected in (self.expected or {}).items():
            if self.got and not same(expected, self.got[field]):
                yield field, expected, self.got[field]


@attrs.define
class Report:
    """The result of a run of `yumina fuzz`.

    `cases` and `games` count what was tried. `gave_up` says that the parser hung or stopped too
    often. The `unreached` lists say why each rule or entry fired in no game.
    """

    cases: int = 0
    failures: list[Failure] = attrs.Factory(list)
    gave_up: bool = False
    games: int = 0
    unreached_rules: list[Verdict] = attrs.Factory(list)
    unreached_entries: list[Verdict] = attrs.Factory(list)

    def to_dict(self, locale: str = "en") -> dict[str, Any]:
        """The report as JSON data, with its messages in `locale`."""

        def plain(_: object, field: object, value: Any) -> Any:
            return translate(value, locale) if isinstance(value, str) else value

        data = attrs.asdict(self, value_serializer=plain)
        for failure in data["failures"]:
            failure["message"] = translate(TITLES[failure["kind"]], locale)
        return data


def answer_of(text: str, effects: Effects | None) -> dict[str, Any]:
    """An answer in the form that is compared: the text, and any effects less their spans."""
    if effects is None:
        return {"text": text}
    every = (each.to_dict() if isinstance(each, Effect) else each for each in effects)
    return {"text": text, "effects": [{k: each[k] for k in each if k != "span"} for each in every]}


def compare(reply: str, expected: Mapping[str, Any], got: Mapping[str, Any]) -> Failure | None:
    """The failure for a wrong answer, or `None`. Wrong effects are reported before wrong text."""
    kind = _effects_differ(expected.get("effects", []), got.get("effects", []))
    if kind is None:
        kind = _texts_differ(expected["text"], got["text"])
    return Failure(kind, reply, expected, got) if kind else None


def _effects_differ(expected: list[Any], got: list[Any]) -> str | None:
    if same(expected, got):
        return None
    if len(expected) != len(got):
        return "lost-effect" if len(got) < len(expected) else "extra-effect"
    # If `==` holds though `same` does not, only a type differs, as `true` from 1.
    is_shuffled = expected != got and all(expected.count(e) == got.count(e) for e in expected)
    return "effect-order" if is_shuffled else "wrong-effect"


def _texts_differ(expected: str, got: str) -> str | None:
    if expected == got:
        return None
    wanted = "".join(expected.split())
    shown = "".join(got.split())
    if wanted == shown:
        return "spacing"
    return "leaked-text" if len(shown) > len(wanted) else "lost-text"


def caught(input: str, check: Callable[[], object]) -> Failure | None:
    """Run a check of this library on `input`, and return what it raises as a failure."""
    try:
        check()
    except AssertionError as error:
        return Failure("invariant", input, detail=str(error))
    except Exception as error:
        return Failure("exception", input, detail=f"{type(error).__name__}: {error}")
    return None
