"""Guessing what prose means: an author's rule for a variable, or a directive that is broken.

`examples.py` searches with these. They are lists of words, in English and Chinese, and no part of
any language's syntax.
"""

import re

RESTRICTION = re.compile(
    r"\b(?:no|not|never|cannot|nor|only|avoid|leave|forbid\w*|prohibit\w*|unchanged|unless|except"
    r"|most|least|exactly|fixed|locked|constant|off.limits"
    r"|(?:controll|manag|handl|maintain|reserv|comput|deriv)ed)\b"
    r"|n['’]t\b|\bby (?:the|a|its)\b|\b(?:engine|system|host|UI|script)\b"
    r"|[不勿禁别別莫只仅僅由无無]|系统|最多|至多|至少|固定|[\u3040-\u30ff]",
    re.IGNORECASE,
)
"""A word that may restrict a write. Japanese counts, since these lists cannot read it."""

INVITATIONS = {
    op: re.compile(words, re.IGNORECASE)
    for op, words in {
        "add": r"\b(?:increas|rais|rise|add|gain|earn|restor|heal|grow)"
        r"|\+[0-9]|[增加升涨]|恢复|奖励",
        "subtract": r"\b(?:decreas|lower|reduc|subtract|los[es]|spen[dt]|drop|fall|deduct)"
        r"|-[0-9]|[减降扣耗]",
        "set": r"\b(?:set|update|change|switch)|设[为置成]|更新|改变|切换",
        "push": r"\b(?:push|add|gain|pick)|添加|加入|获得",
        "delete": r"\b(?:delet|remov|los[es]|drop)|移除|删除|丢",
    }.items()
}
"""For each operation, the words by which an author's rule asks for it."""

AMOUNT = re.compile(r"[0-9０-９]{1,18}+(?:\.[0-9]++)?")
"""A number in an author's rule."""

# The rest find the value in a broken directive, for `right_form` to put in the corrected one.
# Models copy that correction, so a number counts only after a sign or a word for its operation.
_LESS = (
    r"(?P<minus>[-－−–] ?|\b(?i:subtract|minus|los[et]|spen[dt]|dec)[^0-9+-]{1,60}?"
    r"|(?:减少?|扣除?|降低|消耗|失去) ?)"
)
_MORE = r"(?P<plus>[+＋] ?|\b(?i:add|plus|gain|inc|delta)[^0-9+-]{1,60}?|(?:增?加|提[升高]|获得) ?)"
_EXACTLY = r'(?<!")[:：=] ?|\b(?i:set|replace)\b[^0-9+-]{1,60}?'

ANY_NUMBER = re.compile(r"(?<![A-Za-z_0-9.\[/])[0-9]++(?:\.[0-9]++)?")
"""A number that is no part of a name or a path."""
GIVEN_NUMBER = re.compile(
    f"(?:{_LESS}|{_MORE}|{_EXACTLY})"
    r"(?P<amount>[1-9][0-9]{0,8}+(?:\.[0-9]{1,6}+)?)(?![A-Za-z%％万千百亿])"
)
"""An `amount` to subtract (after `minus`), to add (after `plus`), or else to set."""
GIVEN_STRING = re.compile(
    r'(?:\A[^"“”「」]*+|"value": ?)["“「](?P<text>[^"“”「」\]]{1,60}+)(?:["”」][^"“”「」]*+|\]?)\Z'
)
"""The `text` of a directive's one quoted value."""
GIVEN_OFF = re.compile(r"(?i:\b(?:false|no|off|stop|pause|fade-?out)\b)|: ?(?:0|-1)\b|[否停关]")
"""A word for false, or for stopping a track."""
GIVEN_NOTHING = re.compile(r"(?i:\b(?:none|nothing|nobody|null|empty)\b)|[:： \"“][无空]")
"""A word for null."""
