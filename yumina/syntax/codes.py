"""The registry of diagnostic codes. docs/diagnostics.md explains each, with an example.

An extension may report codes of its own.
"""

from typing import Final

# Replies
INVALID_DIRECTIVE: Final = "invalid-directive"
UNCLOSED_DIRECTIVE: Final = "unclosed-directive"
POSSIBLE_DIRECTIVE: Final = "possible-directive"
DIRECTIVE_IN_MENU: Final = "directive-in-menu"
NONSTANDARD_DIRECTIVE: Final = "nonstandard-directive"
INVALID_PATCH: Final = "invalid-patch"
UNCLOSED_REASONING: Final = "unclosed-reasoning"
UNOPENED_REASONING: Final = "unopened-reasoning"

# Applying effects
UNKNOWN_VARIABLE: Final = "unknown-variable"
UNKNOWN_TRACK: Final = "unknown-track"
TYPE_MISMATCH: Final = "type-mismatch"
SCHEMA_MISMATCH: Final = "schema-mismatch"
LIST_FULL: Final = "list-full"
MISSING_PATH: Final = "missing-path"
MISSPELT_KEY: Final = "misspelt-key"
OCCUPIED_PATH: Final = "occupied-path"
READ_ONLY: Final = "read-only"
OUT_OF_RANGE: Final = "out-of-range"

# Chats
EMPTY_REPLY: Final = "empty-reply"
SKIPPED_DIRECTIVE: Final = "skipped-directive"
OVER_BUDGET: Final = "over-budget"
CHAIN_CUT_SHORT: Final = "chain-cut-short"
CARD_LOSS: Final = "card-loss"
INCOMPLETE_CARD: Final = "incomplete-card"
MODEL_ERROR: Final = "model-error"
UNSUPPORTED_FORMAT: Final = "unsupported-format"

# Templates
INVALID_TEMPLATE: Final = "invalid-template"
UNCLOSED_BLOCK: Final = "unclosed-block"
UNKNOWN_MACRO: Final = "unknown-macro"
FOREIGN_SYNTAX: Final = "foreign-syntax"
UNSUPPORTED_TAG: Final = "unsupported-tag"
EVALUATION_ERROR: Final = "evaluation-error"
HIDDEN_VARIABLE: Final = "hidden-variable"

# Conditions
SUSPICIOUS_CONDITION: Final = "suspicious-condition"
INVALID_MATCH: Final = "invalid-match"
INVALID_REGEX: Final = "invalid-regex"
REGEX_TIMEOUT: Final = "regex-timeout"
INVALID_CAPTURE: Final = "invalid-capture"

# Files
INVALID_JSON: Final = "invalid-json"
INVALID_FIELD: Final = "invalid-field"
UNKNOWN_FIELD: Final = "unknown-field"
DUPLICATE_KEY: Final = "duplicate-key"
MISSING_FIELD: Final = "missing-field"
FILE_ERROR: Final = "file-error"
INVALID_ENCODING: Final = "invalid-encoding"
UNKNOWN_KIND: Final = "unknown-kind"

# Worlds
SHADOWED_VARIABLE: Final = "shadowed-variable"
INVALID_FORMULA: Final = "invalid-formula"
FORMULA_CYCLE: Final = "formula-cycle"
UNKNOWN_ID: Final = "unknown-id"
NOT_EVALUATED: Final = "not-evaluated"

# Limits and extensions
LIMIT_EXCEEDED: Final = "limit-exceeded"
INVALID_LANGUAGE: Final = "invalid-language"
EXTENSION_ERROR: Final = "extension-error"
MISSING_EXTRA: Final = "missing-extra"
