"""The Markdown that memory cares about: links, comments, headings, bullets and conflict markers."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyromark

GAP = r"[ \t\xa0\u3000]+"
"""With the spaces that a Mac keyboard and a Chinese input method slip in."""
HEADING = re.compile(rf" {{0,3}}(#{{1,6}})(?:{GAP}(.*)|\s*$)")
BULLET = re.compile(rf"[-*+•]{GAP}")
CONFLICT_MARKER = re.compile(r"(?:<{7}|\|{7}|>{7})(?: [^\r\n]*)?(?=[\r\n]|\Z)|={7}(?=[\r\n]|\Z)")
# Both link patterns start with their bracket, which lets `re` skip ahead to it.
FILE_LINK = re.compile(
    r"\[(?<![!\\]\[)(?P<label>(?:\\.|[^\[\]\\\n]|\[[^\[\]\n]{0,200}\]){0,1000}+)\]"
    r"\(<?(?P<target>(?:[^()<>\n]|\([^()\n]{0,200}\)){1,1000}?\.md)"
    r"(?:#[^()\n]{0,200})?>?(?: \"[^\"\n]{0,200}\")?\)",
    re.IGNORECASE,
)
# A space on both sides of the name is a shell test, `[[ -f x ]]`, and no link.
_WIKI_LINK = re.compile(
    r"\[(?<!\\\[)\[(?! [^\[\]\n]{0,500} \]\])[ \t]{0,20}+"
    r"(?P<target>[^\[\]\n|#]{0,500}?[^\[\]\s|#\\]#?)[ \t]{0,20}"
    r"(?:#[^\[\]\n|]{1,500}?)?(?:\\?\|(?P<label>[^\[\]\n]{0,500}))?\]\]"
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LONE_RETURN = re.compile(r"\r(?!\n)")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_CODE_SIGNS = ("`", "~~~", "    ", "\t")


class Link(NamedTuple):
    """`[[target]]` or `[label](target.md)`. Spans are offsets into the text."""

    wiki: bool
    target: str
    label: str
    span: tuple[int, int]
    target_span: tuple[int, int]


def wiki_links(text: str) -> list[Link]:
    if "[[" not in text:
        return []
    return [
        Link(True, match["target"], match["label"] or "", match.span(), match.span("target"))
        for match in _WIKI_LINK.finditer(prose(text))
    ]


def file_links(text: str) -> list[Link]:
    """Links to Markdown files, leaving out URLs."""
    if "](" not in text:
        return []
    return [
        Link(False, target, text[slice(*match.span("label"))], match.span(), match.span("target"))
        for match in FILE_LINK.finditer(prose(text))
        if (target := file_target(match))
    ]


def file_target(link: re.Match[str]) -> str:
    """The path that a match of `FILE_LINK` names; empty for a URL."""
    return "" if _SCHEME.match(link["target"]) else unquote(link["target"].strip())


def prose(text: str) -> str:
    """`text` with its code and comments blanked out. Every offset stays where it was."""
    text = _without_code(_LONE_RETURN.sub("\n", text) if "\r" in text else text)
    if "<!--" not in text:
        return text
    return _COMMENT.sub(
        lambda match: _blank(match[0]) if match[0][-3:] == "-->" else match[0], text
    )


def plain(text: str) -> str:
    """`text` escaped so that it opens no link or comment in the line that we put it in."""
    return unlinked(text).replace("](", "]\\(").replace("<!--", "<\\!--")


def unlinked(text: str) -> str:
    """`text` with each `[[link]]` as the words that it shows."""
    return _WIKI_LINK.sub(lambda match: match["label"] or match["target"], text)


def _without_code(text: str) -> str:
    if not any(sign in text for sign in _CODE_SIGNS):
        return text
    data = text.encode()
    parts: list[str] = []
    done = 0
    for start, end in _code_bytes(text):
        parts += data[done:start].decode(), _blank(data[start:end].decode())
        done = end
    return "".join(parts) + data[done:].decode()


def _code_bytes(text: str) -> Iterator[tuple[int, int]]:
    event: Any
    for event, span in pyromark.events_with_range(text):
        if isinstance(event, dict):
            opened = event.get("Start")
            if "Code" in event or (isinstance(opened, dict) and "CodeBlock" in opened):
                yield span["start"], span["end"]


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))
