"""Pieces that hold a JSON Patch, or what models write in its place."""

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
from yumina.state.effects import Write
from yumina.state.paths import Path
from yumina.state.values import is_number, to_literal
from yumina.syntax import codes
from yumina.syntax.literals import read_number
from yumina.syntax.terminals import grammar_source
from yumina.testing.dice import Stuck
from yumina.testing.directives import argument, name_for
from yumina.testing.scene import GeneratedPiece, PieceContext
from yumina.testing.spelling import MeaningfulToken, any_case, literal, spell, token
from yumina.testing.writes import choose_write, whole_path

_OPS: dict[Any, str] = {
    effects.Set: "replace",
    effects.Add: "delta",
    effects.Subtract: "delta",
    effects.Insert: "insert",
    effects.Delete: "remove",
}
_ANALYSIS = "<Analysis>She is hurt, so [hp: -99] may follow.</Analysis>"
_BROKEN = ('{"op": "swap", "path": "/hp"}', '{"op": "replace", "path": "/hp", "value": }')


class _Operation(NamedTuple):
    effect: Write
    op: str
    value: Any = MISSING
    source: Path | None = None


def _operation(pen: PieceContext, kinds: Sequence[Any] = tuple(_OPS)) -> _Operation:
    effect = choose_write(pen, kinds)
    effect = whole_path(pen, effect) if type(effect) is effects.Delete else effect
    if isinstance(effect.value, str) and effect.value.startswith("-"):
        raise Stuck  # it may be read as a number
    value = -effect.value if type(effect) is effects.Subtract else effect.value
    return _Operation(effect, _OPS.get(type(effect), "remove"), value)


def _rare_operation(pen: PieceContext) -> _Operation:
    """`remove` with a value, `add`, `move`, or a `delta` in quotes."""
    match pen.dice.below(4):
        case 0:
            made = _operation(pen, [effects.Remove])
            if made.value is None:
                raise Stuck  # a null is as good as no value
            return made
        case 1:
            made = _operation(pen, [effects.Insert])
            if is_number(pen.scene.vocabulary.default_at(made.effect.path)):
                raise Stuck
            return made._replace(op="add")
        case 2:
            source, path = (
                _operation(pen, [k]).effect.path for k in (effects.Delete, effects.Insert)
            )
            return _Operation(effects.Move(path, source), "move", source=source)
    made = _operation(pen, [effects.Add, effects.Subtract])
    return made._replace(value=f"{made.value:+}")


def _piece(text: str, operations: Sequence[_Operation], room: str = "") -> GeneratedPiece:
    def node(effect: Write, op: str, value: Any, source: Path | None) -> nodes.PatchOperation:
        value = read_number(value) if op == "delta" and isinstance(value, str) else value
        given: Any = None if value is MISSING else argument(value)
        path = nodes.VariablePath(effect.path)
        return nodes.PatchOperation(op, path, given, nodes.VariablePath(source) if source else None)

    block = nodes.PatchBlock(tuple(node(*each) for each in operations))
    return GeneratedPiece(text, tuple(each.effect for each in operations), block, room=room)


def _pointer(pen: PieceContext, path: Path) -> str:
    text = pointer((name_for(pen, path[0]), *path[1:]))
    if pen.drift.one_in(6) and "stat_data" not in pen.scene.world.schema.names.mentions:
        return "/stat_data" + text
    return text[1:] if pen.style.one_in(6) else text


def patch(pen: PieceContext) -> GeneratedPiece:
    """A block as the rule `block` has it."""
    operations = pen.dice.several(lambda: _operation(pen), not pen.style.one_in(12), 4)
    parts = list[MeaningfulToken]()
    for effect, op, value, _ in operations:
        parts += [token("BEGIN"), token("OP"), token("PLAIN_STRING", to_literal(op))]
        parts += [token("PATH"), token("PLAIN_STRING", to_literal(_pointer(pen, effect.path)))]
        parts += [] if value is MISSING else [token("VALUE"), *literal(pen, value, in_json=True)]
        parts.append(token("FINISH"))
    return _piece(spell(pen, PATCH, "block", parts, pen.dice.pick(("", "\n"))), operations)


def escaped_patch(pen: PieceContext) -> GeneratedPiece:
    """A key that a JSON Pointer must escape."""
    objects = [each for each in pen.scene.places if isinstance(each.value, dict)]
    path = (*pen.dice.pick(objects).path, pen.dice.pick(("in/out", "a~b")))
    made = _Operation(effects.Insert(path, 1), "insert", 1)
    listed = nodes.patch_source([to_literal({"op": "insert", "path": pointer(path), "value": 1})])
    return _piece(nodes.block_source(listed), [made])


def _object(pen: PieceContext, operation: _Operation) -> dict[str, Any]:
    effect, op, value, source = operation
    key = "to" if source and pen.drift.one_in(3) else "path"
    members = [("op", any_case(pen.style, op)), (key, _pointer(pen, effect.path))]
    members += [("from", _pointer(pen, source))] if source else []
    members += [] if value is MISSING else [("value", value)]
    return dict(members[::-1] if pen.style.one_in(3) else members)


def _any_operations(pen: PieceContext) -> tuple[list[_Operation], list[dict[str, Any]]]:
    makers: Sequence[Callable[[PieceContext], _Operation]] = (_operation, _rare_operation)
    operations = pen.dice.several(lambda: pen.dice.pick(makers)(pen), 1, 3)
    return operations, [_object(pen, each) for each in operations]


def _json(pen: PieceContext, value: Any) -> str:
    return spell(pen, VALUES, "container", list(literal(pen, value)))


def _in_tags(pen: PieceContext, role: str, content: str) -> str:
    names = [name for name, each in pen.scene.table.other_angle_tags.items() if each == role]
    name = any_case(pen.style, pen.dice.pick(names))
    return f"<{name}>{content}</{name}>"


def loose_patch(pen: PieceContext) -> GeneratedPiece:
    """Any names for the tags, either tag alone, a fence, doubled tags, and no outer list."""
    dice, (operations, objects) = pen.dice, _any_operations(pen)
    text = (
        "\n".join(_json(pen, each) for each in objects) if dice.one_in(4) else _json(pen, objects)
    )
    text = f"\n```json\n{text}\n```\n" if dice.one_in(5) else text
    roles = dice.pick((["patch"], ["patch", "wrapper"], ["wrapper"]))
    for role in roles:
        text = "<JSONPatch>" + text if role == "patch" and dice.one_in(6) else text
        text = _in_tags(
            pen, role, _ANALYSIS + text if role == "wrapper" and dice.one_in(2) else text
        )
    return _piece(text, operations)


def with_analysis(pen: PieceContext) -> GeneratedPiece:
    """An element before the patch is analysis, whatever it is called."""
    operations, objects = _any_operations(pen)
    analysis = _ANALYSIS.replace("Analysis", pen.dice.pick(("UpdateAnalysis", "分析", "check")))
    text = analysis + _in_tags(pen, "patch", _json(pen, objects))
    return _piece(_in_tags(pen, "wrapper", text), operations)


def held_patch(pen: PieceContext) -> GeneratedPiece:
    """The patch as the only list in an object."""
    operations, objects = _any_operations(pen)
    holder = pen.dice.pick(('{{"operations": {}}}', '{{"why": "a fall", "patch": {}, "ok": true}}'))
    return _piece(_in_tags(pen, "patch", holder.format(_json(pen, objects))), operations)


def broken_patch(pen: PieceContext) -> GeneratedPiece:
    """An operation that is broken costs no other."""
    operations, objects = _any_operations(pen)
    texts = [_json(pen, each) for each in objects]
    if pen.drift.one_in(3):
        text = _in_tags(pen, "wrapper", f"_.set('hp')\n{nodes.patch_source(texts)}")
    else:
        texts.insert(pen.dice.below(len(texts) + 1), pen.dice.pick(_BROKEN))
        text = nodes.patch_source(texts)
    return attrs.evolve(_piece(text, operations), codes=frozenset({codes.INVALID_PATCH}))


def calls(pen: PieceContext) -> GeneratedPiece:
    """`_.set(path, new)`, `_.set(path, old, new)` and `_.add(path, n)`."""
    kinds = (effects.Set, effects.Add, effects.Subtract)
    operations, lines = pen.dice.several(lambda: _operation(pen, kinds), 1, 3), []
    for effect, op, value, _ in operations:
        old = [0] * (op == "replace" and pen.dice.one_in(2))
        arguments = (spell_path(effect.path), *old, value)
        parts = [token("CALLEE", "_.add" if op == "delta" else "_.set")]
        parts += [part for each in arguments for part in literal(pen, each, in_json=True)]
        lines.append(spell(pen, PATCH, "call", parts) + pen.dice.pick(("", ";", "; // why\n")))
    return _piece(_in_tags(pen, "wrapper", "\n".join(lines)), operations)


def list_calls(pen: PieceContext) -> GeneratedPiece:
    """`_.insert(path, key, value)` and `_.remove(path)`, by any of their names."""
    made = _operation(pen, (effects.Insert, effects.Delete))
    *parent, key = made.effect.path
    is_insert = made.op == "insert"
    callee = pen.dice.pick(
        ("_.insert", "_.assign") if is_insert else ("_.remove", "_.unset", "_.delete")
    )
    path = spell_path(tuple(parent) if is_insert else made.effect.path)
    if not (parent and path) or callee in pen.scene.table.statements_by_name:
        raise Stuck
    arguments = (path, key, made.value) if is_insert else (path,)
    parts = [part for each in arguments for part in literal(pen, each, in_json=True)]
    text = spell(pen, PATCH, "call", [token("CALLEE", callee), *parts])
    return _piece(_in_tags(pen, "wrapper", text), [made])


def shape_text(pen: PieceContext, rule: str, parts: Sequence[MeaningfulToken] = ()) -> str:
    return spell(pen, grammar_of(grammar_source("shapes")), rule, parts)


def bare_patch(pen: PieceContext) -> GeneratedPiece:
    operations, objects = _any_operations(pen)
    text = shape_text(pen, "patch_body", list(literal(pen, objects)))
    if pen.dice.one_in(2):
        return _piece(_fenced(pen, text), operations, "\n")
    if "".join(text.split())[:2] != "[{":
        raise Stuck  # `patch_opening` has no comment
    return _piece(text, operations, "\n")


def _fenced(pen: PieceContext, text: str) -> str:
    opener = shape_text(pen, "fence_opening")
    return f"{opener}\n{text}\n{opener[:3]}"


def fenced_actions(pen: PieceContext) -> GeneratedPiece:
    effect, _, amount, _ = _operation(pen, (effects.Add, effects.Subtract))
    text = _fenced(pen, _json(pen, {spell_path(effect.path): f"{amount:+}"}))
    operator, operand = nodes.Operator(f"{amount:+}"[0]), nodes.Literal(abs(amount))
    clause = nodes.Clause(nodes.VariablePath(effect.path), operator, operand)
    return GeneratedPiece(text, (effect,), nodes.Directive((clause,)), room="\n")


def state_object(pen: PieceContext) -> GeneratedPiece:
    """A signed number is left out, since it could be a value or a change."""
    made = pen.dice.several(lambda: _operation(pen, [effects.Set]), 1, 3)
    operations = list({each.effect.path: each for each in made}.values())
    members = {spell_path(each.effect.path): each.value for each in operations}
    is_taken = "state" in (*pen.scene.world.schema.names.folded, *pen.scene.table.tags_by_name)
    if is_taken or any(is_number(value) and value < 0 for value in members.values()):
        raise Stuck
    body = shape_text(pen, "state_body", list(literal(pen, members)))
    return _piece(f"{shape_text(pen, 'state_opening')} {body}", operations)
