"""More content for a patch block: `_.assign('bag', 'rope')` inside `<UpdateVariable>`."""

import yumina

grammar = 'start: "(" QUOTED_PATH "," value ")"'
assign = yumina.Statement("_.assign", grammar, yumina.Push, "Add an item to a list.")
language = yumina.Language(statements=[assign])
