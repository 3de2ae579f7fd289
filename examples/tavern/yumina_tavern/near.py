"""A function in match conditions: `near(rain, night, 20)`."""

import yumina


def near(text, first, second, distance):
    at, gap = text.find(first), int(distance) + len(second)
    while at >= 0 and second not in text[max(at - gap, 0) : at + len(first) + gap]:
        at = text.find(first, at + 1)
    return at >= 0


grammar = 'start: TERM "," TERM "," NUMBER'
function = yumina.MatchFunction(
    "near", grammar, near, "Two terms, at most so many characters apart."
)
language = yumina.Language(match_functions=[function])
