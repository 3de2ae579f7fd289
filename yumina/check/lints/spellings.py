"""The lint for tags and macros that are spelt as other tools spell them, such as `{user}`."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

import attrs

from yumina.check.lints.reads import LINTS, live_text
from yumina.state.schema import Schema
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, in_source_order
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node, walk
from yumina.syntax.spans import Span
from yumina.template.compile import Template
from yumina.template.lexer import TEMPLATES, enclose, spell_call, spell_tag
from yumina.template.nodes import Broken, MacroCall
from yumina.template.table import TemplateTable
from yumina.world.visibility import View

_SPEAKERS = ("user", "char")


def with_foreign_spellings(
    template: Template, table: TemplateTable, schema: Schema | None
) -> Sequence[Diagnostic]:
    """A template's own diagnostics, with a warning for each foreign spelling.

    A warning that has a fix replaces the diagnostics inside its span, since it explains them. It
    takes on their code and severity.
    """
    source, faults = template.source, template.diagnostics
    may_have_tags = LINTS.ANY_FOREIGN_TAG.search(source)
    may_have_calls = faults or TEMPLATES.spell("SEPARATOR") in source
    if not (may_have_tags or may_have_calls):
        return faults
    spellings = _Spellings(template, table, schema)
    nodes = list(walk(template.tree)) if may_have_calls else []
    unsorted = list(filter(None, map(spellings.call, nodes)))
    if may_have_tags:
        unsorted += spellings.tags()
    foreign = list(in_source_order(unsorted))
    spans = [each.span for each in foreign if each.span]
    others = list(filter(None, map(spellings.lone_option, nodes)))
    for fault in faults:
        if fault.span:
            # The last warning that starts no later than the fault.
            index = bisect_right(spans, fault.span.start, key=lambda span: span.start) - 1
            if index >= 0 and fault.span.end <= spans[index].end and foreign[index].fix:
                foreign[index] = attrs.evolve(
                    foreign[index], code=fault.code, severity=fault.severity
                )
                continue
        others.append(fault)
    return foreign + others


def _respelt(message: str, span: Span, fix: str, is_certain: object) -> Diagnostic:
    """A warning whose fix is our own spelling. `is_certain` is taken for its truth."""
    advice = phrase("here it is written `{tag}`", tag=excerpt(fix))
    return Diagnostic(
        codes.FOREIGN_SYNTAX,
        message,
        span,
        "warning",
        advice,
        fix=fix,
        fix_is_certain=bool(is_certain),
    )


class _Spellings:
    """Finds the foreign spellings in one template."""

    def __init__(self, template: Template, table: TemplateTable, schema: Schema | None) -> None:
        self._template = template
        self._table = table
        self._schema = schema or Schema(())
        self._variables = self._schema.readable.by_id

    @cached_property
    def _text(self) -> str:
        return live_text(self._template)

    @cached_property
    def _is_form(self) -> bool:
        """Whether the text looks like a form, whose blanks are for the model to fill in."""
        return LINTS.FORM.search(self._text) is not None

    def _is_shown(self, name: str) -> bool:
        """Whether `{{name}}` is a variable, and one that the model may see."""
        is_usable = TEMPLATES.SEGMENT.fullmatch(name) and not self._table.hides(name)
        variable = self._variables.get(name) if is_usable else None
        return variable is not None and View(self._schema).shows_value_of(variable)

    def tags(self) -> Iterator[Diagnostic]:
        """Warnings for the text that is no tag of ours, but looks meant as one."""
        yield from self._full_width_tags()
        yield from self._single_brace_tags()
        yield from self._angle_tags()
        yield from self._code_tags()

    def _full_width_tags(self) -> Iterator[Diagnostic]:
        """Tags such as `｛｛user｝｝`."""
        for found in LINTS.WIDE_TAG.finditer(self._text):
            opener = found[0][:2]
            closer = self._text[found.end("inside") : found.end()]
            if not (opener + closer).isascii():
                name = found["inside"].strip()
                macro = self._table.value_macro(name) if self._table.hides(name) else None
                is_known = (macro and not macro.reads_messages) or self._is_shown(name)
                yield self._foreign_tag(found, found["inside"], is_known)

    def _single_brace_tags(self) -> Iterator[Diagnostic]:
        """Tags such as `{user}` and `{hp}`."""
        for found in LINTS.SINGLE_TAG.finditer(self._text):
            if found["inside"].lower() in _SPEAKERS:
                is_doubled = self._text.startswith("}", found.end("inside") + 1)
                is_certain = not (self._is_form or is_doubled)
                yield self._foreign_tag(found, found["inside"].lower(), is_certain)
            elif found["root"] in self._variables:  # it may be a blank for the model to fill in
                yield self._foreign_tag(found, found["inside"], is_certain=False)

    def _angle_tags(self) -> Iterator[Diagnostic]:
        """Tags such as `<USER>`, unless the text has a closer that shows them to be markup."""
        markup = {name.lower() for name in LINTS.MARKUP_CLOSER.findall(self._text)}
        for found in LINTS.ANGLE_TAG.finditer(self._text):
            word = found["inside"]
            is_alone = LINTS.ALONE_ON_LINE.match(self._text, found.start())
            if word.lower() not in markup and (word.isupper() or not is_alone):
                is_certain = word.isupper() and not (is_alone or self._is_form)
                yield self._foreign_tag(found, "user" if found["user"] else "char", is_certain)

    def _code_tags(self) -> Iterator[Diagnostic]:
        """The code of another template engine, for which there is no fix."""
        for found in LINTS.CODE_TAG.finditer(self._text):
            message = phrase("this is another template engine's code, and is sent as it is written")
            block = f"{spell_tag('IF', '…')}…{spell_tag('END_IF')}"
            advice = phrase(
                "write `{block}` for a condition, and `{value}` for a value",
                block=block,
                value=spell_tag("EXPR", "…"),
            )
            yield Diagnostic(codes.FOREIGN_SYNTAX, message, Span(*found.span()), "warning", advice)

    def _foreign_tag(self, found: re.Match[str], inside: str, is_certain: object) -> Diagnostic:
        message = phrase("`{tag}` is not a tag here, so nothing replaces it", tag=excerpt(found[0]))
        is_certain = is_certain and not LINTS.QUOTED_TAG.match(self._text, found.start())
        return _respelt(message, Span(*found.span()), enclose(inside), is_certain)

    def call(self, node: Node) -> Diagnostic | None:
        """The warning for another tool's macro, or for one of ours with the wrong separators."""
        if isinstance(node, MacroCall) and len(node.arguments) == 1:
            return self._variable_macro(node, node.name, node.arguments[0].to_source())
        loose = LINTS.LOOSE_CALL.fullmatch(node.text) if isinstance(node, Broken) else None
        if loose is None:
            return None
        name, text = loose["name"], loose["arguments"]
        macro = self._table.macro_in_any_case(name)
        if macro is None:
            return self._variable_macro(node, name, text)
        options = _options(text) if macro.chooses else [text.strip()]
        if len(options) not in macro.arity:
            return None
        is_certain = LINTS.PLAIN_OPTIONS.fullmatch(text) if macro.chooses else text.isalnum()
        message = phrase("`::` goes before each argument of `{name}`", name=excerpt(name))
        return _respelt(
            message, node.span, spell_call(name, *options), is_certain and loose["colon"]
        )

    def lone_option(self, node: Node) -> Diagnostic | None:
        """The warning for a choosing macro with one option, such as `{{random::a,b}}`.

        Its fix is never certain, since the comma may belong to the one option.
        """
        if not isinstance(node, MacroCall) or len(node.arguments) > 1:
            return None
        macro = self._table.macro_in_any_case(node.name)
        if macro is None or not macro.chooses:
            return None
        options = _options(node.arguments[0].to_source())
        message = phrase("`{name}` has only one option, so it always gives that", name=node.name)
        if len(options) > 1:
            return _respelt(message, node.span, spell_call(node.name, *options), is_certain=False)
        # There is nothing to split, so the advice shows an example and there is no fix.
        found = _respelt(message, node.span, spell_call(node.name, "a", "b"), is_certain=False)
        return attrs.evolve(found, fix=None)

    def _variable_macro(self, node: Node, macro: str, text: str) -> Diagnostic | None:
        """The warning for another tool's macro that reads a variable, such as `{{getvar::hp}}`."""
        stored = LINTS.STORED_PATH.fullmatch(text)
        is_ours = self._table.macro_in_any_case(macro) is not None
        if stored is None or is_ours or not LINTS.READS_VARIABLE.fullmatch(macro):
            return None
        id = self._schema.readable.resolve(stored["root"]) or stored["root"]
        fix = enclose(id + stored["path"].removeprefix(stored["root"]))
        message = phrase("there is no macro `{name}`", name=excerpt(macro))
        return _respelt(message, node.span, fix, self._is_shown(id))


def _options(text: str) -> list[str]:
    """The options of a choosing macro, from a list in another tool's spelling."""
    parts = (each.strip().lstrip(":：").replace("\\,", ",") for each in LINTS.OPTION.findall(text))
    return list(filter(None, parts))
