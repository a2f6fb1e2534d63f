"""Times as memory files spell them: ISO 8601 in UTC."""

from datetime import UTC, datetime


def to_iso(time: float) -> str:
    moment = datetime.fromtimestamp(time, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def from_iso(value: object) -> float:
    """The time in an ISO string, or 0 if there is none."""
    if not value or not isinstance(value, str):
        return 0.0
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return 0.0
    is_plausible = 1970 < moment.year < 3000
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if is_plausible else 0.0
