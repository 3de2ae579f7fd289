"""Makers of pieces that hold a JSON Patch, or what models write in place of one."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import attrs

from yumina.files.documents import pointer
from yumina.files.values import MISSING
from yumina.reply import nodes
from yumina.reply.grammars import PATCH, VALUES
from yumina.reply.printer import spell_path
from yumina.reply.shapes import grammar_of
from yumina.state import effects
from yumina.state.effects import Update, Write
from yumina.state.paths import Path
from yumina.state.values import is_number, to_literal
from yumina.syntax import codes
from yumina.syntax.literals import read_number
from yumina.syntax.terminals import grammar_source
from yumina.testing.choices import Stuck
from yumina.testing.directives import argument, name_for
from yumina.testing.scene import GeneratedPiece, PieceContext
from yumina.testing.spelling import MeaningfulToken, any_case, literal, spell, token
from yumina.testing.writes import choose_write, with_key_in_path

_OPS: dict[type[Update], str] = {
    effects.Set: "replace",
    effects.Add: "delta",
    effects.Subtract: "delta",
    effects.Insert: "insert",
    effects.Delete: "remove",
}
_ANALYSIS = "<Analysis>She is hurt, so [hp: -99] may follow.</Analysis>"
_BROKEN = ('{"op": "swap", "path": "/hp"}', '{"op": "replace", "path": "/hp", "value": }')


class _Operation(NamedTuple):
    """One operation of a patch: its effect, and its members `op`, `value` and `from`."""

    effect: Write
    op: str
    value: Any = MISSING
    source: Path | None = None


def _operation(context: PieceContext, kinds: Sequence[type[Update]] = tuple(_OPS)) -> _Operation:
    """A patch operation for a random write of one of these kinds."""
    effect = choose_write(context, kinds)
    if type(effect) is effects.Delete:
        effect = with_key_in_path(context, effect)
    if isinstance(effect.value, str) and effect.value.startswith("-"):
        raise Stuck  # it may be read as a number
    value = -effect.value if type(effect) is effects.Subtract else effect.value
    return _Operation(effect, _OPS.get(type(effect), "remove"), value)


def _rare_operation(context: PieceContext) -> _Operation:
    """`remove` with a value, `add`, `move`, or a `delta` in quotes."""
    match context.choices.below(4):
        case 0:
            made = _operation(context, [effects.Remove])
            if made.value is None:
                raise Stuck  # a null is as good as no value
            return made
        case 1:
            made = _operation(context, [effects.Insert])
            if is_number(context.scene.vocabulary.default_at(made.effect.path)):
                raise Stuck  # at a number, `add` could mean addition
            return made._replace(op="add")
        case 2:
            source = _operation(context, [effects.Delete]).effect.path
            path = _operation(context, [effects.Insert]).effect.path
            return _Operation(effects.Move(path, source), "move", source=source)
    made = _operation(context, [effects.Add, effects.Subtract])
    return made._replace(value=f"{made.value:+}")


def _piece(text: str, operations: Sequence[_Operation], least_gap: str = "") -> GeneratedPiece:
    """The piece for a text that spells these operations."""
    block = nodes.PatchBlock(tuple(map(_node, operations)))
    return GeneratedPiece(
        text, tuple(each.effect for each in operations), block, least_gap=least_gap
    )


def _node(operation: _Operation) -> nodes.PatchOperation:
    effect, op, value, source = operation
    if op == "delta" and isinstance(value, str):
        value = read_number(value)
    operand: Any = None if value is MISSING else argument(value)
    source_node = nodes.VariablePath(source) if source else None
    return nodes.PatchOperation(op, nodes.VariablePath(effect.path), operand, source_node)


def _pointer(context: PieceContext, path: Path) -> str:
    """A path as a JSON Pointer, at times under `/stat_data` or with no leading slash."""
    text = pointer((name_for(context, path[0]), *path[1:]))
    if context.drift.one_in(6) and "stat_data" not in context.scene.world.schema.names.mentions:
        return "/stat_data" + text
    return text[1:] if context.style.one_in(6) else text


def patch(context: PieceContext) -> GeneratedPiece:
    """A well-formed `<JSONPatch>` block, spelt by the grammar's rule `block`."""
    least = 0 if context.style.one_in(12) else 1
    operations = context.choices.several(lambda: _operation(context), least, 4)
    parts = list[MeaningfulToken]()
    for effect, op, value, _ in operations:
        parts += [token("BEGIN"), token("OP"), token("PLAIN_STRING", to_literal(op))]
        parts += [token("PATH"), token("PLAIN_STRING", to_literal(_pointer(context, effect.path)))]
        if value is not MISSING:
            parts += [token("VALUE"), *literal(context, value, in_json=True)]
        parts.append(token("FINISH"))
    return _piece(
        spell(context, PATCH, "block", parts, context.choices.pick(("", "\n"))), operations
    )


def escaped_patch(context: PieceContext) -> GeneratedPiece:
    """A patch that inserts at a key which a JSON Pointer must escape."""
    objects = [each for each in context.scene.places if isinstance(each.value, dict)]
    path = (*context.choices.pick(objects).path, context.choices.pick(("in/out", "a~b")))
    made = _Operation(effects.Insert(path, 1), "insert", 1)
    listed = nodes.patch_source([to_literal({"op": "insert", "path": pointer(path), "value": 1})])
    return _piece(nodes.block_source(listed), [made])


def _object(context: PieceContext, operation: _Operation) -> dict[str, Any]:
    """An operation as a JSON object, with its members in either order."""
    effect, op, value, source = operation
    key = "to" if source and context.drift.one_in(3) else "path"
    members = [("op", any_case(context.style, op)), (key, _pointer(context, effect.path))]
    if source:
        members.append(("from", _pointer(context, source)))
    if value is not MISSING:
        members.append(("value", value))
    return dict(members[::-1] if context.style.one_in(3) else members)


def _any_operations(context: PieceContext) -> tuple[list[_Operation], list[dict[str, Any]]]:
    """One to three operations, usual or rare, and the JSON object of each."""
    makers: Sequence[Callable[[PieceContext], _Operation]] = (_operation, _rare_operation)
    operations = context.choices.several(lambda: context.choices.pick(makers)(context), 1, 3)
    return operations, [_object(context, each) for each in operations]


def _json(context: PieceContext, value: Any) -> str:
    return spell(context, VALUES, "container", list(literal(context, value)))


def _in_tags(context: PieceContext, role: str, content: str) -> str:
    """Enclose the content in any of the angle tags that have this role."""
    names = [name for name, each in context.scene.table.other_angle_tags.items() if each == role]
    name = any_case(context.style, context.choices.pick(names))
    return f"<{name}>{content}</{name}>"


def loose_patch(context: PieceContext) -> GeneratedPiece:
    """A patch with other tag names, either tag alone, a fence, a doubled tag, or no outer list."""
    choices = context.choices
    operations, objects = _any_operations(context)
    if choices.one_in(4):
        text = "\n".join(_json(context, each) for each in objects)
    else:
        text = _json(context, objects)
    if choices.one_in(5):
        text = f"\n```json\n{text}\n```\n"
    for role in choices.pick((["patch"], ["patch", "wrapper"], ["wrapper"])):
        if role == "patch" and choices.one_in(6):
            text = "<JSONPatch>" + text
        elif role == "wrapper" and choices.one_in(2):
            text = _ANALYSIS + text
        text = _in_tags(context, role, text)
    return _piece(text, operations)


def with_analysis(context: PieceContext) -> GeneratedPiece:
    """A patch after another element, which counts as analysis whatever it is called."""
    operations, objects = _any_operations(context)
    analysis = _ANALYSIS.replace(
        "Analysis", context.choices.pick(("UpdateAnalysis", "分析", "check"))
    )
    text = analysis + _in_tags(context, "patch", _json(context, objects))
    return _piece(_in_tags(context, "wrapper", text), operations)


def held_patch(context: PieceContext) -> GeneratedPiece:
    """A patch that is the only list in a JSON object."""
    operations, objects = _any_operations(context)
    holder = context.choices.pick(
        ('{{"operations": {}}}', '{{"why": "a fall", "patch": {}, "ok": true}}')
    )
    return _piece(_in_tags(context, "patch", holder.format(_json(context, objects))), operations)


def broken_patch(context: PieceContext) -> GeneratedPiece:
    """A patch with one broken operation or call. The other operations must still count."""
    operations, objects = _any_operations(context)
    texts = [_json(context, each) for each in objects]
    if context.drift.one_in(3):
        text = _in_tags(context, "wrapper", f"_.set('hp')\n{nodes.patch_source(texts)}")
    else:
        texts.insert(context.choices.below(len(texts) + 1), context.choices.pick(_BROKEN))
        text = nodes.patch_source(texts)
    return attrs.evolve(_piece(text, operations), codes=frozenset({codes.INVALID_PATCH}))


def calls(context: PieceContext) -> GeneratedPiece:
    """A block of the calls `_.set(path, new)`, `_.set(path, old, new)` and `_.add(path, n)`."""
    kinds = (effects.Set, effects.Add, effects.Subtract)
    operations = context.choices.several(lambda: _operation(context, kinds), 1, 3)
    lines = []
    for effect, op, value, _ in operations:
        path = spell_path(effect.path)
        has_old_value = op == "replace" and context.choices.one_in(2)
        arguments = (path, 0, value) if has_old_value else (path, value)
        parts = [token("CALLEE", "_.add" if op == "delta" else "_.set")]
        parts += [part for each in arguments for part in literal(context, each, in_json=True)]
        lines.append(
            spell(context, PATCH, "call", parts) + context.choices.pick(("", ";", "; // why\n"))
        )
    return _piece(_in_tags(context, "wrapper", "\n".join(lines)), operations)


def list_calls(context: PieceContext) -> GeneratedPiece:
    """A call of `_.insert(path, key, value)` or `_.remove(path)`, by any of their names."""
    made = _operation(context, (effects.Insert, effects.Delete))
    *parent, key = made.effect.path
    is_insert = made.op == "insert"
    callee = context.choices.pick(
        ("_.insert", "_.assign") if is_insert else ("_.remove", "_.unset", "_.delete")
    )
    path = spell_path(tuple(parent) if is_insert else made.effect.path)
    if not (parent and path) or callee in context.scene.table.statements_by_name:
        raise Stuck
    arguments = (path, key, made.value) if is_insert else (path,)
    parts = [part for each in arguments for part in literal(context, each, in_json=True)]
    text = spell(context, PATCH, "call", [token("CALLEE", callee), *parts])
    return _piece(_in_tags(context, "wrapper", text), [made])


def shape_text(context: PieceContext, rule: str, parts: Sequence[MeaningfulToken] = ()) -> str:
    """A random text of one rule of shapes.lark, with these meaningful tokens in it."""
    return spell(context, grammar_of(grammar_source("shapes")), rule, parts)


def bare_patch(context: PieceContext) -> GeneratedPiece:
    """A list of operations with no tags around it, in a code fence or on its own lines."""
    operations, objects = _any_operations(context)
    text = shape_text(context, "patch_body", list(literal(context, objects)))
    if context.choices.one_in(2):
        return _piece(_fenced(context, text), operations, "\n")
    if "".join(text.split())[:2] != "[{":
        raise Stuck  # `patch_opening` has no comment
    return _piece(text, operations, "\n")


def _fenced(context: PieceContext, text: str) -> str:
    opener = shape_text(context, "fence_opening")
    return f"{opener}\n{text}\n{opener[:3]}"


def fenced_actions(context: PieceContext) -> GeneratedPiece:
    """A code fence that holds an object of changes, as `{"hp": "-5"}`."""
    effect, _, amount, _ = _operation(context, (effects.Add, effects.Subtract))
    signed = f"{amount:+}"
    text = _fenced(context, _json(context, {spell_path(effect.path): signed}))
    sign = nodes.Operator(signed[0])
    clause = nodes.Clause(nodes.VariablePath(effect.path), sign, nodes.Literal(abs(amount)))
    return GeneratedPiece(text, (effect,), nodes.Directive((clause,)), least_gap="\n")


def state_object(context: PieceContext) -> GeneratedPiece:
    """An object of new values, as `[state: {"hp": 5}]`.

    A negative number is left out, since it could be a value or a change.
    """
    made = context.choices.several(lambda: _operation(context, [effects.Set]), 1, 3)
    operations = list({each.effect.path: each for each in made}.values())
    members = {spell_path(each.effect.path): each.value for each in operations}
    is_taken = "state" in (
        *context.scene.world.schema.names.folded,
        *context.scene.table.tags_by_name,
    )
    if is_taken or any(is_number(value) and value < 0 for value in members.values()):
        raise Stuck
    body = shape_text(context, "state_body", list(literal(context, members)))
    return _piece(f"{shape_text(context, 'state_opening')} {body}", operations)
