"""A model's reply as an utterance: as it came, read anew, or joined to its continuation."""

from collections import Counter
from collections.abc import Iterator

import attrs

from yumina.chat.repeats import meaning, repeated
from yumina.chat.turns import Utterance
from yumina.reply.grammars import BRACKETS
from yumina.reply.parse import Reply, parse_reply
from yumina.syntax import codes
from yumina.world.world import World

_SHORTEST_OVERLAP, _LONGEST_OVERLAP = 12, 10_000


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


def _sent_apart(said: Utterance, old: Reply) -> str:
    return said.reasoning.removesuffix(old.reasoning).strip()


def reread_as(said: Utterance, reply: Reply, world: World) -> Utterance:
    return read_as(said, reply, _sent_apart(said, parse_reply(said.source, world)))


def continued(world: World, turn: Utterance, more: str, sent_apart: str) -> Utterance:
    """The reply and its continuation, read as one. No write of the first part is made again."""
    old = parse_reply(turn.source, world)
    if turn.amended_at or turn.text != old.text:
        raise ValueError("a reply that has been amended or edited cannot be continued")
    thoughts, more = _split_reasoning(old, more, world)
    start, reply = _join(old, more, world)
    thoughts = "\n\n".join(filter(None, (_sent_apart(turn, old), sent_apart.strip(), thoughts)))
    skipped = {each.span for each in turn.reading_faults if each.code == codes.SKIPPED_DIRECTIVE}
    done = Counter(meaning(e) for e in reply.effects if (e.start or 0) < start)
    effects, notes = [], []
    for effect in reply.effects:
        is_repeat = (effect.start or 0) >= start and done[meaning(effect)] > 0
        done[meaning(effect)] -= is_repeat
        if is_repeat or effect.span in skipped:
            notes.append(repeated(effect.span))
        else:
            effects.append(effect)
    said = read_as(turn, reply, thoughts)
    return attrs.evolve(said, effects=tuple(effects), reading_faults=(*reply.diagnostics, *notes))


def _split_reasoning(old: Reply, more: str, world: World) -> tuple[str, str]:
    """A model may think before it goes on, and that is no part of the piece that was cut off."""
    first = parse_reply(more.lstrip(), world).segments[:1]
    if not first or first[0].kind != "reasoning" or more.lstrip().startswith(old.source.strip()):
        return "", more
    thought, rest = more.lstrip()[: first[0].span.end], more.lstrip()[first[0].span.end :]
    alone = parse_reply(thought, world)
    return ("", more) if alone.diagnostics else (alone.reasoning, rest.lstrip("\r\n"))


def _join(old: Reply, more: str, world: World) -> tuple[int, Reply]:
    """Where the new text starts, and the whole."""
    source, again = old.source, more.lstrip()
    cut_off = [each.span.start for each in old.segments[-1:] if each.kind != "story"]
    if (start := next(_restarts(source, again, cut_off if old.diagnostics else []), -1)) >= 0:
        return len(source.rstrip()), parse_reply(source[:start] + again, world)
    kept = source.rstrip(" ") if more.startswith(" ") else source  # the prompt had no last space
    joined = parse_reply(kept + more, world)
    story = (each.span for each in joined.segments if each.kind == "story")
    if any(span.start <= start < span.end for span in story for start in cut_off):
        # It did not finish the directive. At the end, that stays hidden and can be repaired.
        before, unfinished = source[: cut_off[0]], source[cut_off[0] :]
        return len(before), parse_reply(f"{before}{again}\n\n{unfinished}", world)
    return len(kept), joined


def _restarts(source: str, again: str, unfinished: list[int]) -> Iterator[int]:
    """The places from which a continuation says the rest of the reply again, earliest first."""
    starts, opening = {0, *unfinished}, again[:_SHORTEST_OVERLAP]
    at = source.find(opening, max(len(source) - _LONGEST_OVERLAP, 0))
    while at >= 0 and len(opening) == _SHORTEST_OVERLAP:
        starts.add(at)
        at = source.find(opening, at + 1)
    last_few = range(len(source))[-_SHORTEST_OVERLAP:]
    starts.update(at for at in last_few if BRACKETS.BEGUN.match(source, at))
    rests = ((start, source[start:].strip()) for start in sorted(starts))
    return (start for start, rest in rests if rest and again.startswith(rest))
