"""Time yumina beside its peers. Each ratio is the peer's cost over ours, so higher is better."""

import argparse
import random
import sys
from pathlib import Path

from benchmarks import (
    cards,
    chart,
    chats,
    decoding,
    extensions,
    fuzzing,
    growth,
    injections,
    language_server,
    playground,
    replies,
    rules,
    templates,
    tools,
    turns,
)

HEADLINE = (
    turns.turn,
    turns.request,
    replies.reply,
    replies.state,
    replies.stream,
    templates.template,
    injections.injection,
)
OTHERS = (
    turns.shapes,
    replies.kinds,
    extensions.extension,
    templates.blocks,
    injections.libraries,
    rules.rules,
    chats.chat,
    chats.server,
    chats.memory,
    cards.cards,
    decoding.decoding,
    tools.cli,
    language_server.lsp,
    fuzzing.fuzzing,
    playground.playground,
    growth.growth,
)
GROUPS = {group.__name__: group for group in (*HEADLINE, *OTHERS)}


def scaled(amount, units):
    unit, size = next(((u, s) for u, s in units.items() if amount >= s), list(units.items())[-1])
    return f"{amount / size:.3g} {unit}"


def show(row):
    sizes = {"MB": 1e6, "kB": 1e3}
    units = sizes if row.name.startswith("bytes") else {"s": 1, "ms": 1e-3, "µs": 1e-6}
    cells = (
        scaled(row.ours, units),
        scaled(row.peer, units),
        f"{row.ratio:.2f}",
        f"{row.target:.3g}" if row.target else "",
        scaled(row.peak, sizes),
    )
    print(f"| {row.name:66} | " + " | ".join(f"{cell:>8}" for cell in cells) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=" ".join(GROUPS))
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--chart", type=Path, help="draw the headline ratios in this SVG file")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    print(f"seed {options.seed}\n")
    print(f"| {'Ours / peer':66} |     Ours |     Peer |    Ratio |   Target | Our peak |")
    print(f"| {'-' * 66} |" + " -------: |" * 5)
    rows, headline = [], []
    for group in (GROUPS[name] for name in options.groups or GROUPS):
        for row in group(random.Random(options.seed)):
            show(row)
            rows.append(row)
            is_about_growth = row.name.startswith(("apply, ", "one long"))
            headline += [row] * (group in HEADLINE and not is_about_growth)
    if options.chart:
        options.chart.write_text(chart.draw(headline), encoding="utf-8")
    short = [row.name for row in rows if row.target and row.ratio < row.target]
    print("\nbelow target: " + "; ".join(short) if short else "\nall targets met")
    return bool(short)


sys.exit(main())
