from yumina.chat.world import World
from yumina.reply.reply import parse_reply
from yumina.reply.stream import ReplyStream
