"""Strategies for match expressions and injection libraries."""

from typing import Any

from hypothesis import strategies as st

from yumina.injection.library_file import ENTRIES
from yumina.language.language import Language
from yumina.template.context import ROLES
from yumina.testing.snippets import snippet_cases
from yumina.testing.templates import templates
from yumina.world.world import World

TERMS = (
    "rain", "Rain", "cat", "dark forest", "吃醋", "海", "海边", "ＮＰＣ", "café", "it’s", "wow!",
)  # fmt: skip
"""The words that generated conditions look for."""

_REGEXES = st.sampled_from(("去(海边|学校)", r"(\w+) forest", r"(?<n>\d+)", r"(cat)\b"))


def match_expressions(language: Language | None = None) -> st.SearchStrategy[str]:
    """A strategy for valid match expressions, such as `rain & !word(cat)`.

    With a `language`, they also call its match functions.
    """
    spellings = st.sampled_from(("{}", "{}", '"{}"', "“{}”", "word({})"))
    terms = st.builds(str.format, spellings, st.sampled_from(TERMS))
    functions = language.match_functions if language else ()
    for function in functions:
        # The text of a case ends in the closing parenthesis.
        terms |= st.builds(
            "{}({.text}".format, st.just(function.name), snippet_cases(function.snippet)
        )
    operators = st.sampled_from((" | ", " & ", "||", " && ", "｜", "＆"))
    return st.recursive(
        terms,
        lambda inner: st.one_of(
            st.tuples(inner, operators, inner).map("".join),
            st.builds(str.format, st.sampled_from(("!{}", "({})", "！（{}）")), inner),
        ),
        max_leaves=6,
    )


def libraries(
    world: World | None = None, language: Language | None = None
) -> st.SearchStrategy[dict[str, Any]]:
    """A strategy for valid injection libraries, as the JSON data of their files.

    Their templates use the variables of `world`. `language` defaults to the world's.
    """
    optional = {
        "enabled": st.booleans(),
        "depth": st.integers(-2, 3) | st.none(),
        "sourceTypes": st.lists(st.sampled_from(ROLES), min_size=1, unique=True),
        "recentRoundCount": st.integers(1, 3),
        "regexCaseSensitive": st.booleans(),
    }
    texts = templates(world, language)
    kinds: list[dict[str, Any]] = [
        {"template": texts},
        {
            "template": texts,
            "conditionType": st.just("plainText"),
            "condition": match_expressions(language or (world.language if world else None)),
        },
        {
            "template": texts.map("{} {{{{Match1}}}}".format),
            "conditionType": st.just("regex"),
            "condition": _REGEXES,
        },
    ]
    titles = st.sampled_from(("t", "标题", "😀"))
    entries = st.one_of(
        [st.fixed_dictionaries({"title": titles, **kind}, optional=optional) for kind in kinds]
    )
    return st.fixed_dictionaries({"version": st.just(1), ENTRIES: st.lists(entries, max_size=4)})
