"""A candidate's file. The `layered` dialect fixes the format, and every store uses it."""

import os
import re

import msgspec

from hme_ls.model import Candidate
from hme_ls.text.document import Document
from hme_ls.text.lines import one_line, paragraphs
from hme_ls.text.times import from_iso, to_iso

_RETRIES = "## 重试序列"
_HEAD = re.compile(rf"(?:# .*\n)?\s*((?:- \w+:.*(?:\n|\Z))*)(?:\s*{_RETRIES}.*)?")
_FIELD = re.compile(r"- (\w+): ?(.*)")


def parse(document: Document) -> Candidate:
    text = paragraphs(document.text)
    head = _HEAD.match(text)
    fields = dict(_FIELD.findall(head[1])) if head else {}
    session = fields.get("sourceSession", "").strip()
    return Candidate(
        name=os.path.basename(document.path),
        text=paragraphs(text[head.end() if head else 0 :]),
        session=None if session in ("", "null") else session,
        events=tuple(map(int, re.findall(r"\d{1,15}", fields.get("sourceSeqs", "")))),
        captured=from_iso(fields.get("capturedAt", "").strip()) or document.modified,
        path=document.path,
    )


def render(candidate: Candidate) -> str:
    return (
        "# Pending Memory Candidate\n\n"
        f"- sourceSession: {one_line(candidate.session or '')}\n"
        f"- sourceSeqs: {msgspec.json.encode(candidate.events).decode()}\n"
        f"- capturedAt: {to_iso(candidate.captured)}\n"
        "- kind: retry-sequence\n\n"
        f"{_RETRIES}\n\n{candidate.text}\n"
    )
