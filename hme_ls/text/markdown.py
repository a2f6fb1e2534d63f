"""The Markdown that memory cares about: links, comments, headings, bullets and conflict markers."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import pyromark

from hme_ls.model import DESCRIPTION_LENGTH
from hme_ls.text.lines import shorten
from hme_ls.text.names import composed, fold_name

GAP = r"[ \t\xa0\u3000]+"
"""With the spaces that a Mac keyboard and a Chinese input method slip in."""
HEADING = re.compile(rf" {{0,3}}(#{{1,6}})(?:{GAP}(.*)|\s*$)")
BULLET = re.compile(rf"[-*+•]{GAP}")
CONFLICT_MARKER = re.compile(r"(?:<{7}|\|{7}|>{7})(?: [^\r\n]*)?(?=[\r\n]|\Z)|={7}(?=[\r\n]|\Z)")
# Both link patterns start with their bracket, which lets `re` skip ahead to it.
FILE_LINK = re.compile(
    r"\[(?<![!\\]\[)(?P<label>(?:\\.|[^\[\]\\\n]|\[[^\[\]\n]{0,200}\]){0,1000}+)\]"
    r"\(<?(?P<target>(?:[^()<>\n]|\([^()\n]{0,200}\)){1,1000}?\.md)"
    r"(?:#(?P<anchor>[^()\n]{0,200}?))?>?(?: \"[^\"\n]{0,200}\")?\)",
    re.IGNORECASE,
)
_DEFINITION = re.compile(
    r"^ {0,3}\[(?!\^)[^\[\]\n]{1,200}\]:[ \t]*(?P<angle><)?"
    r"(?P<target>(?(angle)[^<>\n]|[^<>\s]){1,1000}?\.md)(?:#(?P<anchor>[^<>\s]{0,200}))?(?(angle)>)"
    r"(?=(?:[ \t]+[\"'(].*)?[ \t\r]*$)",
    re.IGNORECASE | re.MULTILINE,
)
"""`[label]: target.md`, which says where each `[text][label]` leads."""
# A space on both sides of the name is a shell test, `[[ -f x ]]`, and no link.
# `#` starts an anchor, except as in `C#`, `C# tips` and `bug #12`.
_WIKI_LINK = re.compile(
    r"\[(?<!\\\[)\[(?! [^\[\]\n]{0,500} \]\])[ \t]{0,20}+"
    r"(?P<target>(?:[^\[\]\n|#]|(?<=\w)#(?=[ _-])|(?<= )#(?=\d)){0,500}?[^\[\]\s|#\\]#?)[ \t]{0,20}"
    r"(?:#(?<!\w#(?=[ _-]))(?<! #(?=\d))(?P<anchor>[^\[\]\n|]{1,500}?))?"
    r"(?:\\?\|(?P<label>[^\[\]\n]{0,500}))?\]\]"
)
_MEM_LINK = re.compile(r"mem:(?<![\w:./-]mem:)(?P<target>\w(?:[\w./-]{0,200}\w)?)")
"""Serena's form of link, which it writes in backticks."""
_NOT_A_NAME = re.compile(
    r"""
      (?:\.{3}|[:"'$<{]).* | [\d\s,.]+                         # [[...slug]], df[["a"]], x[[1]]
    | .*\.(?!md$)[a-z][a-z\d]{1,4} | [a-z_-]+(?:\.(?!md$)[a-z_-]+)+  # clip.mp4, tool.mypy.overrides
    | bin|test|bench|example|package|source|redirects|headers  # well-known TOML tables
    | _?toc_? | nodiscard|maybe_unused|noreturn|fallthrough    # a table of contents, C++ attributes
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CODE_AROUND = re.compile(
    r"(?<=[A-Za-z0-9_]/)\[\[ | \[\[[^\]]*\]\] (?:/\w | \.[jt]sx?\b | \s*\n[\w.-]+\s?=\s)",
    re.VERBOSE,
)
"""A route such as `app/[[lang]]/page.tsx`, or a TOML table with a key below it."""
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LINE_WITH_WORDS = re.compile(r"^.*\w.*$", re.MULTILINE)
_LONE_RETURN = re.compile(r"\r(?!\n)")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_CODE_SIGNS = ("`", "~~~", "    ", "\t")


class Link(NamedTuple):
    """`[[target]]`, `mem:target`, `[label](target.md)` or `[1]: target.md`. Spans are offsets."""

    wiki: bool
    """Whether it may lead to any store, as the first two do."""
    target: str
    label: str
    span: tuple[int, int]
    target_span: tuple[int, int]
    anchor: str = ""
    """The heading that it names after `#`."""
    by_name: bool = False
    """Whether `target` is a note's name, and not the path of its file."""
    is_certain: bool = True
    """False if it looks like code or an embedded file. Then it is a link only if it resolves."""

    def shifted(self, by: int) -> "Link":
        span, target_span = ((start + by, end + by) for start, end in (self.span, self.target_span))
        return self._replace(span=span, target_span=target_span)

    def readings(self) -> Iterator[str]:
        """What it may name, likeliest first: `#` can start an anchor or be part of a name."""
        yield self.target
        if self.wiki and self.anchor:
            yield f"{self.target}#{self.anchor}"
        if self.wiki and "#" in self.target.rstrip("#"):
            yield self.target.partition("#")[0]


def wiki_links(text: str) -> list[Link]:
    """The links that name a note, in order."""
    links: list[Link] = []
    if "[[" in text:
        links += map(_wiki_link, _WIKI_LINK.finditer(prose(text)))
    if "mem:" in text:
        for match in _MEM_LINK.finditer(text):
            spans = match.span(), match.span("target")
            links.append(Link(True, match["target"], "", *spans, by_name=True, is_certain=False))
        links.sort(key=lambda link: link.span)
    return links


def file_links(text: str) -> list[Link]:
    """Links to Markdown files, leaving out URLs."""
    if "](" not in text and "]:" not in text:
        return []
    visible = prose(text)
    links = [_file_link(match, text) for match in FILE_LINK.finditer(visible)]
    if "]:" in text:
        links += map(_defined_link, _DEFINITION.finditer(visible))
        links.sort(key=lambda link: link.span)
    return [link for link in links if link.target]


def link_at(line: str, offset: int) -> Link | None:
    """The link to a note or a Markdown file that starts at `offset`."""
    if match := FILE_LINK.match(line, offset):
        link = _file_link(match, line)
        return link if link.target else None
    match = _WIKI_LINK.match(line, offset)
    return _wiki_link(match) if match else None


def _wiki_link(match: re.Match[str]) -> Link:
    target, label, anchor = match["target"], match["label"] or "", match["anchor"] or ""
    is_code = _NOT_A_NAME.fullmatch(target) or _CODE_AROUND.match(match.string, match.start())
    spans = match.span(), match.span("target")
    return Link(True, target, label, *spans, anchor, by_name=True, is_certain=not is_code)


def _file_link(match: re.Match[str], text: str) -> Link:
    """The label is taken from `text`, since `match` may have seen its code blanked out."""
    label, anchor = text[slice(*match.span("label"))], unquote(match["anchor"] or "")
    return Link(False, file_target(match), label, match.span(), match.span("target"), anchor)


def _defined_link(match: re.Match[str]) -> Link:
    """It has no label to show or to change: the one in the definition ties it to its uses."""
    anchor = unquote(match["anchor"] or "")
    return Link(False, file_target(match), "", match.span(), match.span("target"), anchor)


def normal_target(target: str) -> str:
    """One spelling for all the ways to write a relative path: `./ops\\a.md` gives `ops/a.md`."""
    return composed(posixpath.normpath(target.replace("\\", "/")))


def escape_target(path: str) -> str:
    """A path as a link must spell it."""
    return re.sub(r"[ #%()<>:]", lambda match: quote(match[0]), path)


def file_target(link: re.Match[str]) -> str:
    """The path that a match of `FILE_LINK` names; empty for a URL."""
    return "" if _SCHEME.match(link["target"]) else unquote(link["target"].strip())


def prose(text: str) -> str:
    """`text` with its code and comments blanked out. Every offset stays where it was."""
    text = _without_code(_LONE_RETURN.sub("\n", text) if "\r" in text else text)
    if "<!--" not in text:
        return text
    return COMMENT.sub(lambda match: _blank(match[0]) if match[0][-3:] == "-->" else match[0], text)


def without_comments(text: str) -> str:
    """`text` without its comments, and without the lines that held nothing else."""
    if "<!--" not in text:
        return text
    kept, done = [], 0
    for comment in COMMENT.finditer(_without_code(text)):
        if comment[0].endswith("-->"):
            kept.append(text[done : comment.start()].rstrip(" \t"))
            done = comment.end()
            if kept[-1].endswith("\n") and not text[done:].partition("\n")[0].strip():
                kept[-1] = kept[-1][:-1]
    return "".join(kept) + text[done:]


def first_line(text: str, name: str = "") -> str:
    """A note's default description: its first line, unless that is a heading with its name."""
    for found in _LINE_WITH_WORDS.finditer(text):
        heading = HEADING.match(found[0])
        line = unlinked(heading[2] or found[0] if heading else found[0])
        if not heading or fold_name(line) != fold_name(name):
            return shorten(line, DESCRIPTION_LENGTH)
    return shorten(text.lstrip("# "), DESCRIPTION_LENGTH)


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
