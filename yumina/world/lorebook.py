"""Choosing and rendering a world's entries, on the matcher and renderer that injections use."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from yumina.files.documents import JsonPath, JsonSource
from yumina.injection.matcher import Matcher
from yumina.injection.nodes import AnyOf, Term
from yumina.injection.parser import MATCH
from yumina.injection.regexes import Clock, Regex, compile_javascript, timed_out, too_many_atoms
from yumina.injection.window import Window
from yumina.state.values import MISSING, FrozenDict, to_text
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, Report, YuminaError
from yumina.syntax.spans import Span
from yumina.template.compile import Template, build_template, render_piece
from yumina.template.context import Context
from yumina.template.evaluator import member
from yumina.template.operators import compare
from yumina.template.table import Unfit
from yumina.world.entries import OPERATORS, SECTIONS, Entry, Requirement
from yumina.world.world import World


class _RegexKeyword(NamedTuple):
    regex: Regex
    number: int
    path: JsonPath


Keyword = Term | _RegexKeyword


def read_keyword(text: str, whole_word: bool) -> Term | Regex:
    """A keyword is a term, or a regex written `/pattern/flags`. Raises `YuminaError`."""
    slashed = MATCH.SLASHED.match(text)
    if slashed is None:
        return Term(text.strip(), whole_word)
    try:
        return compile_javascript(slashed[1], slashed[2])
    except YuminaError as error:
        moved = [
            d.moved(lambda span: Span(span.start + 1, span.end + 1)) for d in error.diagnostics
        ]
        raise YuminaError(moved, text) from None


class Lorebook:
    def __init__(self, world: World) -> None:
        self._world = world
        self._file = JsonSource(world.source)
        self._templates: dict[JsonPath, Template] = {}
        self._faults: list[Diagnostic] = []
        self._regexes = self._atoms = 0
        live = [entry for entry in world.entries if entry.enabled and entry.role != "greeting"]
        self._entries = sorted(
            live, key=lambda entry: (SECTIONS.index(entry.section), entry.position)
        )
        self._primary = [list(self._keywords(e, "keywords", e.keywords)) for e in self._entries]
        self._secondary = [
            list(self._keywords(e, "secondaryKeywords", e.secondary_keywords))
            for e in self._entries
        ]
        terms = (
            AnyOf(tuple(k for k in keywords if isinstance(k, Term)))
            for keywords in (*self._primary, *self._secondary)
        )
        self._matcher = Matcher(list(terms))
        self._always_tried = {
            index
            for index, entry in enumerate(self._entries)
            if entry.always_send
            or (entry.requirements and not any(map(str.strip, entry.keywords)))
            or any(isinstance(keyword, _RegexKeyword) for keyword in self._primary[index])
        }

    def _keywords(self, entry: Entry, field: str, texts: tuple[str, ...]) -> Iterator[Keyword]:
        for index, text in enumerate(texts):
            path = ("entries", entry.index, field, index)
            try:
                if self._atoms > limits.LIBRARY_REGEX_ATOMS and MATCH.SLASHED.match(text):
                    raise YuminaError(
                        [Diagnostic("limit-exceeded", too_many_atoms(), Span(0, len(text)))]
                    )
                keyword = read_keyword(text, entry.whole_words)
            except YuminaError as error:
                self._faults += (self._file.place(path, fault) for fault in error.diagnostics)
                continue
            if isinstance(keyword, Regex):
                yield _RegexKeyword(keyword, self._regexes, path)
                self._regexes, self._atoms = self._regexes + 1, self._atoms + keyword.atoms
            elif keyword.text:
                yield keyword

    def chosen(self, context: Context, report: Report) -> list[Entry]:
        """The entries to send, by section and position."""
        for fault in self._faults:
            report(fault)
        messages, see = context.messages, self._matcher.see
        recent = range(len(messages) - 1, max(len(messages) - self._world.scan_depth, 0) - 1, -1)
        window, clock = Window([(n, messages[n], see(messages[n].text)) for n in recent]), Clock()

        def is_present(keyword: Keyword) -> bool:
            if isinstance(keyword, Term):
                return self._matcher.number_of(keyword) in window.terms
            try:
                return window.search(keyword.regex.pattern, keyword.number, clock) is not None
            except TimeoutError:
                report(self._file.place(keyword.path, timed_out(Span(0, 0))))
                return False

        def is_sent(index: int, entry: Entry) -> bool:
            met = (
                _is_met(requirement, context.state.variables) for requirement in entry.requirements
            )
            if entry.requirements and not (all(met) if entry.needs_all else any(met)):
                return False
            if entry.always_send or not any(map(str.strip, entry.keywords)):
                return True
            if not any(map(is_present, self._primary[index])):
                return False
            logic, secondary = entry.secondary_logic, self._secondary[index]
            found = (all if logic.endswith("ALL") else any)(map(is_present, secondary))
            return not secondary or found == logic.startswith("AND")

        tried = self._always_tried | self._matcher.candidates(window.terms)
        indexes = sorted(index for index in tried if index < len(self._entries))
        return [self._entries[index] for index in indexes if is_sent(index, self._entries[index])]

    def render(
        self, path: JsonPath, source: str, context: Context, report: Report, used: int = 0
    ) -> str:
        """The text of the string at `path` of the world file. Its faults point into that file."""
        faults: list[Diagnostic] = []
        text = ""
        try:
            if path not in self._templates:
                table = self._world.language.template_table
                self._templates[path] = build_template(source, "entry", None, table)
            faults += self._templates[path].diagnostics
            text = render_piece(self._templates[path], context, faults, used)
        except YuminaError as error:
            faults += error.diagnostics
        for fault in faults:
            report(self._file.place(path, fault))
        return text


def _is_met(requirement: Requirement, variables: FrozenDict) -> bool:
    value = variables.get(requirement.variable, MISSING)
    if value is MISSING:
        value = reduce(member, requirement.variable.split("."), variables)
    if type(value) is bool and type(requirement.value) is str:
        value = to_text(value)
    try:
        return value is not MISSING and compare(
            OPERATORS[requirement.operator], value, requirement.value
        )
    except Unfit:
        return False
