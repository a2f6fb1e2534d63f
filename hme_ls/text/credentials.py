"""Clear credential shapes: find them, and mask them."""

import re
from typing import NamedTuple

from hme_ls.text.lines import shorten

MASK = "[redacted]"

_VALUE_NAME = r"(?:api[_-]?key|access[_-]?key|secret|token|passw(?:or)?d)[\w-]{0,30}"
_MIXED = r"(?=[\w+/.=-]{0,200}?\d)(?=[\w+/.=-]{0,200}?[A-Za-z])"
_PLACEHOLDER = r"(?![$<{%*\[]|(?:pass(?:word)?|pwd|secret|postgres|root|guest|x+|\.+)@)"
_NAME_HINTS = ("key", "secret", "token", "passw")


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


class _Shape(NamedTuple):
    """A pattern runs only on text that holds one of its hints, which most text does not."""

    kind: str
    hints: tuple[str, ...]
    pattern: re.Pattern[str]


def _shape(kind: str, hints: tuple[str, ...], value: str, lead: str = r"(?<![\w-])") -> _Shape:
    return _Shape(kind, hints, re.compile(f"{lead}(?P<value>{value})", re.ASCII))


_CLEAR = (
    _shape(
        "an AWS access key", ("akia", "asia"), r"A[KS]IA[0-9A-Z]{16}\b", lead="(?<![A-Za-z0-9])"
    ),
    _shape(
        "an AWS secret key",
        ("secret",),
        r"[A-Za-z0-9/+]{40}\b",
        lead=r"(?i:secret[_ ]?access[_ ]?key)\W{1,6}",
    ),
    _shape(
        "a GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}",
        lead="",
    ),
    _shape("a GitLab token", ("glpat-",), r"glpat-[\w-]{20,}", lead=""),
    _shape("a Slack token", ("xox",), r"xox[abprs]-[\w-]{10,}"),
    _shape("a Google API key", ("aiza",), r"AIza[\w-]{35}"),
    _shape("an API key", ("sk-",), r"sk-(?=[\w-]{0,80}?[A-Za-z0-9]{16})[\w-]{20,}"),
    _shape("a Stripe key", ("k_live_",), r"[sr]k_live_[A-Za-z0-9]{16,}"),
    _shape(
        "an access token",
        ("npm_", "hf_", "pypi-"),
        r"(?:npm|hf)_[A-Za-z0-9]{34,}|pypi-AgE[\w-]{40,}",
    ),
    _shape("a JSON web token", ("eyj",), r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    _shape(
        "a private key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----"
        r"(?:(?:[^-]|-(?!----)){0,16000}+-----END [A-Z ]{0,40}-----"
        r"|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,})+)",
        lead="",
    ),
    _shape(
        "a password in a URL",
        ("@",),
        r"[^\s/@]{3,200}(?=@[\w\[])",
        lead=r"://[^\s/:@]{0,100}:" + _PLACEHOLDER,
    ),
    _shape("a bearer token", ("bearer ",), _MIXED + r"[\w+/.=-]{20,}", lead="(?i:bearer) "),
    _shape(
        "a password or key",
        _NAME_HINTS,
        r"(?=[\w+/-]{0,40}?(?=[A-Za-z]{0,40}\d)(?=\d{0,40}[A-Za-z])[A-Za-z0-9]{12})"
        r"(?!\.?/)[\w+/=-]{16,}",
        lead=rf"""(?i:{_VALUE_NAME})["']?[ \t]{{0,4}}[:=][ \t]{{0,4}}["']?""",
    ),
)
# Where each line is an entry, the middle of a pasted key comes without its first line.
_KEY_LINE = re.compile(r"(?=[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?\Z)(?=.*[A-Z])(?=.*[a-z]).*")
_CLEAR_HINTS = [hint for shape in _CLEAR for hint in shape.hints]
# Too eager to refuse a person's words, but right for output that nobody has read.
_LIKELY = (
    _shape(
        "a password or key",
        _NAME_HINTS,
        r"""(?:"[^"\n]+"|'[^'\n]+'|[^\s"',;&]+)""",
        lead=rf"""(?i:{_VALUE_NAME}["']?(?:=|:[ \t]?(?=["']|\S{{0,40}}\d))|--{_VALUE_NAME} )""",
    ),
    _shape("a login", ("authorization",), r"[\w+/.=-]+", lead=r"(?i:authorization: \w+ )"),
    _shape(
        "a password",
        ("mysql", "mariadb", "sshpass", "login", "redis-cli"),
        r"""(?:"[^"\n]+"|'[^'\n]+'|[^\s"']+)""",
        lead=r"(?:(?:mysql|mariadb)[^\n]{0,200}? -p|(?:sshpass|login)[^\n]{0,200}? -p ?"
        r"|redis-cli[^\n]{0,200}? -a )",
    ),
    _shape("a login", ("curl",), r"[^\s\"']+", lead=r""" (?:-u|--user) ["']?[^\s:]{1,100}:"""),
)


def find(text: str, *, eager: bool = False) -> list[Secret]:
    """The credentials in `text`, in order and without overlaps."""
    if _KEY_LINE.fullmatch(text):
        return [Secret("a line of a private key", 0, len(text))]
    lowered = text.lower()
    if not eager and not any(map(lowered.__contains__, _CLEAR_HINTS)):
        return []
    matches = [
        Secret(shape.kind, *match.span("value"))
        for shape in (_CLEAR + _LIKELY if eager else _CLEAR)
        if any(map(lowered.__contains__, shape.hints))
        for match in shape.pattern.finditer(text)
    ]
    secrets: list[Secret] = []
    for secret in sorted(matches, key=lambda secret: secret.start):
        if secrets and secret.start < secrets[-1].end:
            secrets[-1] = secrets[-1]._replace(end=max(secret.end, secrets[-1].end))
        else:
            secrets.append(secret)
    return secrets


def mask(text: str, *, eager: bool = False) -> str:
    parts: list[str] = []
    done = 0
    for secret in find(text, eager=eager):
        parts += text[done : secret.start], MASK
        done = secret.end
    return "".join(parts) + text[done:]


def preview(text: str, size: int) -> str:
    """The start of `text` on one line of at most `size` characters, without its credentials.

    It masks before it cuts, because half a credential has no shape left to find it by.
    """
    return shorten(mask(text[: size + 20_000]), size)
