"""The parts of a plain-text condition, and the keywords of an entry, that cannot hold."""

from yumina.check.lints import logic
from yumina.check.lints.logic import Atom, Claim, Facts, Group, Negation
from yumina.injection.lint import CONDITIONS
from yumina.injection.nodes import Absent, AllOf, AnyOf, Term
from yumina.match.folding import find, fold
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node
from yumina.world.entries import Entry

_MOST_COMPARED = 32  # each of these is looked for in every other term


def impossible_terms(tree: Node) -> list[Diagnostic]:
    wanted, unwanted = list[Term](), list[Term]()
    _sort_terms(tree, wanted, unwanted)
    if not unwanted:
        return []
    others = fold("\n".join([term.text for term in wanted]))
    held = {fold(term.text) for term in wanted} if len(unwanted) > _MOST_COMPARED else others
    clashing = [term for term in unwanted if fold(term.text) in held]
    return _Terms(tree, clashing[:_MOST_COMPARED]).found if clashing else []


def impossible_keywords(entry: Entry) -> list[Diagnostic]:
    """Secondary keywords that rule out every primary one."""
    if not entry.secondary_logic.startswith("NOT"):
        return []
    primary, secondary = (
        tuple(Term(text.strip(), entry.whole_words) for text in texts if text.strip())
        for texts in (entry.keywords, entry.secondary_keywords)
    )
    has_regex = any(CONDITIONS.SLASHED.match(term.text) for term in primary + secondary)
    if has_regex or not (primary and secondary):
        return []
    unwanted = AnyOf(secondary) if entry.secondary_logic == "NOT_ANY" else AllOf(secondary)
    return impossible_terms(AllOf((AnyOf(primary), Absent(unwanted))))


def _sort_terms(node: Node, wanted: list[Term], unwanted: list[Term]) -> None:
    if type(node) is Term:
        wanted.append(node)
    elif type(node) is Absent:
        _sort_terms(node.operand, unwanted, wanted)
    else:
        for operand in getattr(node, "operands", ()):
            _sort_terms(operand, wanted, unwanted)


class _Terms:
    """A text that holds `rainbow` holds `rain`, so the claim of the one includes the other."""

    def __init__(self, tree: Node, clashing: list[Term]) -> None:
        self._clashing = [(fold(term.text), term.whole_word) for term in clashing]
        self._advice = logic.use_either("|")
        self.found: list[Diagnostic] = []
        self._claim(tree, True)

    def _claim(self, node: Node, is_wanted: bool) -> Claim:
        if isinstance(node, Term):
            return self._term(node, is_wanted)
        if isinstance(node, Absent):
            return Negation(self._claim(node.operand, not is_wanted))
        if not isinstance(node, AllOf | AnyOf):
            return logic.unknown()
        parts = tuple(self._claim(operand, is_wanted) for operand in node.operands)
        group = Group(isinstance(node, AllOf), parts)
        if not group.needs_all or Facts().assume(group, True):
            return group
        self.found.append(logic.contradiction(node.span, self._advice))
        return logic.unknown()

    def _term(self, term: Term, is_wanted: bool) -> Claim:
        text = fold(term.text)
        implied = [(text, term.whole_word)]
        within = text if term.whole_word else f"a{text}a"  # it may be a part of a longer word
        for inner, whole_word in self._clashing if is_wanted else ():
            if inner in text and find(within, inner, whole_word) >= 0:
                implied.append((inner, whole_word))
                if inner != text:
                    names = {"outer": excerpt(text), "inner": excerpt(inner)}
                    self._advice = phrase("any text with `{outer}` has `{inner}` too", **names)
        return Group(True, tuple(map(Atom, implied))) if implied[1:] else Atom(implied[0])
