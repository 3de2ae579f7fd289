"""Enforcing a `ValueSchema`: a value is converted and clamped to fit, or else refused.

`Fitter` does this for writes. `within_bounds` is the lenient form, for values from a save.
"""

import math
from collections.abc import Iterator

from yumina.files.values import MISSING, FrozenDict, FrozenList, Missing, Value
from yumina.state import numbers
from yumina.state.paths import LIST_END, Path, member, show
from yumina.state.refusals import Refusal, holds_other, out_of_range, read_only
from yumina.state.value_schema import ANYTHING, ValueSchema, type_of
from yumina.state.values import admit, is_number, same, to_literal
from yumina.syntax import codes
from yumina.syntax.literals import Number
from yumina.syntax.messages import TYPE_NAMES, either, excerpt, phrase
from yumina.syntax.suggestions import nearest

_MOST_NAMED = 12
"""How many keys or choices a message lists."""


class SchemaMismatch(Refusal):
    """The refusal of a value that does not fit its schema. `path` says where the value is."""

    def __init__(self, path: Path, message: str, code: str = codes.SCHEMA_MISMATCH) -> None:
        super().__init__(message, code)
        self.path = path


class Fitter:
    """Fits one author's new values to their schemas. Its methods raise `Refusal`.

    `is_model` says that the author is the model, the only one that `readOnly` binds.
    """

    has_clamped = False
    """Set when a bound holds a number back. The caller reads it and clears it."""

    def __init__(self, is_model: bool = False) -> None:
        self._is_model = is_model

    def fit(
        self,
        schema: ValueSchema,
        new: object,
        old: Value | Missing,
        path: Path,
        written: str | None = None,
    ) -> Value:
        """The value `new` as the state will hold it. Only what differs from `old` is checked.

        A container must have been through `admit`. `path` is for messages, and `written` is how a
        reply spelt a scalar.
        """
        if type(new) is int and new in schema.free_integers:
            return new
        if type(new) is int and schema.free_integers:
            return self._clamp(schema, new, path)
        if type(new) in schema.free_types:
            return new  # type: ignore[return-value]  # `cast` would cost a call for each write
        value = self._of_right_type(schema, new, path, written)
        if self._is_model and schema.read_only:
            if not same(value, schema.default if old is MISSING else old):
                raise read_only(show(path))
        elif schema is ANYTHING:
            return value
        elif isinstance(value, dict):
            return self._fit_object(schema, value, old, path)
        elif isinstance(value, list):
            return self._fit_list(schema, value, old, path)
        if schema.enum and not same(value, old):
            return _chosen(schema, value, path)
        return value

    def _of_right_type(
        self, schema: ValueSchema, new: object, path: Path, written: str | None
    ) -> Value:
        """A value converted to a type that the schema allows, and clamped if it is a number.

        Text may stand for a number or a boolean, and a number or a boolean for a string.
        """
        value = new if is_number(new) or isinstance(new, FrozenDict | FrozenList) else admit(new)
        if isinstance(value, str) and not schema.allows("string"):
            word = value.strip().lower()
            number = numbers.from_text(value, signed=False)
            if number is not None and schema.allows("number"):
                value = number
            elif word in ("true", "false") and schema.allows("boolean"):
                value = word == "true"
        if schema.allows(type_of(value)):
            return self._clamp(schema, value, path) if is_number(value) else value
        if isinstance(value, int | float) and schema.allows("string"):
            return written or to_literal(admit(value))
        raise _wrong_type(schema, value, path)

    def _clamp(self, schema: ValueSchema, number: Number, path: Path) -> Number:
        if type(number) is float and not math.isfinite(number):
            raise out_of_range()
        if number < schema.low:
            clamped = admit(schema.low)
        elif number > schema.high:
            clamped = admit(schema.high)
        else:
            clamped = admit(number)
        if schema.is_integer and type(clamped) is not int:
            raise _not_whole(clamped, path)
        if clamped != number:
            self.has_clamped = True
        return clamped

    def _fit_object(
        self, schema: ValueSchema, new: dict[str, Value], old: Value | Missing, path: Path
    ) -> Value:
        held = old if isinstance(old, dict) else {}
        members = dict(schema.new_object)
        for key, value in (members | new).items():
            before = held.get(key, MISSING)
            if not same(value, before):
                if key not in held:  # the author's own default may be read-only
                    before = schema.new_object.get(key, MISSING)
                    self._check_case(schema, key, path)
                value = self.fit(_member_schema(schema, key, path), value, before, (*path, key))
            members[key] = value
        for key in held:
            if key not in members:
                self.check_removal(schema, held[key], (*path, key))
        if lacking := next((key for key in schema.required if key not in members), None):
            raise _lacks(path, lacking)
        return FrozenDict(members)

    def _check_case(self, schema: ValueSchema, key: str, path: Path) -> None:
        """Refuse a model's key that differs only in case from a declared one.

        Under that spelling, its value would escape the declared key's schema.
        """
        if self._is_model and key not in schema.properties:
            for known in schema.properties:
                if known.casefold() == key.casefold():
                    raise _no_such_key(schema, key, path)

    def _fit_list(
        self, schema: ValueSchema, new: list[Value], old: Value | Missing, path: Path
    ) -> Value:
        """Fit a list that replaces `old`. An item that the old list had may move, unchecked.

        If the length is the same, a new item is compared with the one at its index. Otherwise
        nobody can tell which item it replaces, so the model may not drop one with read-only data.
        """
        if schema.max_items is not None and len(new) > schema.max_items:
            raise _too_many(schema, path)
        before = old if isinstance(old, list) else []
        # A dict and not a set, so that `same` can tell an old `true` from a new 1.
        old_items = {item: item for item in before}
        items = []
        has_new_item = False
        for index, item in enumerate(new):
            if isinstance(item, dict):
                item = FrozenDict(schema.item.new_object | item)
            if not same(item, old_items.get(item, MISSING)):
                replaced = before[index] if len(before) == len(new) else MISSING
                item = self.fit(schema.item, item, replaced, (*path, str(index)))
                has_new_item = has_new_item or replaced is MISSING
            items.append(item)
        if self._is_model and has_new_item:
            staying = set(items)
            for index, item in enumerate(before):
                if item not in staying and schema.item.holds_read_only(item):
                    raise read_only(show((*path, str(index))))
        return FrozenList(items)

    def schema_for_write(self, schema: ValueSchema, root: Value, path: Path) -> ValueSchema:
        """The schema at a path, whose variable has this `schema` and the value `root`.

        Refuses a path that passes through something read-only or that the schema does not allow.
        """
        holder: Value | Missing = root
        for depth in range(1, len(path)):
            if schema.read_only and self._is_model:
                raise read_only(show(path[:depth]))
            key = path[depth]
            if type(holder) is FrozenDict and "object" in schema.allowed:
                inner = schema.properties.get(key) or schema.other_members
                if inner is None:
                    raise _no_such_key(schema, key, path[:depth])
                schema, holder = inner, holder.get(key, MISSING)
            elif type(holder) is FrozenList and "array" in schema.allowed:
                schema, holder = schema.item, member(holder, key)
            else:  # a save from before the schema may hold anything
                raise _wrong_type(schema, holder, path[:depth])
        return schema

    def check_growth(self, schema: ValueSchema, items: list[Value], path: Path) -> None:
        """Refuse one more item in the list at a path, if it is full."""
        if schema.max_items is not None and len(items) >= schema.max_items:
            raise _too_many(schema, path)

    def check_removal(self, holder: ValueSchema, old: Value, path: Path) -> None:
        """Refuse to remove a key of an object that has the schema `holder`, if it must stay.

        A member that `properties` does not name, such as one character of many, may go whole.
        """
        key = path[-1]
        if key in holder.required:
            raise _lacks(path[:-1], key)
        schema = holder.member(key) or ANYTHING
        is_locked = schema.read_only or (key in holder.properties and schema.holds_read_only(old))
        if self._is_model and is_locked:
            raise read_only(show(path))


def starting_value(
    schema: ValueSchema, keys: Path, given: Value | Missing = MISSING
) -> Value | Missing:
    """The value that a write starts from, where its target is missing under a schema.

    That is the schema's default, with containers made as needed along the `keys` that the write
    goes on by. `given` is a default from an outer schema, which takes precedence.
    """
    value = schema.default if given is MISSING else given
    if not keys:
        return value
    if value is MISSING or value is None:
        is_list = keys[0] == LIST_END or not schema.allows("object")
        value = FrozenList() if is_list else schema.new_object
    if not isinstance(value, dict):
        return value
    inner = starting_value(
        schema.member(keys[0]) or ANYTHING, keys[1:], value.get(keys[0], MISSING)
    )
    return value if inner is MISSING else FrozenDict(value | {keys[0]: inner})


def within_bounds(
    schema: ValueSchema, value: Value, path: Path, mismatches: list[SchemaMismatch]
) -> Value:
    """A saved value with its numbers clamped. If nothing is clamped, it is the same object.

    Whatever else does not fit the schema is kept, and appended to `mismatches`.
    """
    if schema is ANYTHING or (type(value) is int and value in schema.free_integers):
        return value
    if is_number(value) and schema.allows("number"):
        clamped = min(max(value, schema.low), schema.high)
        if clamped != value:
            value = admit(clamped)
    mismatches += _mismatches_at(schema, value, path)
    if isinstance(value, dict):
        members = {
            key: within_bounds(schema.member(key) or ANYTHING, each, (*path, key), mismatches)
            for key, each in value.items()
        }
        return value if members == value else FrozenDict(members)
    if isinstance(value, list):
        items = [
            within_bounds(schema.item, each, (*path, str(index)), mismatches)
            for index, each in enumerate(value)
        ]
        return value if items == value else FrozenList(items)
    return value


def _mismatches_at(schema: ValueSchema, value: Value, path: Path) -> Iterator[SchemaMismatch]:
    """What is wrong with a value itself, whatever its members are."""
    if not schema.allows(type_of(value)):
        yield _wrong_type(schema, value, path)
    elif isinstance(value, dict):
        yield from (_lacks(path, key) for key in schema.required if key not in value)
        if schema.other_members is None:
            yield from (_no_such_key(schema, k, path) for k in value if k not in schema.properties)
    elif isinstance(value, list):
        if schema.max_items is not None and len(value) > schema.max_items:
            yield _too_many(schema, path)
    elif type(value) is float and schema.is_integer:
        yield _not_whole(value, path)
    elif schema.enum and not any(same(value, choice) for choice in schema.enum):
        yield _not_a_choice(schema, value, path)


def _member_schema(schema: ValueSchema, key: str, path: Path) -> ValueSchema:
    if (found := schema.member(key)) is None:
        raise _no_such_key(schema, key, path)
    return found


def _chosen(schema: ValueSchema, value: Value, path: Path) -> Value:
    """The member of `enum` that a value equals, or differs from only in case."""
    if any(same(value, choice) for choice in schema.enum):
        return value
    if isinstance(value, str):
        for choice in schema.enum:
            if isinstance(choice, str) and choice.casefold() == value.casefold():
                return choice
    raise _not_a_choice(schema, value, path)


def _listed(names: list[str]) -> str:
    shown = [f"`{excerpt(name)}`" for name in names[:_MOST_NAMED]]
    return either([*shown, "…"] if len(names) > _MOST_NAMED else shown)


def _wrong_type(schema: ValueSchema, found: object, path: Path) -> SchemaMismatch:
    expected = either(TYPE_NAMES[each] for each in schema.types or ("object", "array"))
    return SchemaMismatch(path, holds_other(show(path), expected, found), codes.TYPE_MISMATCH)


def _not_whole(number: Number, path: Path) -> SchemaMismatch:
    message = phrase(
        "`{path}` holds a whole number, not {found}", path=show(path), found=to_literal(number)
    )
    return SchemaMismatch(path, message, codes.TYPE_MISMATCH)


def _not_a_choice(schema: ValueSchema, value: Value, path: Path) -> SchemaMismatch:
    choices = _listed([to_literal(choice) for choice in schema.enum])
    found = excerpt(to_literal(value))
    message = phrase(
        "`{path}` may be {choices}, not `{found}`", path=show(path), choices=choices, found=found
    )
    return SchemaMismatch(path, message)


def _no_such_key(schema: ValueSchema, key: str, path: Path) -> SchemaMismatch:
    """The refusal of a key. Its advice is in the message, since a model is shown nothing else."""
    names = {"path": show(path), "key": excerpt(key)}
    if meant := nearest(key, schema.properties):
        message = phrase("`{path}` has no `{key}`, but has `{meant}`", meant=meant, **names)
    elif schema.properties:
        keys = _listed([*schema.properties])
        message = phrase("`{path}` cannot have `{key}`, only {keys}", keys=keys, **names)
    else:
        message = phrase("`{path}` cannot have `{key}`", **names)
    return SchemaMismatch((*path, key), message)


def _lacks(path: Path, key: str) -> SchemaMismatch:
    return SchemaMismatch(
        path, phrase("`{path}` must have `{key}`", path=show(path), key=excerpt(key))
    )


def _too_many(schema: ValueSchema, path: Path) -> SchemaMismatch:
    message = phrase(
        "`{path}` holds at most {most} item(s)", path=show(path), most=schema.max_items
    )
    return SchemaMismatch(path, message, codes.LIST_FULL)
