"""The reply language with no extensions."""

from yumina.reply.audio import AUDIO
from yumina.reply.drift import DRIFT
from yumina.reply.operations import STANDARD_OPERATIONS
from yumina.reply.table import REASONING_TAGS, ReplyTable

STANDARD_TABLE = ReplyTable(STANDARD_OPERATIONS, (AUDIO,), REASONING_TAGS, DRIFT)
