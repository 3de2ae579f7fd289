from yumina.chat.world import World
from yumina.reply.reply import parse_reply
from yumina.reply.stream import ReplyStream
from yumina.template.template import compile_template
from yumina.template.context import *
from yumina.state.state import State
from yumina.syntax.diagnostics import YuminaError
