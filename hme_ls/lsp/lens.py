"""A code lens at the top of a capped file, which says how much of the cap is used."""

from lsprotocol import types

from hme_ls.engine.checks import size
from hme_ls.engine.entries.spans import Span
from hme_ls.lsp import wording
from hme_ls.lsp.server import Server, feature


@feature(types.TEXT_DOCUMENT_CODE_LENS)
def lens(ls: Server, params: types.CodeLensParams) -> list[types.CodeLens] | None:
    page = ls.page(params.text_document.uri)
    if page is None or (gauge := size.gauge_of(page.file)) is None:
        return None
    usage = f"{wording.fill(gauge)} ({wording.percent(gauge)})"
    title = f"{gauge.scope.title()} {size.NOUNS[gauge.tier]}: {usage}"
    label = types.Command(title=title, command="")
    return [types.CodeLens(range=page.mapper.range(Span()), command=label)]
