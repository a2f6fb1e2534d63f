"""Queries that name a part of memory, such as "preferences", and not anything that it says."""

import re
from collections.abc import Callable

from hme_ls.model import Entry

_ABOUT_THE_USER = re.compile(
    r"(?:(?:what|everything|all|tell me)[a-z' ]* )?about (?:me|myself|the user)|who am i"
    r"|(?:my |the user'?s? |user )profile"
    r"|你?都?(?:知道|了解|记得|记住了?)(?:些|哪些|什么)?(?:关于)?我的?(?:些|哪些|什么|多少)*(?:信息|事情?)?吗?"
    r"|关于我的?(?:信息|记忆)?(?:你都?知道些?什么)?|你对我(?:了解多少|有什么了解)|我是谁|用户画像"
)
_FILLER = re.compile(
    r"\b(?:what|which|are|is|do|you|know|remember|show|list|me|my|our|your|all|the|any|of|about"
    r"|user|user's|stored|saved|personal|learned|learnt)\b|我的|用户的?|所有的?|有哪些|是什么|列出|\s"
)
_CATEGORY_NAMES = {
    "preferences": ("preferences", "preference", "prefs", "偏好", "喜好", "偏好设置"),
    "lessons": ("lessons", "lesson", "教训", "经验", "经验教训"),
    "methods": ("methods", "方法"),
    "facts": ("facts", "事实"),
}
_LONGEST = 60


def named_part(query: str) -> Callable[[Entry], bool] | None:
    """A test for the entries that `query` asks for as a whole, or None for an ordinary query."""
    if len(query) > _LONGEST:
        return None
    words = " ".join(query.lower().replace("’", "'").strip(" ?!.？！。").split())
    if _ABOUT_THE_USER.fullmatch(words):
        return lambda entry: entry.scope == "global" or _is_preference(entry)
    subject = _FILLER.sub("", words)
    category = next((name for name, names in _CATEGORY_NAMES.items() if subject in names), None)
    if category == "preferences":
        return _is_preference
    return (lambda entry: entry.category == category) if category else None


def _is_preference(entry: Entry) -> bool:
    """The global core is USER.md, and other tools mark such notes by their type."""
    return (
        entry.category == "preferences"
        or entry.kind in ("user", "feedback")
        or (entry.scope, entry.tier) == ("global", "core")
    )
