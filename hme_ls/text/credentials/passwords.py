"""Passwords, which people choose: they are found by their place, in a setting, URL or command."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from hme_ls.text.credentials import labels, values
from hme_ls.text.credentials.secret import Secret

_VALUE = (
    r"""(?:"(?P<double>[^"\n]{1,200})"|'(?P<single>[^'\n]{1,200})'|[`“「*]{0,2}"""
    r"""(?P<bare>[!#-&(-+\--:<-_a-{}~]{1,200}))"""
)
"""In quotes, or else printable ASCII up to a space, a quote, a comma, a semicolon or a bar."""
_NAME = (
    r"(?:pass(?:word|wd|phrase|code)|(?<!:)secret(?:[_ -]?key)?|api[_ -]?key"
    r"|(?<![a-z])(?:pwd|pw|psk)|(?<=[_.-])(?:pass|token|auth))"
)
_CLOSING = r"""[`"'*\]]{0,3}"""
_QUALIFIER = r"(?: (?:for|of|on|to) [\w .'-]{1,40}?| ?[(（][^()\n]{1,30}[)）])?"
_GAP = r"\**[ \t]{0,20}"
_OPTIONS = r"(?: [\w.:/@-]{1,100}(?= -))?(?: -[^\s`]{1,100}(?: [^\s`-][^\s`]{0,100})?){0,8}?"
"""What can stand between a program and its password: perhaps a server, then other options."""


class _Place(NamedTuple):
    """Where a password goes. `pattern` is tried only where one of its first `words` stands."""

    words: list[str]
    pattern: str
    is_literal: bool
    """No sentence has this form, so the value needs no digit or sign to be taken for a password."""


def _literal(words: str, lead: str, value: str = _VALUE) -> _Place:
    return _Place(words.split(), lead + value, is_literal=True)


def _in_prose(words: str, lead: str) -> _Place:
    return _Place(words.split(), lead + _VALUE, is_literal=False)


_NAMES = "pass pw psk secret api token auth"
_PLACES = (
    # DB_PASS=x, and "password": "x"
    _literal(_NAMES, rf"""{_NAME}(?:=|{_CLOSING} ?(?:[:=]|=>|:=) ?(?=["']))"""),
    # The passphrase is "x y z", and password: x-y-z-w
    _literal("pass", rf"""pass(?:word|phrase){_QUALIFIER} is (?=["'])"""),
    _literal(
        "pass",
        rf"pass(?:word|phrase){_CLOSING}(?::| is){_GAP}`?",
        r"(?P<bare>[a-z]+(?:-[a-z]+){3,})(?![\w -])",
    ),
    # The password for staging is x
    _in_prose(
        _NAMES,
        rf"(?:{_NAME}|(?<![a-z])pass(?=:| ?=)){_QUALIFIER}{_CLOSING}{_GAP}"
        rf"(?:[:：=|]|is(?: now)?:? |(?:set |changed |reset )?to |[是为]){_GAP}",
    ),
    # password x, and define('DB_PASSWORD', 'x')
    _in_prose("pass", r"(?:(?<![a-z_])passw(?:or)?d|(?<=require)pass) "),
    _in_prose("pass secret", r"""(?:password|secret)(?:["'],)? (?=["'])"""),
    _in_prose(
        "密码 口令 密钥",
        rf"\w\w{_QUALIFIER}{_CLOSING}(?:改成|改为|设为|设置为|默认)?了?{_GAP}[是为]?[:：=|]?{_GAP}",
    ),
    # Login: admin / x
    _in_prose(
        "login credentials 账号 账户",
        r"\w+[^\n/:：]{0,20}(?:[:：是]|is|are) ?`?[\w.@-]{1,40}`? ?[/:] ?",
    ),
    _in_prose("--", r"--[a-z-]{0,20}(?:passphrase|pass|token|secret|api-key) "),
    _in_prose("-storepass -keypass", r"-\w+ "),
    _literal("sqlplus", r"sqlplus \w+/", r"(?P<bare>[^\s@]{3,200})"),
    _in_prose("auth", r"authorization: (?:basic|bearer|token) "),
    _literal("://", r"://[^\s/:@]{0,100}:", r"(?P<bare>[^\s/]{3,200})(?=@[\w\[])"),
    _literal("pass", "password>", r"(?P<bare>[^\s<]{1,200})(?=</)"),
    _literal("mysql mariadb", rf"\w+{_OPTIONS} -p"),
    _literal("sshpass login mongo", rf"\w+{_OPTIONS} -p ?"),
    _literal("redis-cli", rf"redis-cli{_OPTIONS} -a "),
    _literal("curl", r"""[^\n]{0,200}? (?:-u|--user) ["']?[^\s:]{1,100}:"""),
    _literal("identified", r"identified (?:with \w+ )?by "),
)
_PLACES_BY_WORD = {
    word: [place for place in _PLACES if word in place.words]
    for place in _PLACES
    for word in place.words
}
_TRAILER = re.compile(r"&\w+=.*|\*\*.*|[.:)*]+\Z")
"""What follows a value: more of a URL, the end of bold text, or the end of a sentence."""
_REACH = 100
_SIGN_IN_WORD = re.compile(r"[!@#$%^&*](?<=[A-Za-z0-9].)(?!\*)")
_NOT_IN_PASSWORD = re.compile(r"[^\w!@#$%^&*+?~.-]|\*\*", re.ASCII)
_TALK_OF_PASSWORDS = re.compile(
    r"pass|\bpwd?\b|secret|cred|auth|log ?in|sign ?in|(?<![a-z])(?:user|admin|root|account)"
    r"|密码|口令|账号|账户|登录",
    re.IGNORECASE | re.ASCII,
)
_compiled = cache(re.compile)
"""Compiling them all would slow each start, and most text needs few of them."""
_GO_DATABASE = re.compile(r"\w:([^\s/:]{3,200})@tcp\(")
_PASSWORD_COLUMN = re.compile(r"\|[^|\n]{0,20}(?:password|pwd|密码|口令)[* ]{0,40}\|")
_CELL = re.compile(r"\| {0,40}`?([!-_a-{}~]{1,200})`? {0,40}(?=\|)")
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def find(text: str, *, eager: bool) -> list[Secret]:
    found = []
    for start, value, is_literal in _values_in_places(text):
        is_assumed = eager and is_literal and value and not values.is_stand_in(value)
        if is_assumed or values.is_password(value, is_literal=is_literal):
            found.append(Secret("a password", start, start + len(value)))
    if _SIGN_IN_WORD.search(text):
        found += _near_talk_of_passwords(text)
    return found


def _near_talk_of_passwords(text: str) -> Iterator[Secret]:
    """Unmistakable passwords need no fixed place: a word on their line or above their column."""
    for sign in _SIGN_IN_WORD.finditer(text):
        before = text[max(sign.start() - _REACH, 0) : sign.start()].rpartition("\n")[2]
        after = text[sign.start() : sign.start() + _REACH].partition("\n")[0]
        head, tail = _NOT_IN_PASSWORD.split(before)[-1], _NOT_IN_PASSWORD.split(after)[0]
        start, value = sign.start() - len(head), _TRAILER.sub("", head + tail)
        if values.is_unmistakable_password(value):
            around = f"{before}{after} {labels.column_title(text, start)}"
            if _TALK_OF_PASSWORDS.search(around):
                yield Secret("a password", start, start + len(value))


def _values_in_places(text: str) -> Iterator[tuple[int, str, bool]]:
    """The offset and text of each value in a password's place, and whether it is a literal."""
    lowered = text.lower()
    if len(lowered) != len(text):  # "İ" becomes two characters, which would move every offset.
        lowered = text.translate(_ASCII_LOWER)
    for word in filter(lowered.__contains__, _PLACES_BY_WORD):
        position = -1
        while (position := lowered.find(word, position + 1)) >= 0:
            for place in _PLACES_BY_WORD[word]:
                if match := _compiled(place.pattern).match(lowered, position):
                    start, end = match.span(match.lastgroup or 0)
                    value = text[start:end]
                    if match.lastgroup == "bare":
                        value = _TRAILER.sub("", value)
                    yield start, value, place.is_literal
    if "@tcp(" in text:
        for match in _GO_DATABASE.finditer(text):
            yield match.start(1), match[1], True
    if "|" in text and _PASSWORD_COLUMN.search(lowered):
        for cell in _CELL.finditer(text):
            title = labels.column_title(text, cell.start(1))
            if _PASSWORD_COLUMN.match(f"|{title.lower()}|"):
                yield cell.start(1), cell[1], False
