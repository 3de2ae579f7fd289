"""`Language`, which joins a host's additions to the standard syntax, and the checks on those."""
