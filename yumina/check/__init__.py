"""Checking files without running them: faults in every branch, and their fixes.

Start at `checker.py`.
"""
