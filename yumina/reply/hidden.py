"""Reasoning blocks and echoed state: removed, with nothing in them applied."""

from yumina.reply.markup import AngleTag, tags_from
from yumina.reply.scan import Scan
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.partial import Incomplete
from yumina.syntax.spans import Span

ANY_REASONING = ""
"""The name of the block that a reply starts in when the prompt held its opener."""


def family(name: str) -> str:
    return "think" if name == "thinking" else name


def read_hidden_tag(scan: Scan, tag: AngleTag) -> int:
    if tag.closes:
        return _read_stray_closer(scan, tag)
    scan.open_block, scan.block_is_nested = family(tag.name), False
    return read_block(scan, tag.start, tag.end)


def read_block(scan: Scan, start: int, inside: int) -> int:
    """Read on in the open block. A growing text leaves it open at the last settled character."""
    source, name = scan.source, scan.open_block
    assert name is not None
    role = scan.vocabulary.table.angle_roles.get(name, "reasoning")
    stop = end = len(source)
    try:
        for tag in tags_from(scan, inside):
            if family(tag.name) == name or (name == ANY_REASONING and tag.role == role):
                if tag.closes:
                    stop, end, scan.open_block = tag.start, tag.end, None
                    break
                scan.block_is_nested = name != ANY_REASONING
    except Incomplete as unfinished:
        stop = end = unfinished.position
    if role == "reasoning":
        scan.thoughts.append((start, source[inside:stop]))
        scan.reclaimable_from = end if scan.block_is_nested else None
    if scan.open_block is not None and not scan.growing:
        message = phrase("this block is never closed, so the rest of the reply is hidden")
        advice = phrase("end it with `</{name}>`", name=name or "think")
        warning = Diagnostic("unclosed-reasoning", message, Span(start, inside), "warning", advice)
        scan.diagnostics.append(warning)
    return scan.remove(start, end, role) if end > start else end


def _read_stray_closer(scan: Scan, tag: AngleTag) -> int:
    start = scan.reclaimable_from
    message = phrase("this closes a block that was never opened")
    if tag.role == "reasoning" and not scan.has_seen_stray:
        scan.has_seen_stray = True
        if start is not None and scan.story_follows_stray:
            _reclaim(scan, start, tag)
            message = phrase(
                "this closes a block that was never opened; what precedes it is hidden"
            )
        elif start is not None:
            scan.first_stray_end = tag.end
    span = Span(tag.start, tag.end)
    scan.diagnostics.append(Diagnostic("unopened-reasoning", message, span, "warning"))
    is_removed = bool(scan.cuts) and scan.cuts[-1][1] == tag.end
    return tag.end if is_removed else scan.remove(tag.start, tag.end, "invalid")


def _reclaim(scan: Scan, start: int, closer: AngleTag) -> None:
    """All from `start` to the closer was reasoning after all."""
    scan.cuts[:] = [cut for cut in scan.cuts if cut[0] < start]
    scan.effects[:] = [effect for effect in scan.effects if (effect.start or 0) < start]
    scan.diagnostics[:] = [d for d in scan.diagnostics if d.span and d.span.start < start]
    if scan.nodes is not None:
        scan.nodes.pop(start, None)
    scan.thoughts.append((start, scan.source[start : closer.start]))
    scan.remove(start, closer.end, "reasoning")
