"""An operator: `{{expr name | upper}}`. It binds more loosely than any other."""

import yumina


def pipe(value, function):
    return function(value)


operator = yumina.Infix("|", pipe, "Passes a value on.", looser_than="?", takes_function=True)
language = yumina.Language(operators=[operator])
