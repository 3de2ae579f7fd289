"""`Fields`: typed access to the members of a JSON object, which collects faults as it goes.

Worlds, injection libraries and saves are all read through it. A value of the wrong type is reported
and never converted, and reading goes on so that one run shows every fault.
"""

import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, TypeVar, cast

from yumina.files.documents import JsonDocument, JsonPath, pointer
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, Severity, YuminaError, has_errors, in_source_order
from yumina.syntax.literals import Number, write_json
from yumina.syntax.messages import describe, either, excerpt, phrase
from yumina.syntax.suggestions import did_you_mean, nearest, one_typo_apart
from yumina.syntax.terminals import Terminals

_JSON = Terminals("patterns/json")
_OPPOSITES_OF_ENABLED = ("disabled", "disable", "hidden")
_SHORTEST_NAME_WITH_TYPO = 6
_Word = TypeVar("_Word", bound=str)


class Fields:
    """A reader for one object or array of a document: its `data`, which stands at `path`.

    A faulty field is reported to `found` and reads as its default. The readers of a document share
    that list, and `finish` raises if it has an error:

        fields = Fields.of(JsonDocument(text))
        depth = fields.whole("depth", 0, least=0)
        warnings = fields.finish()

    `is_tolerant` says that the object lies in a part of the file whose faults do not stop a load.
    """

    def __init__(
        self,
        document: JsonDocument,
        data: Any,
        path: JsonPath,
        found: list[Diagnostic],
        is_tolerant: bool = False,
    ) -> None:
        self.document = document
        self.data = data
        self.path = path
        self.found = found
        self.is_tolerant = is_tolerant

    def reporting_to(self, found: list[Diagnostic]) -> "Fields":
        """The same object, with another list for its faults."""
        return Fields(self.document, self.data, self.path, found, self.is_tolerant)

    def has_errors_since(self, count: int) -> bool:
        """Whether an error has been reported since `found` had `count` items."""
        return len(self.found) > count and has_errors(self.found[count:])

    @classmethod
    def of(cls, document: JsonDocument) -> "Fields":
        """The reader of a document's top-level object. Raises `YuminaError` if there is none."""
        root = cls(document, document.data, (), list(document.repeated_keys()))
        if not isinstance(document.data, dict):
            root.mismatch(None, phrase("an object"))
            root.finish()
        return root

    def finish(self) -> tuple[Diagnostic, ...]:
        """Return the warnings and notes, or raise `YuminaError` with all if there is an error."""
        found = in_source_order(self.found)
        if has_errors(found):
            raise YuminaError(found, self.document.source)
        return found

    def fault(
        self,
        key: str | int | None,
        message: str,
        code: str = codes.INVALID_FIELD,
        severity: Severity = "error",
        **details: Any,
    ) -> None:
        """Report a field, or this object itself if the key is `None` or absent.

        The `details` are further arguments of `Diagnostic`, such as `help` and `fix`.
        """
        if key is None or (isinstance(key, str) and key not in self.data):
            path = self.path
        else:
            path = (*self.path, key)
        details.setdefault("span", self.document.span(path))
        self.found.append(
            Diagnostic(code, message, severity=severity, pointer=pointer(path), **details)
        )

    def fault_at(self, keys: Iterable[str], message: str) -> None:
        """Report the value that some keys lead to, or the last value on the way that exists."""
        holder = self
        for key in keys:
            is_index = isinstance(holder.data, list) and key.isdecimal()
            if not (is_index or (isinstance(holder.data, dict) and key in holder.data)):
                break
            step = int(key) if is_index else key
            holder = Fields(self.document, holder.data[step], (*holder.path, step), self.found)
        holder.fault(None, message)

    def faults_inside(self, key: str | int, diagnostics: Iterable[Diagnostic]) -> None:
        """Report faults found in the text of a string field, at their places in the file."""
        if diagnostics := tuple(diagnostics):
            self.found += map(self.document.inside_string((*self.path, key)).place, diagnostics)

    def mismatch(self, key: str | int | None, expected: str, **details: Any) -> None:
        """Report that a field has the wrong type. `expected` names the right one: "an object"."""
        found = describe(self.data if key is None else self.data[key])
        message = phrase("expected {expected}, found {found}", expected=expected, found=found)
        self.fault(key, message, **details)

    def get(self, key: str | int) -> Any:
        """A member as it is, unchecked. An absent key gives `None`."""
        return self.data[key] if isinstance(key, int) else self.data.get(key)

    def text_at(self, key: str) -> str:
        """A member if it is a string, and else `""`. Nothing is reported."""
        value = self.data.get(key)
        return value if isinstance(value, str) else ""

    def require(self, key: str, help: str | None = None) -> bool:
        """Report a field that is absent or null, and return whether it has a value."""
        if key not in self.data:
            self.fault(None, phrase("`{key}` is missing", key=key), codes.MISSING_FIELD, help=help)
        elif self.data[key] is None:
            self.fault(key, phrase("`{key}` cannot be null", key=key))
        return self.data.get(key) is not None

    def _typed(self, key: str | int, example: object, default: Any, *types: type) -> Any:
        """A member that has one of the `types`, else `default`. `example` is a value of that type.

        An object's member may be null or absent with no fault, but an array's item may not.
        """
        value = self.get(key)
        if type(value) in types:
            return value
        if value is not None or isinstance(key, int):
            self.mismatch(key, describe(example), **retyping(value, example))
        return default

    def string(self, key: str | int, default: str = "") -> str:
        text: str = self._typed(key, "", default, str)
        return text

    def text(self, key: str) -> str:
        """A string that may not be blank."""
        if isinstance(self.get(key), str) and not self.data[key].strip():
            self.fault(key, phrase("`{key}` cannot be blank", key=key))
        return self.string(key)

    def boolean(self, key: str | int, default: bool) -> bool:
        flag: bool = self._typed(key, True, default, bool)
        return flag

    def number(self, key: str | int) -> Number | None:
        """A number, or `None` if it is absent or faulty. A whole float becomes an integer."""
        number: Number | None = self._typed(key, 0, None, int, float)
        return int(number) if isinstance(number, float) and number.is_integer() else number

    def whole(self, key: str | int, default: int, least: int | None = None) -> int:
        """A whole number that is not below `least`, or `default` if it is absent or faulty."""
        number = self.number(key)
        if isinstance(number, float):
            self.fault(key, phrase("`{key}` must be a whole number", key=key))
        elif number is not None and least is not None and number < least:
            self.fault(key, phrase("`{key}` must be at least {least}", key=key, least=least))
            return default
        return number if isinstance(number, int) else default

    def choice(
        self,
        key: str | int,
        options: Collection[_Word],
        default: _Word,
        aliases: Mapping[str, str] | None = None,
    ) -> _Word:
        """A string among `options`. `aliases` maps other words to the option to suggest."""
        value = self.string(key, default)
        if value in options or value is default:
            return cast(_Word, value)
        message = phrase(
            "expected {expected}, found `{found}`",
            expected=either(f"`{option}`" for option in options),
            found=excerpt(value),
        )
        near = (aliases or {}).get(value) or nearest(value, options)
        self.fault(
            key,
            message,
            help=did_you_mean(near),
            fix=write_json(near) if near else near,
            fix_is_certain=near is not None and near.casefold() == value.strip().casefold(),
        )
        return default

    def child(self, key: str | int) -> "Fields":
        """The object in a field, or an empty one."""
        data = self._typed(key, {}, {}, dict)
        return Fields(self.document, data, (*self.path, key), self.found, self.is_tolerant)

    def array(self, key: str) -> "Fields":
        """The array in a field, or an empty one. Its keys are `indexes()`."""
        data = self._typed(key, [], [], list)
        return Fields(self.document, data, (*self.path, key), self.found, self.is_tolerant)

    def indexes(self) -> range:
        return range(len(self.data))

    def objects(self, key: str | None) -> Iterator["Fields"]:
        """The objects in a field's array, or with no key in this array."""
        items = self if key is None else self.array(key)
        for index in items.indexes():
            item = items.child(index)
            if item.data is items.data[index]:  # else it was no object, and has been reported
                yield item

    def strings(self, key: str) -> tuple[str, ...]:
        items = self.array(key)
        return tuple(items.string(index) for index in items.indexes())

    def warn_unknown(self, known: Collection[str], hiding: frozenset[str]) -> dict[str, Any]:
        """Warn about the fields that are not `known`, and return them.

        `hiding` has the known fields that hide something. A misspelling of one of those is an
        error.
        """
        unknown = {key: value for key, value in self.data.items() if key not in known}
        for key in unknown:
            if not self._refuse_near_miss(key, hiding):
                self._report_unknown(key, nearest(key, [k for k in known if k not in self.data]))
        return unknown

    def warn_misspelt(self, known: frozenset[str], hiding: frozenset[str]) -> None:
        """As `warn_unknown`, but only for fields that look like a known one that is absent."""
        for key in self.data.keys() - known:
            if self._refuse_near_miss(key, hiding):
                continue
            meant = misspelt(key, known)
            if meant and meant not in self.data:
                self._report_unknown(key, meant)

    def refuse_misplaced(self, name: str, home: "Fields") -> None:
        """Report the field `name` here as an error, if it belongs in `home` and is absent there."""
        if name in home.data:
            return
        for key in self.data:
            if misspelt(key, frozenset({name})):
                place = pointer((*home.path, name))
                self.fault(
                    key, phrase("this belongs at `{place}`", place=place), codes.UNKNOWN_FIELD
                )

    def _refuse_near_miss(self, key: str, hiding: frozenset[str]) -> bool:
        """Report an unknown key as an error if it was meant to hide something, and say if it was.

        A warning would not do, since ignoring the key would show what its author wanted hidden.
        """
        meant = misspelt(key, hiding)
        if (
            meant is None
            and self.data[key] is True
            and key in _OPPOSITES_OF_ENABLED
            and "enabled" in hiding
        ):
            advice = phrase('write `"enabled": false`')
            self.fault(
                key, phrase("unknown field `{key}`", key=key), codes.UNKNOWN_FIELD, help=advice
            )
        elif meant is None or self.data.get(meant) == self.data[key]:
            return False
        else:
            self._report_unknown(key, meant, "error")
        return True

    def _report_unknown(self, key: str, near: str | None, severity: Severity = "warning") -> None:
        self.fault(
            key,
            phrase("unknown field `{key}`", key=excerpt(key)),
            codes.UNKNOWN_FIELD,
            severity,
            span=self.document.key_span((*self.path, key)),
            help=did_you_mean(near),
            fix=None if near is None or near in self.data else write_json(near),
        )


def retyping(value: object, example: object) -> dict[str, Any]:
    """The fix that gives a value the type of an example, such as `10` for `"10"`.

    The result is keyword arguments for `Diagnostic`, and is empty if there is no such fix.
    """
    if isinstance(example, str) and isinstance(value, int | float):
        return {"fix": write_json(write_json(value))}
    if not isinstance(value, str):
        return {}
    word = unicodedata.normalize("NFKC", value).strip().lower()
    if isinstance(example, bool):
        return {"fix": word, "fix_is_certain": True} if word in ("true", "false") else {}
    if isinstance(example, int | float) and _JSON.NUMBER.fullmatch(word):
        return {"fix": word, "fix_is_certain": True}
    return {}


@lru_cache(maxsize=256)  # every entry of a world has the same few other fields
def misspelt(key: str, known: frozenset[str]) -> str | None:
    """The known key that an unknown one is a near miss of."""
    plain = "".join(filter(str.isalnum, key.casefold()))
    for name in sorted(known):
        folded = name.casefold()
        # As `default` for `defaultValue`, `worldbook` for `worldbookId`, `isEnabled` for `enabled`.
        forms = (plain, plain + "value", plain + "id", "allow" + plain, plain.removeprefix("is"))
        is_same = folded in forms or plain == folded + "es"
        if is_same or (len(name) >= _SHORTEST_NAME_WITH_TYPO and one_typo_apart(plain, folded)):
            return name
    return None
