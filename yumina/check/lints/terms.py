"""The lint for plain-text conditions, and entries' keywords, that no text can satisfy.

A term is "wanted" if it must be in the text, and "unwanted" if it is under a `!`.
"""

from yumina.check.lints import logic
from yumina.check.lints.logic import Atom, Claim, Facts, Group, Negation
from yumina.injection.lint import CONDITIONS
from yumina.injection.nodes import Absent, AllOf, AnyOf, Term
from yumina.match.folding import find, fold
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node
from yumina.world.entries import Entry

_MOST_COMPARED = 32
"""How many unwanted terms are looked for inside the wanted ones, since that is quadratic."""


def impossible_terms(tree: Node) -> list[Diagnostic]:
    """Warnings for the parts of a condition that cannot hold, such as `rainbow & !rain`."""
    wanted, unwanted = list[Term](), list[Term]()
    _collect_terms(tree, wanted, unwanted)
    if not unwanted:
        return []
    if len(unwanted) > _MOST_COMPARED:  # too many to search for, so only equal terms clash
        wanted_texts = {fold(term.text) for term in wanted}
        clashing = [term for term in unwanted if fold(term.text) in wanted_texts]
    else:
        wanted_text = fold("\n".join([term.text for term in wanted]))
        clashing = [term for term in unwanted if fold(term.text) in wanted_text]
    return _Terms(tree, clashing[:_MOST_COMPARED]).found if clashing else []


def impossible_keywords(entry: Entry) -> list[Diagnostic]:
    """The warning for an entry whose secondary keywords rule out every primary one."""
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


def _collect_terms(node: Node, wanted: list[Term], unwanted: list[Term]) -> None:
    """Add each term of a tree to one of the lists. Under a negation, the lists swap."""
    if type(node) is Term:
        wanted.append(node)
    elif type(node) is Absent:
        _collect_terms(node.operand, unwanted, wanted)
    else:
        for operand in getattr(node, "operands", ()):
            _collect_terms(operand, wanted, unwanted)


class _Terms:
    """One walk of a condition, which is made on construction and leaves its warnings in `found`.

    `clashing` are the unwanted terms that may be inside a wanted one.
    """

    def __init__(self, tree: Node, clashing: list[Term]) -> None:
        self._clashing = [(fold(term.text), term.whole_word) for term in clashing]
        self._advice = logic.use_either("|")
        self.found: list[Diagnostic] = []
        self._claim(tree, is_wanted=True)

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
        """The claim that a text has a term, and so each clashing term that is inside that one.

        A text that has `rainbow` has `rain` too.
        """
        text = fold(term.text)
        if not is_wanted:
            return Atom((text, term.whole_word))
        implied = [(text, term.whole_word)]
        within = text if term.whole_word else f"a{text}a"  # it may be a part of a longer word
        for inner, whole_word in self._clashing:
            if inner in text and find(within, inner, whole_word) >= 0:
                implied.append((inner, whole_word))
                if inner != text:
                    names = {"outer": excerpt(text), "inner": excerpt(inner)}
                    self._advice = phrase("any text with `{outer}` has `{inner}` too", **names)
        if len(implied) == 1:
            return Atom(implied[0])
        return Group(needs_all=True, parts=tuple(map(Atom, implied)))
