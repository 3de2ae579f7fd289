"""What follows the name of a tag, a statement or an operation that has a grammar of its own."""

from collections.abc import Mapping, Sequence
from typing import Any

from yumina.decoding.forms import NOTHING, Characters, Form, choice, row, rule
from yumina.decoding.regexes import Irregular, fixed
from yumina.decoding.slots import KINDS, Members, Slot, fit_of
from yumina.decoding.snippets import expand
from yumina.decoding.values import DOTTED, ONE_WORD, paths, unquoted, values
from yumina.reply import tags
from yumina.reply.table import ReplyTable
from yumina.snippets.sentences import example_of
from yumina.snippets.snippet import Snippet
from yumina.state.effects import Update
from yumina.syntax.diagnostics import YuminaError, invalid_language
from yumina.syntax.messages import phrase


def in_marks(table: ReplyTable) -> Characters:
    """A character of each mark. One ends a block even from inside its analysis or a statement."""
    return Characters.of(["<", *(text[-1] for text in table.delimiter_texts if "<" not in text)])


def example_values(snippet: Snippet) -> list[Any]:
    example = example_of(snippet)
    return snippet.read(example, 0, len(example))[0]


def own_operand(snippet: Snippet, word: str) -> Form:
    provided = _provided(values(), KINDS, unquoted()) | {"QUOTED_PATH": fixed("QUOTED_KEY")}
    return _expand(snippet, provided, f"operations[{word!r}]")


def after_name(table: ReplyTable, form: tags.Form, variables: Members) -> Form:
    """A path in it leads to a variable that may be written, and to a slot that its effect suits."""
    is_tag = isinstance(form, tags.Tag)
    place = f"{'tags' if is_tag else 'statements'}[{form.name!r}]"
    kinds = values() if is_tag else values(in_marks(table))
    text = fixed("TAG_TEXT") if is_tag else NOTHING
    first, *others = example_values(form.snippet) or [None]
    is_write = issubclass(form.effect, Update) and form.build is None
    fit = fit_of(form.effect, KINDS if others else ("NOTHING",)) if is_write else None
    is_bare = is_write and getattr(first, "terminal", None) == "NAME"
    if not (is_bare or "QUOTED_PATH" in form.snippet.written):
        return _expand(form.snippet, _provided(kinds, KINDS, text), place)
    spelling = ONE_WORD if is_bare else DOTTED

    def operands(slot: Slot) -> Sequence[str]:
        return fit.operands(slot) if fit else KINDS

    def with_paths(suited: Sequence[str]) -> Form:
        found = paths(variables, spelling, lambda slot: "" if operands(slot) == suited else NOTHING)
        bare = rule("path", found)
        path = {"NAME": bare} if is_bare else {"QUOTED_PATH": row('"', bare, '"')}
        return _expand(form.snippet, _provided(kinds, suited, text) | path, place)

    slots = (Slot(kind, is_variable=is_variable) for kind in KINDS for is_variable in (True, False))
    return choice(*map(with_paths, filter(None, dict.fromkeys(map(operands, slots)))))


def _provided(kinds: Mapping[str, Form], suited: Sequence[str], text: Form) -> dict[str, Form]:
    provided = {kind: kinds[kind] if kind in suited else NOTHING for kind in KINDS}
    container = choice(provided["OBJECT"], provided["ARRAY"])
    return provided | {"container": container, "TEXT": text if "STRING" in suited else NOTHING}


def _expand(snippet: Snippet, provided: Mapping[str, Form], place: str) -> Form:
    try:
        return expand(snippet, provided)
    except Irregular:
        problem = phrase("a decoder cannot follow a regex that looks around or refers back")
        raise YuminaError([invalid_language(place, problem)]) from None
