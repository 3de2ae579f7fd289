"""Choosing and rendering a world's entries, on the matcher and renderer that injections use."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from yumina.files.documents import JsonPath, Origin
from yumina.injection.lint import CONDITIONS
from yumina.injection.matcher import Matcher
from yumina.injection.nodes import AnyOf, Term
from yumina.injection.regexes import Clock, Regex, compile_javascript, timed_out, too_many_atoms
from yumina.injection.window import Window
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, Report, YuminaError
from yumina.syntax.spans import Span
from yumina.template.compile import Template, build_template, render_piece
from yumina.template.context import Context
from yumina.template.nodes import Body
from yumina.template.table import TemplateTable
from yumina.world.conditions import holds, lower_condition
from yumina.world.entries import SECTIONS, Entry


class _RegexKeyword(NamedTuple):
    regex: Regex
    number: int
    path: JsonPath


Keyword = Term | _RegexKeyword


def read_keyword(text: str, whole_word: bool) -> Term | Regex:
    """A keyword is a term, or a regex written `/pattern/flags`. Raises `YuminaError`."""
    slashed = CONDITIONS.SLASHED.match(text)
    if slashed is None:
        return Term(text.strip(), whole_word)
    try:
        return compile_javascript(slashed[1], slashed[2])
    except YuminaError as error:
        moved = [d.moved(lambda at: Span(at.start + 1, at.end + 1)) for d in error.diagnostics]
        raise YuminaError(moved, text) from None


class Lorebook:
    """`entries` are those that may be sent, by their places in the world's list."""

    def __init__(
        self, entries: Mapping[int, Entry], scan_depth: int, table: TemplateTable, origin: Origin
    ) -> None:
        self._scan_depth, self._table, self._file = scan_depth, table, origin
        self._templates: dict[JsonPath, Template] = {}
        self._faults: list[Diagnostic] = []
        self._regexes = self._atoms = 0
        self._entries = sorted(
            entries.items(), key=lambda item: (SECTIONS.index(item[1].section), item[1].position)
        )
        self._conditions = [list(map(lower_condition, e.conditions)) for _, e in self._entries]
        self._primary = [
            list(self._keywords((n, "keywords"), e.keywords, e.whole_words))
            for n, e in self._entries
        ]
        self._secondary = [
            list(self._keywords((n, "secondaryKeywords"), e.secondary_keywords, e.whole_words))
            for n, e in self._entries
        ]
        terms = (
            AnyOf(tuple(k for k in keywords if isinstance(k, Term)))
            for keywords in (*self._primary, *self._secondary)
        )
        self._matcher = Matcher(list(terms))
        self._always_tried = {
            index
            for index, (_, entry) in enumerate(self._entries)
            if entry.always_send
            or (entry.conditions and not any(map(str.strip, entry.keywords)))
            or any(isinstance(keyword, _RegexKeyword) for keyword in self._primary[index])
        }

    def _keywords(
        self, field: JsonPath, texts: tuple[str, ...], whole_words: bool
    ) -> Iterator[Keyword]:
        for index, text in enumerate(texts):
            path = ("entries", *field, index)
            try:
                if self._atoms > limits.LIBRARY_REGEX_ATOMS and CONDITIONS.SLASHED.match(text):
                    fault = Diagnostic("limit-exceeded", too_many_atoms(), Span(0, len(text)))
                    raise YuminaError([fault])
                keyword = read_keyword(text, whole_words)
            except YuminaError as error:
                self._faults += (self._file.place(path, fault) for fault in error.diagnostics)
                continue
            if isinstance(keyword, Regex):
                yield _RegexKeyword(keyword, self._regexes, path)
                self._regexes, self._atoms = self._regexes + 1, self._atoms + keyword.atoms
            elif keyword.text:
                yield keyword

    def chosen(self, context: Context, report: Report) -> list[tuple[int, Entry]]:
        """The entries to send, by section and position, each with its place in the world."""
        for fault in self._faults:
            report(fault)
        messages, see = context.messages, self._matcher.see
        recent = range(len(messages) - 1, max(len(messages) - self._scan_depth, 0) - 1, -1)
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
            met = (holds(condition, context.state) for condition in self._conditions[index])
            if entry.conditions and not (all if entry.condition_logic == "all" else any)(met):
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
        return [self._entries[n] for n in indexes if is_sent(n, self._entries[n][1])]

    def render(
        self,
        path: JsonPath,
        source: str,
        context: Context,
        report: Report,
        used: int = 0,
        rewrite: Callable[[Body], Body] | None = None,
    ) -> str:
        """The text of the string at `path` of the world file. Its faults point into that file.

        `used` is how much of the size limit is spent, and `rewrite` changes its render tree.
        """
        faults: list[Diagnostic] = []
        text = ""
        try:
            if path not in self._templates:
                self._templates[path] = build_template(source, "entry", None, self._table)
            template = self._templates[path]
            faults += template.diagnostics
            template = template.rewritten(rewrite) if rewrite else template
            text = render_piece(template, context, faults, used)
        except YuminaError as error:
            faults += error.diagnostics
        for fault in faults:
            report(self._file.place(path, fault))
        return text
