"""Conditional prompt injections: match expressions, regex conditions and libraries."""
