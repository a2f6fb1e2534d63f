"""Telling a sentence that reports a file's removal from one that takes the file to be there.

"`a.py` was renamed" and "Removed `a.py`" report one. "Removed an import from `a.py`" does not.
"""

import re
from collections.abc import Sequence

_REACH = 200
_OTHER = "\0"
"""Stands for each other path in the sentence, so that "Removed a.py, b.py" covers both."""
_OTHER_PATH = r"[A-Za-z0-9_@*{}-]*(?:[./\\][A-Za-z0-9_@*{}-]+|/)+(?::\d[\d:-]*)?"
_MARKUP = r"[`*\"'“”\[\]]"
_SENTENCE_END = r"[.!?]\s|;\s(?!it |they )|[。！？；]|\n\s*(?:\n|[-*+#>|]|\d+[.)])"

_GONE = (
    r"(?:deleted|removed|dropped|renamed|moved|relocated|replaced|superseded|retired|eliminated"
    r"|merged|folded|split|consolidated|migrated|axed|scrapped|purged|decommissioned|inlined"
    r"|absorbed|broken up|taken out|(?:converted|rewritten)(?= (?:as|to|into) \0))"
)
_REMOVING = (
    rf"(?:{_GONE}|replaces|supersedes"
    r"|(?:pr|commit|patch|pull request)(?: #?\w*\d\w*)? (?:delete|remove|drop|rename|move)s"
    r"|(?<=\bx )(?:delete|remove|drop|rename|move))"
)
"""The present tense reports a removal only of a commit, or after the tick of a finished task."""
_KIND = r"(?:files?|folders?|director(?:y|ies)|dirs?|modules?|scripts?|packages?|targets?|tests?)"
_LIST = rf"(?:[\s,、+&/和及与]|{_OTHER}|\band\b|\bor\b|\([^()]*\))*+"
_ADJECTIVE = (
    r"(?:(?!(?:from|in|into|inside|within|across|throughout|under|via|to|of|on|for|at|by|with"
    r"|and|see|use)\b)[\w-]+ )"
)

_BEFORE = (
    rf"(?:\b{_REMOVING}(?: {_ADJECTIVE}{{0,3}}?(?:{_KIND}:?)?|:)"
    rf"|\b(?:{_GONE}|extracted|ported)\b(?: out| over| away)? (?:from|out of)(?: the)?"
    r"|\b(?:(?:removal|deletion|rename|rid) of|(?:after|since) (?:delet|remov|renam)ing)(?: the)?"
    r"|\b(?:formerly|previously|originally|used to \w+|was|were|lived)(?: (?:in|at|called|named))"
    r"|\b(?:formerly|previously|originally|used to be)"
    r"|\b(?:former|obsolete|defunct|the old|no longer(?: an?| has| have| uses?)?|is no)"
    rf"(?: {_KIND})?"
    r"|\b(?:not|don['’]?t|never) (?:re-?create|re-?add|bring back)"
    r"|[(,]\s*was|\b(?:old|before|was):|\bgit (?:rm|mv)(?: -\w+)*"
    r"|(?:删除|删掉|删|移除|去掉|废弃|退役|取代|替代|重命名|不再有|原先|原来|以前|(?<![还复])原|旧)"
    r"[了的是在:：]*"
    rf")[\s(]*{_LIST}\Z"
)
"""The words just before a path that is gone."""
_NO_REPORT = (
    r"(?:\b(?:if|when|unless|whenever)(?: the)?"
    r"|\b(?:removed|deleted|dropped) (?:from|out of)[ the]*"
    r"|\b(?:bug|error|problem|cause|fix|issue) (?:was|were) (?:in|at)"
    rf"|(?:不要|不能|不可|别|勿|禁止|如果)\w{{0,2}})\s*{_LIST}\Z"
)
"""The words before a path that is there, whatever else the sentence says of removing."""
_MOVED_FROM = rf"\b(?:moved|renamed|migrated|extracted)\b.* from (?:the )?{_LIST}\Z"
_AFTER = (
    rf"(?::\d[\d:-]*)?\)?{_LIST}(?:{_KIND}\b)?"
    r"(?:[\s,:;—–-]*(?:which|that|it|they) |[\s,]*)(?:"
    r"(?:(?:is|are|was|were) \w+,? (?:and|but) )?"
    r"(?:is|are|was|were|got|ha(?:s|ve|d)(?: \w+)? been)"
    r"(?: (?:now|since|later|just|long|then|also|all|both|\w+ly)){0,2}"
    rf" (?:{_GONE}|gone)\b"
    rf"|[\s(（:：|—–-]*(?:now |since |later )?(?:{_GONE}|gone)"
    r"(?=\s*(?:[^\w\s]|\Z|\d{4}|(?:to|into|in|on|by|with|as|because|after|during|entirely)\b))"
    r"|no longer (?:exists?|lives?)|do(?:es)?(?: not|n['’]?t) exist"
    r"|became|(?:is|are) now \0|used to|went away"
    r"|(?:is|are)(?: no longer| not|n['’]?t) (?:there|present|in the (?:repo|project|tree))"
    r"|(?:→|-+>|=>)\s*\0"
    r"|[\s(（:：,，—-]*(?:文件|目录|脚本|模块)?(?:已?经?不再?使?用了?[,，])?(?:在\w{1,8}?[时中后])?(?:[均都也]|整\w|全部)*"
    r"(?:(?:现?已经?|被)\w{0,2}?(?:删|移|迁|废弃|退役|合并|拆|[改更]名|重命名|不存在)"
    r"|(?:删[除掉]?|移除|废弃|退役)了?(?!\w)"
    r"|[移迁][到至入]|迁移[到至]|[改更]名|重命名|不再?存在|并入|合并到|拆成|拆分为)"
    r")"
)
"""The words just after a path that is gone."""
_NOTE_AFTER = (
    r"(?::\d[\d:-]*)?\s*\((?:now \0|(?:\w+, )?(?:now |since )?"
    rf"(?:{_GONE}|gone)(?:\)|,| \d{{4}}| (?:to|in|on|by)\b))"
)
_ROUTINE = (
    rf"\s*(?:is|are) (?:merged with|{_GONE} "
    r"(?:at|on (?:each|every|start\w*)|when|whenever|before|during|each|every|automatically))\b"
)
"""The words after a path that is there, as in "`a.log` is deleted on every run"."""
_APPOSITION = r"\A, (?:the|an?|our) [\w -]+,(?= (?:is|are|was|were|has|have) )"
"""As in "`a.py`, the first parser, was removed"."""
_HEADING = (
    rf"(?:{_KIND} (?:that were )?)?(?:deleted|removed|retired)(?: {_ADJECTIVE}?{_KIND})?"
    r"|已?(?:删除|移除)的?(?:文件|目录)?"
)
_LEAD_IN = r"^(?:#+ (.*)|(.*)[:：]\W*)$"


def reports_removal(text: str, start: int, end: int, context: Sequence[str] = ()) -> bool:
    """Whether the text says that what it cites from `start` to `end` was removed or renamed.

    `context` is the headings above the text, if it is a fact.
    """
    line_before = text[max(start - 5 * _REACH, 0) : start].rpartition("\n")[2]
    if line_before.count("~~") % 2 and "~~" in text[end : end + 5 * _REACH].partition("\n")[0]:
        return True
    # The patterns are compiled when first used, since most memory cites nothing that is gone.
    before = re.split(_SENTENCE_END, text[max(start - _REACH, 0) : start])[-1]
    after = re.split(_SENTENCE_END, text[end : end + _REACH])[0]
    before, after = _simplified(before), re.sub(_APPOSITION, "", _simplified(after))
    if re.search(_NO_REPORT, before):
        return False
    if re.search(_BEFORE, before):
        return True
    if re.search(_MOVED_FROM, before) and re.match(r"\s*(?:to|into)\b", after):
        return True
    if re.match(_ROUTINE, after):
        return False
    if re.match(_AFTER, after) or re.match(_NOTE_AFTER, after):
        return True
    # In "the cache (`a.py` and its tests) was removed", the verb comes after the bracket.
    is_aside = re.search(r"[(（][^)）]*\Z", before)
    if is_aside and re.match(rf"[^)）]*[)）]{_AFTER}", after):
        return True
    opens_item = not re.search(r"[^\W\d]", before)
    return opens_item and _is_about_removal(_lead_in(text, start) or "".join(context[-1:]))


def _simplified(part: str) -> str:
    without_paths = re.sub(_OTHER_PATH, _OTHER, re.sub(_MARKUP, "", part))
    return re.sub(r"\s+", " ", without_paths).lower()


def _lead_in(text: str, start: int) -> str:
    """The nearest heading, or line that ends with a colon, above the line of `start`."""
    above = text[max(start - 10 * _REACH, 0) : start].rpartition("\n")[0]
    found = re.findall(_LEAD_IN, above.replace("\r", ""), re.MULTILINE)
    return "".join(found[-1]) if found else ""


def _is_about_removal(heading: str) -> bool:
    words = re.findall(r"[^\W\d_]+", re.sub(r"\(.*?\)", "", heading.lower()))
    return re.fullmatch(_HEADING, " ".join(words)) is not None
