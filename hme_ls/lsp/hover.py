"""Hover: what a link, a pointer or an entry holds and whether the agent sees it; a cited file."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

from lsprotocol import types

from hme_ls.dialects.contents import Contents
from hme_ls.engine.citations import staleness
from hme_ls.engine.entries import links
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.retrieval import snapshot
from hme_ls.lsp import citations
from hme_ls.lsp.markup import brief, escaped
from hme_ls.lsp.server import Page, Server, feature
from hme_ls.lsp.wording import ago, counted
from hme_ls.model import Entry

_EXCERPT, _LINE = 400, 200
_MOST_NOTES = 3
_MOST_NAMED = 5


@feature(types.TEXT_DOCUMENT_HOVER)
def hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    if (page := ls.page(params.text_document.uri, fresh=False)) is None:
        return None
    cursor = page.mapper.span(params.position)
    link, entries = links.pointed_at(*page.file, cursor)
    if link is None and (cited := citations.cited_at(page, cursor)):
        return _hover(ls, [citations.card(page, cited)], page.mapper.range(cited.span))
    cards = [
        _card(page, entry, quote=link is not None or entry.path != page.file.path)
        for entry in entries[:_MOST_NOTES]
    ]
    return _hover(ls, cards, link and page.mapper.between(*link.span)) if cards else None


def _hover(ls: Server, cards: list[Iterator[str]], range: types.Range | None) -> types.Hover:
    formats = ls.supports("text_document.hover.content_format") or [types.MarkupKind.Markdown]
    is_markdown = types.MarkupKind.Markdown in formats
    texts = []
    for title, *rest in cards:
        lines = [f"**{escaped(title)}**", *map(escaped, rest)] if is_markdown else [title, *rest]
        texts.append("\n\n".join(lines))
    kind = types.MarkupKind.Markdown if is_markdown else types.MarkupKind.PlainText
    contents = types.MarkupContent(kind=kind, value="\n\n---\n\n".join(texts))
    return types.Hover(contents=contents, range=range)


def _card(page: Page, entry: Entry, *, quote: bool) -> Iterator[str]:
    """The paragraphs about an entry, as plain text. The first is its title."""
    workspace = page.file.workspace
    heat = Heat(workspace.mount_of(entry), workspace.now)
    yield brief(entry.name or " > ".join((*entry.context, "Fact")), _LINE) or "Note"
    if entry.description and not (quote and entry.text.startswith(entry.description)):
        yield brief(entry.description, _LINE)
    if quote and entry.text:
        yield brief(entry.text, _EXCERPT)
    if entry.evidence:
        yield f"Evidence: {brief(entry.evidence, _LINE)}"
    tier = f"{entry.tier} ({entry.category})" if entry.category else entry.tier
    age, uses = heat.age(entry), round(heat.use(entry).count)
    updated = f" · updated {ago(age, workspace.now)}" if age else ""
    yield f"{entry.scope} {tier}{updated} · used {counted(uses, 'time')}"
    if remark := staleness.of(workspace, entry).remark:
        yield f"Cited, and {brief(remark, _LINE)}"
    if entry.name is not None:
        yield _backlinks(page, entry)
    yield _visibility(page, entry)


def _backlinks(page: Page, note: Entry) -> str:
    paths = page.view.checker.backlinks.linking_files(page.file.workspace, note)
    named = [PurePath(path) for path in paths[:_MOST_NAMED]]
    uses = Counter(path.name for path in named)
    told_apart = ("/".join(path.parts[-2 if uses[path.name] > 1 else -1 :]) for path in named)
    names = ", ".join(brief(name, 80) for name in told_apart)
    more = f" and {len(paths) - _MOST_NAMED:,} more" if paths[_MOST_NAMED:] else ""
    return f"Backlinks: {names or 'none'}{more}"


def _visibility(page: Page, entry: Entry) -> str:
    saved = page.view.saved
    stored = saved.get(entry.id)
    if stored is None:
        return "The agent does not see this until it is saved."
    if not stored.live:
        verdict = "The agent does not see this: it is archived. Recall finds it."
    elif saved.mount_of(stored).place.policy != "own":
        verdict = "The snapshot leaves this out: it is another tool's memory. Recall finds it."
    elif entry.id in snapshot.visible_ids(saved):
        verdict = f"The agent sees {'its line in the index' if entry.name else 'this'} now."
    elif _lacks_pointer(saved.mount_of(stored).contents, stored):
        verdict = "The agent does not see this: it has no pointer in the index. Recall finds it."
    else:
        room = "core" if entry.tier == "core" else "index"
        verdict = f"The agent does not see this: the {room} is full. Recall finds it."
    return verdict + (" Your changes are not saved yet." if stored.text != entry.text else "")


def _lacks_pointer(contents: Contents, note: Entry) -> bool:
    has_index = contents.index in contents.documents
    return has_index and contents.has_frontmatter(note.path) and not note.pointer
