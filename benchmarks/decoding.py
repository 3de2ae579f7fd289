"""A grammar for constrained decoding, for a world of 500 variables that is new each time."""

import yumina
from benchmarks import workloads
from benchmarks.race import race

BUDGET = 0.1


def large_world(rng):
    """Each variable has an English id and a Chinese name, and a third of them hold JSON."""
    ids = rng.sample([f"{a}_{b}" for a in workloads.WORDS for b in workloads.WORDS], 500)

    def variable(id):
        members = {rng.choice(workloads.WORDS): 1, "note": ""}
        kinds = [("number", 0)] * 2 + [("string", ""), ("boolean", False)]
        kind = rng.choice([*kinds, ("json", []), ("json", members)])
        return yumina.Variable(id, workloads.hanzi(rng, 2, 5), *kind)

    return yumina.World(variables=map(variable, ids))


def decoding(rng):
    from llguidance import LLMatcher, LLTokenizer

    tokenizer = LLTokenizer("byte")

    def load(grammar):
        matcher = LLMatcher(tokenizer, grammar)
        matcher.compute_bitmask()
        assert not matcher.is_error(), matcher.get_error()

    def worlds():
        return [large_world(rng)]

    for name, run, inputs in (
        ("making Lark", yumina.decoding_grammar, worlds),
        ("making GBNF", lambda world: yumina.decoding_grammar(world, "gbnf"), worlds),
        ("llguidance compiling", load, lambda: [yumina.decoding_grammar(large_world(rng))]),
    ):
        # The peer is a fixed time, so the race is against nothing.
        row = race(f"{name} for 500 variables / 100 ms", 1, run, id, inputs)
        yield row._replace(peer=BUDGET)
