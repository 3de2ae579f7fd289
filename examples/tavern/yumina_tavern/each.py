"""A block tag: `{{each bag as item}}{{index}}. {{item}}{{else}}nothing{{/each}}`."""

import yumina


def each(items, name):
    if not isinstance(items, list):
        raise yumina.Unfit("`each` needs a list")
    for index, item in enumerate(items, 1):
        yield {name: item, "index": index}


grammar = 'start: EXPRESSION "as" LOCAL'
block = yumina.Block("each", grammar, each, "Renders its body for each item.", names=["index"])
language = yumina.Language(blocks=[block])
