"""Checking files without running them: faults in every branch, and their fixes."""
