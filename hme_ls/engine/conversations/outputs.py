"""What a command's output says about how it went."""

import re
from itertools import islice

from hme_ls.text import credentials
from hme_ls.text.lines import shorten
from hme_ls.text.names import fold_spacing

_LONGEST = 20_000
_TAIL_LENGTH = 200
_LINE_LENGTH = 160
_MOST_LINES = 3

_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[@-~]")
_FAILURE = re.compile(
    r"""^[\W\d]{0,12}(?:
        (?i:(?:npm[ ]|fatal[ ])?err(?:or)?(?:\[\w+\])?[:!]|fatal:|panic:|npm[ ]error)
        |(?:FAIL(?:ED|URE)?|ERROR|BUILD[ ]FAIL\w+|Traceback|Segmentation[ ]fault)\b
        |(?:E[ ]+)?[\w.]*(?:Error|Exception)(?:[ ]\[\w+\])?:
        |make(?:\[\d+\])?:[ ]\*\*\*)
    |:[ ](?:fatal[ ])?error(?:[ ]\w+)?:|\b[1-9]\d*[ ](?:failed|failing)\b
    |command[ ]not[ ]found|(?:错误|失败)[:：]
    |:[ ](?:not[ ]found|Permission[ ]denied|No[ ]such[ ]file[ ]or[ ]directory)$""",
    re.VERBOSE,
)

FAULT_IN_CODE = re.compile(
    r"\bassert|Assertion|[Ee]xpected\b|cannot import name|Found \d+ errors?"
    r"|\b(?:Syntax|Indentation|Name|Type|Reference|Attribute|Key|Index|Value)Error"
    r"|error(?:\[E\d+\]| [A-Z]{2}\d+)|\.\w{1,5}:\d+(?::\d+)?: |\bFAIL(?:ED)?:? \S"
    r"|\b[1-9]\d* (?:failed|failing|failures?|problems?)\b|Failures: [1-9]"
)
"""A test, compiler or linter found what it is there to find."""

SLIP = re.compile(
    r"unexpected EOF while|syntax error near unexpected|unterminated"  # The shell
    r"|fetch first|non-fast-forward|no upstream branch|nothing (?:added )?to commit"  # git
    r"|no changes added|would be overwritten|unstaged changes|pathspec|CONFLICT"
    r"|syntax error at or near|no such column|[Cc]olumn \S+ does not exist|Unknown column"  # SQL
    r"|[Ww]ould reformat|[Cc]ode style issues|^Diff in |snapshots? failed"  # Formatters
    r"|[Ii]nvalid arguments|^[Uu]sage: "
)
"""An everyday slip, whose message gives the cure."""

UNKNOWN_NAME = re.compile(
    r"(?i)missing script|no (?:rule to make|such) (?:target|task|command)|unknown (?:command|task)"
    r"|(?:command|task|recipe) \S+ not found|does not contain recipe|is not a \w+ command"
)
"""The script, target or subcommand does not exist."""

NOT_THERE = re.compile(
    r"(?i)no such|not found|cannot find|can't open|does not exist|ENOENT|no tests? (?:ran|found)"
)


def plain(output: str) -> str:
    """Without the codes for colours and the cursor, which would hide an error or a credential."""
    return _TERMINAL_CODE.sub("", output)


def looks_failed(output: str) -> bool:
    """For a command whose exit status is unknown. The verdict is in the last lines."""
    return any(map(_is_failure, output[-_LONGEST:].strip().splitlines()[-12:]))


def gist(output: str, *, has_failed: bool) -> str:
    """One masked line: the end of the output, after the first errors of one that has failed."""
    text = credentials.mask(output[-_LONGEST:], eager=True)
    tail = fold_spacing(text[-4 * _TAIL_LENGTH :])[-_TAIL_LENGTH:]
    if not has_failed:
        return tail
    first = islice(filter(_is_failure, text.splitlines()), _MOST_LINES)
    errors = (shorten(fold_spacing(line), _LINE_LENGTH) for line in first)
    return " … ".join([*(error for error in errors if error not in tail), tail])


def _is_failure(line: str) -> bool:
    return bool(_FAILURE.search(line[:500]))
