"""Filling a frozen attrs instance at the speed of plain assignment.

A frozen class sets each field through a function call, which is a fifth of the time it takes to
parse a reply. So the hot paths make an instance of the class's unfrozen twin, assign every field,
and finish with `instance.__class__ = the_frozen_class`.
"""

from typing import Any


def unfrozen_twin(frozen_class: type) -> Any:
    """A subclass of a frozen class that takes no arguments, and whose fields can be assigned."""
    unfrozen = {
        "__slots__": (),
        "__init__": object.__init__,
        "__setattr__": object.__setattr__,
        "__delattr__": object.__delattr__,
    }
    return type(f"{frozen_class.__name__}Unfrozen", (frozen_class,), unfrozen)
