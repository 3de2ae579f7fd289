"""Warnings for conditions and keywords that are valid, but most likely mean something else.

For example, `rain or snow` is one term, and a regex needs no slashes around it.
"""

from collections.abc import Iterator

import attrs

from yumina.injection.nodes import Term
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node, walk
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean
from yumina.syntax.terminals import Terminals

CONDITIONS = Terminals("patterns/conditions")

# The operator that an author may mean by each word.
_WORD_OPERATORS = {
    "OR": "|",
    "AND": "&",
    "NOT": "& !",
    "或": "|",
    "或者": "|",
    "和": "&",
    "与": "&",
    "且": "&",
}


def unexpanded_macro() -> str:
    """The message for a `{{macro}}` in a condition or a keyword."""
    return phrase("a condition does not expand macros, so this looks for the braces")


def backspaces(text: str, is_regex: bool) -> Iterator[Diagnostic]:
    """Warn of the first backspace, which is what a regex's word edge becomes in careless JSON."""
    if found := CONDITIONS.BACKSPACES.search(text):
        fix = found[0].replace("\b", r"\b") if is_regex else None
        advice = phrase("for the edge of a word, write `\\\\b` in a regex")
        fault = _warning(
            _backspace_message(), Span(*found.span()), fix, is_certain="\\\b" not in text
        )
        yield attrs.evolve(fault, help=advice)


def suspicious_terms(tree: Node, source: str) -> Iterator[Diagnostic]:
    """The warnings for the terms of a plain-text condition, whose `tree` is that of `source`."""
    for term in walk(tree):
        if not isinstance(term, Term) or term.text.isalnum():
            continue
        if not (term.quoted or source.startswith(term.text, term.start)):
            continue  # the parser overwrote a fault in this term, and has reported it
        if CONDITIONS.MACRO.search(term.text):
            yield _warning(unexpanded_macro(), term.span)
        if bounded := CONDITIONS.BOUNDED_WORD.fullmatch(term.text):
            message = phrase("a term is not a regex, so `\\b` marks no edge of a word")
            whole = Term(bounded["word"], not term.whole_word, quoted=term.quoted)
            yield _warning(message, term.span, whole.to_source())
        elif "\b" in term.text:
            yield _warning(_backspace_message(), term.span)
        elif not term.quoted and (found := _lint_bare_term(term, is_alone=term is tree)):
            yield found


def suspicious_regex(source: str, case_sensitive: bool) -> Iterator[Diagnostic]:
    """The warnings for a regex condition: slashes, backspaces, macros and full-width groups."""
    if slashed := CONDITIONS.SLASHED.match(source):
        message = phrase("the slashes and flags are a part of the pattern here")
        pattern, flags = slashed.groups()
        flags_agree = flags.strip("gu") == "i" and not case_sensitive
        yield _warning(message, Span(0, len(source)), pattern, is_certain=flags_agree)
    yield from backspaces(source, is_regex=True)
    for found in CONDITIONS.REGEX_MACRO.finditer(source):
        yield _warning(unexpanded_macro(), Span(*found.span()))
    for found in CONDITIONS.WIDE_GROUP.finditer(source):
        if group := found["group"]:
            message = phrase("full-width parentheses do not make a group")
            fix = f"({group[1:-1].replace('｜', '|')})"
            # One more group would give the others new numbers.
            yield _warning(message, Span(*found.span()), fix, is_certain="(" not in source)


def _lint_bare_term(term: Term, is_alone: bool) -> Diagnostic | None:
    """Warn of an unquoted term that looks like a wildcard, a list, or terms joined by words.

    `is_alone` says that the term is the whole condition.
    """
    text, span = term.text, term.span
    if CONDITIONS.WILDCARD.search(text) or CONDITIONS.SLASHED.match(text):
        message = phrase(
            "a term has no wildcards and is not a regex, so this looks for these characters"
        )
        bare = text.removeprefix(".*").removesuffix(".*").strip("*")
        is_clear = bare and bare != text and not CONDITIONS.WILDCARD.search(bare)
        return _warning(message, span, bare if is_clear else None)
    if CONDITIONS.WORD_OPERATOR.search(text) or CONDITIONS.INNER_NOT.search(text):
        meant = CONDITIONS.INNER_NOT.sub("& !", text)
        meant = CONDITIONS.WORD_OPERATOR.sub(lambda word: _WORD_OPERATORS[word[0]], meant)
        # Tidy what `AND NOT`, `OR NOT` and a leading `NOT` have become.
        meant = meant.replace("& &", "&").replace("| &", "|").replace("! ", "!").removeprefix("& ")
    elif CONDITIONS.LIST_SEPARATOR.search(text):
        meant = " | ".join(filter(None, CONDITIONS.LIST_SEPARATOR.split(text)))
    else:
        return None
    message = phrase(
        "this is one term, found only exactly as it is written; quote it if that is meant"
    )
    fix = meant if is_alone or "|" not in meant else f"({meant})"
    is_certain = is_alone and bool(CONDITIONS.WORD_LIST.fullmatch(text)) and not text.isupper()
    found = _warning(message, span, fix if meant and not term.whole_word else None, is_certain)
    is_phrase = CONDITIONS.ENGLISH_PHRASE.fullmatch(text)
    return attrs.evolve(found, severity="note") if is_phrase else found


def _warning(
    message: str, span: Span, fix: str | None = None, is_certain: bool = False
) -> Diagnostic:
    advice = None if fix is None else did_you_mean(excerpt(fix))
    is_certain = is_certain and fix is not None
    return Diagnostic(
        codes.SUSPICIOUS_CONDITION,
        message,
        span,
        "warning",
        advice,
        fix=fix,
        fix_is_certain=is_certain,
    )


def _backspace_message() -> str:
    return phrase("in JSON, `\\b` is a backspace, which no message holds")
