"""Judging a value by itself: is it random, a password, or something that stands in for one?"""

import re
from itertools import pairwise

# For each letter, those that often follow it in English words and in programmers' short forms.
_FOLLOWERS = """
    a:bcdfgiklmnprstuvwxy b:aeilorsuy c:acehiklorstuy d:abdeiloprsuy e:abcdefgilmnpqrstvwxy
    f:aefilortuy g:aeghilnorsu h:aeiortu i:abcdefglmnoprstvxz j:aeosu k:aeisu l:adefilopstuy
    m:abeilmopsuy n:acdefgiklnopstuvy o:abcdfgijklmnoprstuvwx p:adehiloprstuy q:lu
    r:acdegiklmnorstuvy s:acehiklopqstuwy t:acehiloprstuwy u:abcdegilmnprst v:aeio
    w:aehinors x:aceipt y:emnopst z:aeio
"""
_COMMON_PAIRS = {row[0] + follower for row in _FOLLOWERS.split() for follower in row[2:]}
_WORDLIKE_SHARE = 0.6
"""Names score about 0.85, and random letters and digits about 0.25."""

_PLACEHOLDER = re.compile(
    r"(?i:x{5}|\*{3}|example|placeholder|redacted|change[_-]?(?:me|this|it)|replace[_-]?me|dummy)"
    r"|(?i:(?<![a-z0-9])(?:your|xxx+|todo|tbd|fake)(?![a-z0-9]))|^(?i:your)|\.\.\.|…|0{12}"
)
_REFERENCE = re.compile(
    r"""
      [<{\[()%#*].* | \$(?:[{(].*|[A-Z_][A-Z0-9_]*|[a-z_]+|env:.*|\d)  # <password>, ${DB_PASS}
    | (?:~|\.{1,2})?/[\w./-]* | [\w.-]+(?:/[a-z0-9_.{}-]+)+            # a path
    | .*(?:://|\]\().* | (?:env|file|vault|arn|ssm|secret|op):.*       # a link, vault:kv/db
    | [@A-Za-z_][\w.:]*[(\[<].* | !!?[A-Za-z]+                         # getpass(), !Ref
    | [A-Za-z_]+\d?(?:(?:\.|::|->)[A-Za-z_]\w*)+[!?]?                  # settings.DB_PASSWORD
    | [A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+ | [A-Z]+                           # DB_PASSWORD, PASSWORD
    """,
    re.VERBOSE | re.ASCII,
)
_TERM = re.compile(
    r"(?:argon2|bcrypt|scrypt|pbkdf2|scram|sha-?\d|md5|aes|rsa|ed25519|[hre]s256|base64|utf-?8"
    r"|oauth|ntlm|auth0|1password|keepass|varchar|v\d+\.|\d+(?:-\d+|\+|[ -]?(?:char|day|bit)))"
    r"|(?:pass(?:word|wd)?|secret|postgres|root|admin|guest|required|optional|disabled|generated"
    r"|undefined|encrypted|hidden|unchanged|username|database|readonly|true|false|null|none)\Z",
    re.IGNORECASE,
)
"""Algorithms, products, rules, and the defaults that images and manuals print."""
_NAME = re.compile(
    r"[a-z]+(?:[_-][a-z]+\d?)+|[A-Za-z][a-z]+(?:\d?[A-Z][a-z]{2,})+|[a-z]+(?: [a-z]+){3,}"
)
_NAMES_A_SECRET = re.compile("pass|pwd|secret|key|token|auth|hash|cred", re.IGNORECASE)
_MIXED = re.compile(
    r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*[!@#$%^&*])"
    r"(?!.*@v?\d+\.\d|.*@[a-z\d-]+\.[a-z]|[A-Za-z]+#\d+$|.*#L\d|.*%[\dA-F]{2})"  # Vue@3.4
    r"[\w!@#$%^&*+?~.-]{8,64}",
    re.ASCII,
)
_SIGN = re.compile(r"[!@#$%^&*+=?~]")


def is_random(run: str) -> bool:
    """Whether letters and digits look generated: `k8Xq2mZr7Lw4`, but not `OAuth2PasswordBearer`."""
    pairs = [(a, b) for a, b in pairwise(run[:64]) if not (a.isdigit() and b.isdigit())]
    common = sum(
        (a + b).lower() in _COMMON_PAIRS and not (a.islower() and b.isupper()) for a, b in pairs
    )
    return common < len(pairs) * _WORDLIKE_SHARE


def is_placeholder(value: str) -> bool:
    """Whether a value only shows where a credential would go, as `sk-xxxxxxxx` does."""
    return _PLACEHOLDER.search(value) is not None


def is_stand_in(value: str) -> bool:
    """Whether a value is a placeholder, or says where the real one is: `$TOKEN`, `env.PASS`."""
    return is_placeholder(value) or _REFERENCE.fullmatch(value) is not None


def is_unmistakable_password(value: str) -> bool:
    """Whether a value has the mix that password rules ask for, as no name has: `Quarry9!fennel`."""
    return _MIXED.fullmatch(value) is not None and not is_stand_in(value) and not _TERM.match(value)


def is_password(value: str, *, is_literal: bool) -> bool:
    """Whether a value that stands in a password's place is one.

    In a sentence it needs a digit or a sign, since "password: required" names none. As a literal,
    in quotes or in a command, a longer word or name counts too.
    """
    if len(value) < 6 or is_stand_in(value) or _TERM.match(value):
        return False
    if _NAME.fullmatch(value):
        has_digit_inside = re.search(r"[a-z]\d[A-Z]", value) is not None
        return (is_literal or has_digit_inside) and not _NAMES_A_SECRET.search(value)
    if value.isalpha():
        return len(value) >= 8 and (is_literal or (len(value) >= 12 and is_random(value)))
    return any(map(str.isdigit, value)) or _SIGN.search(value) is not None
