"""Filling a frozen attrs instance at the speed of plain assignment.

A frozen class sets each field through a function call, which is a fifth of the time it takes to
parse a reply. A mould is the same class, unfrozen. The hot paths make one, assign every field, and
finish with `made.__class__ = the_frozen_class`.
"""

from typing import Any


def unfrozen_twin(frozen_class: type) -> Any:
    unfrozen = {
        "__slots__": (),
        "__init__": object.__init__,
        "__setattr__": object.__setattr__,
        "__delattr__": object.__delattr__,
    }
    return type(f"{frozen_class.__name__}Mould", (frozen_class,), unfrozen)
