"""How each dialect's usage file spells a read count."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from hme_ls.model import DAY, Use
from hme_ls.text.times import from_iso, to_iso

_SCORE = "score"
"""dsh-layered-memory's later versions keep, beside the count, a sum in which old reads fade."""
_SCORE_HALF_LIFE = 14 * DAY


class UsageFormat(NamedTuple):
    """How one dialect's usage file spells a `Use`."""

    count_key: str
    last_key: str
    iso: bool

    def decode(self, value: object) -> Use:
        if not isinstance(value, Mapping):
            return Use(_number(value))
        last = value.get(self.last_key)
        seconds = from_iso(last) if self.iso else _number(last) / 1000
        return Use(_number(value.get(self.count_key)), seconds, _number(value.get(_SCORE)))

    def encode(self, use: Use, old: object) -> dict[str, Any]:
        last = to_iso(use.last) if self.iso else int(use.last * 1000)
        kept = old if isinstance(old, Mapping) else {}
        new = {**kept, self.count_key: use.count, self.last_key: last}
        if _SCORE in kept:
            before = self.decode(kept)
            faded = 0.5 ** (max(0, use.last - before.last) / _SCORE_HALF_LIFE)
            new[_SCORE] = before.score * faded + use.count - before.count
        return new


HME_USAGE = UsageFormat("uses", "lastUsed", iso=False)
LAYERED_USAGE = UsageFormat("count", "lastAt", iso=True)


def _number(value: object) -> float:
    return value if isinstance(value, int | float) and 0 <= value < math.ldexp(1, 62) else 0
