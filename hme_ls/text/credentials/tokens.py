"""Keys and tokens: random values that are credentials by their shape or by their name."""

import re
import string

from hme_ls.text.credentials import providers, values
from hme_ls.text.credentials.labels import label
from hme_ls.text.credentials.secret import Secret

_LONGEST_JUDGED = 400
_CHARACTERS = string.ascii_letters + string.digits + "_-+/."
# With every token character as `a`, finding a long token is one search for a row of them.
_OUTLINE = bytes(ord("a") if chr(byte) in _CHARACTERS else ord(" ") for byte in range(256))
_LONG_TOKEN = b"a" * 16

_WORDS = r"[a-z]{0,15}+(?:[A-Z][a-z]{2,14}+|[A-Z](?=[A-Z][a-z]{2}))*+"
_RUN = re.compile(rf"(?<![A-Za-z0-9])(?!{_WORDS}(?![A-Za-z0-9]))[A-Za-z0-9]{{10,}}")
"""Ten or more letters and digits, unless they are plainly words such as `IGameSession`."""
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_HEX = re.compile(r"[0-9a-f-]+", re.IGNORECASE)
_SLACK = re.compile(r"xox[a-z]-\d")
_NAME_AND_HASH = re.compile(r"[a-z]{3,}(?:-[a-z\d.]{2,12}){2,}-[\da-f]{13,}|[a-z]+-[\da-f]{17}")
"""Such as the key of a build cache, or the id of a resource in AWS."""
_HOST = re.compile(r"\A//[^/]*")
_FILE = re.compile(r"(?:~|\.{0,2})/[a-z._-]+\d?/.*|[a-z._-]+/[a-z._-]+/.*|.*\.[a-z]{1,5}")
_WEBHOOK = re.compile(r"//[\w.-]*(?:hooks\.|/(?:[\w/-]*/)?(?:web)?hooks?/)")
_TELEGRAM_BOT = re.compile(r"\d{8,10}:\Z")


def find(text: str) -> list[Secret]:
    outline = text.encode("ascii", "replace").translate(_OUTLINE) + b" "
    found, stop = [], 0
    while (start := outline.find(_LONG_TOKEN, stop)) >= 0:
        stop = outline.find(b" ", start)
        token = text[start:stop].rstrip(".")
        if _is_generated(token[:_LONGEST_JUDGED]) and (
            secret := _judge(text, start, start + len(token))
        ):
            found.append(secret)
    return found


def _is_generated(token: str) -> bool:
    is_random = any(map(values.is_random, _RUN.findall(token)))
    has_fixed_form = _UUID.search(token) or _SLACK.match(token)
    return bool(is_random or has_fixed_form) and not values.is_placeholder(_HOST.sub("", token))


def _judge(text: str, start: int, end: int) -> Secret | None:
    token = text[start:end][:_LONGEST_JUDGED]
    padded_end = end + len(text[end : end + 2]) - len(text[end : end + 2].lstrip("="))
    bot = _TELEGRAM_BOT.search(text, max(start - 11, 0), start)
    if kind := providers.issuer(bot[0] + token if bot else token):
        return Secret(kind, start, padded_end)
    if _WEBHOOK.match(token):
        return Secret("a webhook's secret", start + token.rfind("/") + 1, end)
    if token.startswith("//") or _FILE.fullmatch(token) or _NAME_AND_HASH.fullmatch(token):
        return None
    called = label(text, start, padded_end)
    if called == "secret":
        return Secret("a password or key", start, padded_end)
    is_unnamed = called is None and not _HEX.fullmatch(token)
    if is_unnamed and providers.has_key_shape(text[start:padded_end][:_LONGEST_JUDGED]):
        return Secret("an API key", start, padded_end)
    return None
