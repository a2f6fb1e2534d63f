"""Spotting a retry that is worth a lesson: a call failed, something changed, and then it worked.

Most failures teach nothing about the project. A mistyped path, a slip in a throwaway script and a
test that passes once the code is right are all left out.
"""

import os
import re
from typing import NamedTuple

from hme_ls.engine.conversations import outputs, shell
from hme_ls.text import credentials
from hme_ls.text.lines import shorten

_WINDOW = 12
"""A success this many calls after a failure is about something else."""
_CALL_LENGTH = 400
_FILE_UTILITIES = {"cp", "mv", "rm", "mkdir", "rmdir", "touch", "ln", "chmod", "sed", "tar", "kill"}
_NO_STEP = re.compile(r"(?:cd|p?kill|mkdir|git (?:stash|checkout|switch|restore|add))\b")
"""Commands between a failure and a success that are no cure to remember."""
_TEST_RUNNERS = {"pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "ctest"}
_MEMORY_TOOL = re.compile(r".*memory.*|archive|recall")
_NO_CURE = re.compile(
    r"-[vqxsk]+$|--(?:verbose|quiet|silent|tb|no-header|no-color|reporter|lf|fix|write|no-verify)\b"
)
"""Flags that change what is shown or checked, and not whether it works."""
_CONFIGURATION = re.compile(
    r"(?i)(?:\.(?:toml|ya?ml|json|ini|cfg|conf|xml|gradle|kts|properties|mod|cmake|\w+proj)"
    r"|[.\w]config\.\w+|conftest\.py|settings\.py|setup\.\w+|requirements.*\.txt"
    r"|(?:Make|Docker|Gem|just)file|CMakeLists\.txt|(?:^|[\\/])\.[\w.-]+)$"
)


class ToolCall(NamedTuple):
    tool: str
    input: str
    """The command line of a shell, the paths of an edit, or else the arguments."""
    output: str
    ok: bool
    is_shell: bool = False
    changes_files: bool = False
    event: int | None = None
    was_reminded: bool = False
    """Memory had something to say about it."""


class Retry(NamedTuple):
    failures: list[ToolCall]
    steps: list[ToolCall]
    """The edits and commands after the last failure that may have been the cure."""
    success: ToolCall

    @property
    def events(self) -> tuple[int, ...]:
        calls = (*self.failures, *self.steps, self.success)
        return tuple(sorted(call.event for call in calls if call.event is not None))

    @property
    def signature(self) -> tuple[str, str]:
        """Two lines of `describe` that are the same for a lesson that is learned again."""
        return f"- Failed: {self.failures[-1].input}", f"- Worked: {self.success.input}"

    def describe(self) -> str:
        failure, count = self.failures[-1], len(self.failures)
        failed, worked = self.signature
        subject = shell.jobs(failure.input)[0].program if failure.is_shell else failure.tool
        times = "once" if count == 1 else f"{count} times"
        return "\n".join(
            [
                f"### {subject} failed {times}, then this worked: {self.success.input}",
                failed,
                f"- Its output ended: {failure.output}",
                *(f"- Then: {step.tool} {step.input}" for step in self.steps[-3:]),
                worked,
                f"- Its output ended: {self.success.output}",
            ]
        )


def has_worked(command_line: str, output: str, ok: bool | None) -> bool:
    """Whether a command worked. `ok` is what its exit status says, or None if that is unknown."""
    if ok is None:
        return not (shell.jobs(command_line) and outputs.looks_failed(output))
    return ok and not (shell.hides_status(command_line) and outputs.looks_failed(output))


def observe(recent: list[ToolCall], call: ToolCall) -> Retry | None:
    """Add a finished call to a conversation's `recent` ones, and return the retry that it ends."""
    if call.ok and not call.changes_files and all(earlier.ok for earlier in recent):
        return None
    call = _to_keep(call)
    retry = _ended_by(call, recent) if call.ok else None
    is_lesson = retry is not None and _is_lesson(retry, recent)
    # A failure is settled by the first success, whether or not that taught anything.
    settled = retry.failures if retry else []
    recent[:] = [*(earlier for earlier in recent if earlier not in settled), call][-_WINDOW:]
    return retry if is_lesson else None


def _to_keep(call: ToolCall) -> ToolCall:
    """The call without credentials, and cut short."""
    given = credentials.mask(call.input[:20_000], eager=True)
    return call._replace(
        tool=shorten(call.tool, 80),
        input=shorten(shell.plain(given) if call.is_shell else given, _CALL_LENGTH),
        output=outputs.gist(call.output, has_failed=not call.ok),
    )


def _ended_by(success: ToolCall, recent: list[ToolCall]) -> Retry | None:
    """The failed attempts at what `success` did, and the steps since the last of them."""
    positions = [i for i, call in enumerate(recent) if not call.ok and _is_same_job(call, success)]
    if not positions:
        return None
    steps = list(filter(_could_cure, recent[positions[-1] + 1 :]))
    return Retry([recent[position] for position in positions], steps, success)


def _is_same_job(failure: ToolCall, success: ToolCall) -> bool:
    if not (failure.is_shell and success.is_shell):
        return _adds_an_argument(failure, success)
    failed, worked = shell.jobs(failure.input), shell.jobs(success.input)
    if not failed or any(job.is_throwaway for job in (*failed, *worked)):
        return False
    lacks_name = bool(outputs.UNKNOWN_NAME.search(failure.output))
    return any(_does_the_same(failed[-1], job, lacks_name=lacks_name) for job in worked)


def _adds_an_argument(failure: ToolCall, success: ToolCall) -> bool:
    """The only retry of a tool other than a shell that can teach something."""
    has_lessons = not success.changes_files and not _MEMORY_TOOL.fullmatch(success.tool)
    return has_lessons and failure.tool == success.tool and _words(failure) <= _words(success)


def _does_the_same(failed: shell.Command, worked: shell.Command, *, lacks_name: bool) -> bool:
    """True for `npm test` and any of `npm test -i`, `pnpm test` and `xvfb-run npm test`.

    If the failure was for lack of such a name, `npm run test:unit` does the same too.
    """
    wanted, done = failed.operands, worked.operands
    if failed.program in _FILE_UTILITIES:
        return False
    if failed.program == worked.program:
        has_same_subject = wanted[:1] == done[:1] and (
            wanted[:1] != ["run"] or wanted[1:2] == done[1:2]
        )
        return lacks_name or has_same_subject or set(wanted) <= set(done)
    if failed.program in done:
        return set(wanted) <= set(done)
    if failed.program in _TEST_RUNNERS and "test" in done[:2]:
        return True
    return bool(wanted) and done[-len(wanted) :] == wanted


def _could_cure(call: ToolCall) -> bool:
    if not call.ok or not call.is_shell:
        return call.ok and call.changes_files and not shell.is_scratch_file(call.input)
    commands = shell.commands(call.input)
    if any(command.is_throwaway for command in commands):
        return False
    acting = (command for command in commands if not command.only_looks)
    return any(not _NO_STEP.match(" ".join(command.words)) for command in acting)


def _is_lesson(retry: Retry, recent: list[ToolCall]) -> bool:
    failure = retry.failures[-1]
    earlier = recent[: recent.index(retry.failures[0])]
    if outputs.SLIP.search(failure.output) or _is_own_mistake(retry, earlier):
        return False
    if _is_ordinary_fix(retry):
        return False
    old, new = _words(failure) - _words(retry.success), _words(retry.success) - _words(failure)
    if _is_typo(old, new) or _is_wrong_guess(failure, old, new):
        return False
    return bool(old or new or retry.steps)


def _is_own_mistake(retry: Retry, earlier: list[ToolCall]) -> bool:
    """Whether a file that the conversation had just written is what failed, or what was mended."""
    written = _edited(earlier)
    failure = retry.failures[-1]
    scripts = {job.script for job in shell.jobs(failure.input)} if failure.is_shell else set()
    return not written.isdisjoint(scripts | _edited(retry.steps))


def _is_ordinary_fix(retry: Retry) -> bool:
    """Whether a fault was found in the code, and then the code was changed or left out."""
    output = retry.failures[-1].output
    sources = [name for name in _edited(retry.steps) if not _CONFIGURATION.search(name)]
    if outputs.FAULT_IN_CODE.search(output):
        return bool(sources) or _checks_other_files(retry)
    return any(name in output for name in sources)


def _edited(calls: list[ToolCall]) -> set[str]:
    """The names of the files that the calls changed, with a file tool or with `sed -i`."""
    paths = [path for call in calls if call.changes_files for path in call.input.split(", ")]
    jobs = (job for call in calls if call.is_shell for job in shell.jobs(call.input))
    paths += [job.arguments[-1] for job in jobs if job.program == "sed"]
    return set(map(os.path.basename, paths))


def _words(call: ToolCall) -> set[str]:
    """The words of a call that can decide whether it works."""
    if not call.is_shell:
        return set(re.findall(r"[\w./:-]+", call.input))
    acting = (command for command in shell.commands(call.input) if not command.only_looks)
    return {word for command in acting for word in command.words if not _NO_CURE.match(word)}


def _is_typo(old: set[str], new: set[str]) -> bool:
    """`biuld` for `build` is one. `python` for `python3` and `npm` for `pnpm` are not."""
    from rapidfuzz.distance import DamerauLevenshtein

    if len(old) != 1 or len(new) != 1:
        return False
    [wrong], [right] = old, new
    is_other_number = re.sub(r"[\d.]", "", wrong) == re.sub(r"[\d.]", "", right)
    is_other_program = os.path.basename(right) in (f"p{wrong}", f"{wrong}w")
    slips = DamerauLevenshtein.distance(wrong, right)
    return not is_other_number and not is_other_program and slips <= 1 + (len(wrong) > 8)


def _is_wrong_guess(failure: ToolCall, old: set[str], new: set[str]) -> bool:
    """Whether all that changed is the name of a file, or of a thing, that was not there."""
    if not (old and new and failure.is_shell) or not outputs.NOT_THERE.search(failure.output):
        return False
    are_operands = old <= {word for job in shell.jobs(failure.input) for word in job.operands}
    return are_operands and len(new) <= len(old) and not outputs.UNKNOWN_NAME.search(failure.output)


def _checks_other_files(retry: Retry) -> bool:
    """Whether the same program was only given other files or tests to look at."""
    if not retry.success.is_shell:
        return False
    failed, worked = shell.jobs(retry.failures[-1].input)[-1], shell.jobs(retry.success.input)[-1]
    new = _words(retry.success) - _words(retry.failures[-1])
    return failed.program == worked.program and bool(new) and new <= set(worked.operands)
