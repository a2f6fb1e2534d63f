"""Names: folding them for comparison, and turning them into file names and digests."""

import hashlib
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import count

_TYPE_PREFIX = re.compile(r"^(user|feedback|project|reference)-")
_DEVICE_NAME = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")
_SLUG_LENGTH = 48


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def fold_spacing(text: str) -> str:
    return " ".join(composed(text).split())


def fold_name(name: str) -> str:
    """A name without the differences that links ignore: case, spaces, `_` and `-`, and `.md`."""
    return "-".join(composed(name).casefold().split()).removesuffix(".md").replace("_", "-")


@lru_cache(maxsize=1 << 15)
def bare_name(name: str) -> str:
    """A folded name without the prefix that states a note's type."""
    return _TYPE_PREFIX.sub("", fold_name(name))


def type_prefix(name: str) -> str:
    """The type that a name such as `feedback_tabs` states, if any."""
    found = _TYPE_PREFIX.match(fold_name(name))
    return found[1] if found else ""


def slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", composed(name).lower()).strip("-")[:_SLUG_LENGTH] or "entry"


def free_stem(stem: str, is_taken: Callable[[str], bool]) -> str:
    """`stem`, numbered if need be, as a file name that is free and that Windows accepts too."""
    numbered = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in numbered if not (is_taken(name) or _DEVICE_NAME.fullmatch(name)))


def digest(text: str, size: int = 6) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=size).hexdigest()
