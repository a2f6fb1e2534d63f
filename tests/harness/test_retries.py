"""Which sequences of tool calls give a candidate, on the model-labelled sets in `sequences/`."""

import re
from pathlib import Path

from hme_ls.engine.conversations import retries

SEQUENCES = Path(__file__).with_name("sequences")


def read_calls(text):
    for mark, given, output in re.findall(r"^([$!~?+]) (.*)\n((?:    .*\n)*)", text, re.MULTILINE):
        given, output = given.replace("\\n", "\n"), re.sub(r"(?m)^    ", "", output)
        if mark in "$!":
            ok = retries.has_worked(given, output, mark == "$")
            yield retries.ToolCall("bash", given, output, ok, is_shell=True)
        elif mark == "~":
            yield retries.ToolCall("edit", given, output, ok=True, changes_files=True)
        else:
            tool, arguments = given.split(" ", 1)
            yield retries.ToolCall(
                tool, arguments, output, mark == "+", changes_files=tool == "edit"
            )


def judge(name):
    """The titles of the lessons that were found and missed, and of the noise that was kept."""
    found, missed, kept = [], [], []
    for sequence in (SEQUENCES / f"{name}.txt").read_text("utf-8").split("\n== ")[1:]:
        title, recent = sequence.partition("\n")[0], []
        ended = [retries.observe(recent, call) for call in read_calls(sequence + "\n")]
        if title.startswith("lesson"):
            (found if any(ended) else missed).append(title)
        elif any(ended):
            kept.append(title)
    return found, missed, kept


def test_each_sequence_that_the_rules_were_written_against():
    found, missed, kept = judge("tuning")

    assert (len(found), missed, kept) == (54, [], [])


def test_most_candidates_are_lessons_in_sequences_that_were_not():
    found, missed, kept = judge("unseen")

    assert len(found) / len(found + kept) >= 0.8, kept
    assert len(found) / len(found + missed) >= 0.8, missed
