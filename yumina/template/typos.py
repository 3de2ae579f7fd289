"""Recognising a block tag in spite of a typo, so that it still hides its branch."""

from collections.abc import Sequence

from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.phrases import phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean
from yumina.template.blocks import BLOCK_TAGS
from yumina.template.scanner import TEMPLATES, RawTag, kind_of


def unclosed_tag(source: str, tag: RawTag, limit: int) -> Diagnostic:
    """It underlines the whole tag if half a closer shows where that ends, else only the opener."""
    closer = TEMPLATES.HALF_ANGLE_CLOSER if tag.angled else TEMPLATES.HALF_CLOSER
    half = closer.match(source, tag.inside, limit)
    span = Span(tag.start, half.end() if half else tag.start + 2)
    advice = phrase("end it with `{closer}`", closer=">>" if tag.angled else "}}")
    return Diagnostic("invalid-template", phrase("this tag is never closed"), span, help=advice)


def mark_typos(source: str, tags: Sequence[RawTag], end: int) -> None:
    """Give a block tag with half a closer its end, and one with a capital letter its kind."""
    for index, tag in enumerate(tags):
        if not tag.end and tag.kind in BLOCK_TAGS:
            fault = unclosed_tag(
                source, tag, tags[index + 1].start if index + 1 < len(tags) else end
            )
            if fault.span is not None and fault.span.end > tag.inside:
                tag.end, tag.typo = fault.span.end, fault
        elif (
            tag.end
            and tag.kind == "plain"
            and (found := TEMPLATES.MISCASED.match(source, tag.inside))
        ):
            word, span = found["word"].lower(), Span(*found.span("word"))
            if word != found["word"]:
                message, advice = phrase("keywords are written in lower case"), did_you_mean(word)
                tag.kind = kind_of(word)
                tag.typo = Diagnostic(
                    "invalid-template", message, span, help=advice, fix=word, fix_is_certain=True
                )
