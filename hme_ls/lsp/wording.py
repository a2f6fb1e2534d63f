"""Numbers and ages, in words."""

from hme_ls.engine.entries.ages import Age
from hme_ls.model import Gauge


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def ago(age: Age, now: float) -> str:
    days = age.days(now)
    if not age.is_exact:
        return f"at least {counted(days, 'day')} ago"
    return f"{counted(days, 'day')} ago" if days else "today"


def fill(gauge: Gauge) -> str:
    return f"{gauge.used:,} of {gauge.limit:,} {gauge.unit}"


def percent(gauge: Gauge) -> str:
    return f"{int(gauge.share * 100)}%"
