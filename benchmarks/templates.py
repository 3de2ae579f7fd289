"""Rendering templates, beside Jinja2 and MiniJinja."""

import jinja2
import minijinja

import yumina
from benchmarks import workloads
from benchmarks.race import race


def contexts(rng):
    made = []
    for _ in range(200):
        values = {f"v{i}": rng.randrange(100) for i in range(40)}
        context = yumina.Context(state=yumina.State.from_values(values), char="Mira", user="Kai")
        made.append((context, {**values, "char": "Mira", "user": "Kai"}))
    return made


def renders(rng, name, sources, targets):
    ours, jinja = yumina.compile_template(sources[0]), jinja2.Template(sources[1])
    mini = minijinja.Environment(templates={"t": sources[1]})
    if "choose" in sources[1]:
        jinja.globals["choose"] = rng.randrange
        mini.add_global("choose", rng.randrange)
    for context, values in contexts(rng):
        assert ours.render(context) == jinja.render(values) == mini.render_template("t", **values)
    peers = {
        "Jinja2": lambda c: jinja.render(c[1]),
        "MiniJinja": lambda c: mini.render_template("t", **c[1]),
    }
    for (peer, run), target in zip(peers.items(), targets, strict=True):
        yield race(
            f"{name} / {peer}", target, lambda c: ours.render(c[0]), run, lambda: contexts(rng)
        )


def template(rng):
    yield from renders(rng, "render small", workloads.template(rng, 1), (3, 2))
    yield from renders(rng, "render large", workloads.template(rng, 40), (2, 2))
    context, values = contexts(rng)[0]
    yield race(
        "compile and render once / Jinja2",
        2,
        lambda pair: yumina.compile_template(pair[0]).render(context),
        lambda pair: jinja2.Template(pair[1]).render(values),
        lambda: [workloads.template(rng, 3) for _ in range(20)],
    )


def blocks(rng):
    for name, make in (
        ("when blocks", workloads.when_template),
        ("nested macros", workloads.nested_template),
    ):
        for size, count in (("small", 1), ("large", 40)):
            yield from renders(rng, f"{name}, {size}", make(rng, count), (None, None))
