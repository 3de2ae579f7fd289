"""A model's reply as an utterance: as it came, read anew, or joined to its continuation."""

import attrs

from yumina.chat.turns import Utterance
from yumina.reply.parse import Reply, find_vocabulary, parse_reply
from yumina.world.world import World


def read_as(said: Utterance, reply: Reply, sent_apart: str = "") -> Utterance:
    """`sent_apart` is reasoning that is not in the reply."""
    return attrs.evolve(
        said,
        source=reply.source,
        text=reply.text,
        reasoning="\n\n".join(filter(None, (sent_apart.strip(), reply.reasoning))),
        effects=reply.effects,
        reading_faults=reply.diagnostics,
        amended_at=0,
    )


def reread_as(said: Utterance, reply: Reply, world: World) -> Utterance:
    """It keeps the reasoning that was not in its old source."""
    within = parse_reply(said.source, world).reasoning if said.reasoning else ""
    return read_as(said, reply, said.reasoning.removesuffix(within))


def continued(world: World, turn: Utterance, more: str) -> Reply:
    """A model may begin again at the piece that was cut off, or at the start of its reply."""
    if turn.amended_at:
        raise ValueError("a reply that has been amended cannot be continued")
    source, again = turn.source, more.lstrip()
    cut_off = [s.span.start for s in parse_reply(source, world).segments[-1:] if s.kind != "story"]
    for start in (0, *cut_off, source.rfind(find_vocabulary(world, None).left)):
        if start >= 0 and (begun := source[start:].strip()) and again.startswith(begun):
            return parse_reply(source[:start] + again, world)
    joined = parse_reply((source if again is more else source.rstrip()) + more, world)
    story = (each.span for each in joined.segments if each.kind == "story")
    if any(span.start <= start < span.end for span in story for start in cut_off):
        # It did not finish the directive. At the end, that stays hidden and can be repaired.
        return parse_reply(f"{source[: cut_off[0]]}{again}\n\n{source[cut_off[0] :]}", world)
    return joined
