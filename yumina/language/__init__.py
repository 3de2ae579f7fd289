"""The standard syntax joined with a host's additions, and the checks on those."""
