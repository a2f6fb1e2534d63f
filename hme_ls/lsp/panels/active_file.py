"""What follows the active file: whose memory it is, its commands, and the gauge for its folder."""

from hme_ls.api.shapes import Shape
from hme_ls.engine.entries import links
from hme_ls.engine.entries.spans import Span
from hme_ls.lsp import commands, wording
from hme_ls.lsp.server import Server, own_request
from hme_ls.lsp.targets import Target
from hme_ls.lsp.views import View

_TIERS = {"core": "core", "note": "index", "archive": "archive"}


class Gauge(Shape, kw_only=True):
    text: str
    tooltip: str
    needs_care: bool = False


class ActiveFile(Shape, kw_only=True, omit_defaults=True):
    workspace: str | None = None
    """The folder that the file is in, or whose project memory it is."""
    can: list[str]
    """The commands that suit one of its entries."""
    gauge: Gauge | None


@own_request("editor/file")
def active_file(ls: Server, params: Target) -> ActiveFile:
    path = ls.path(params.uri) if params.uri else None
    view = ls.views.folder_of(path) if path else None
    can: set[str] = set()
    if params.uri and (page := ls.page(params.uri)):
        whole = Span.of_lines(page.file.document, 0, len(page.file.document.lines))
        for entry in links.selected(*page.file, whole):
            can.update(commands.suitable(page.file.workspace, entry), ["history"])
    gauge = _gauge(ls, view or ls.views.folders()[0])
    return ActiveFile(workspace=view.root if view else None, can=sorted(can), gauge=gauge)


def _gauge(ls: Server, view: View) -> Gauge | None:
    """How close the fullest file is to its cap. None where nothing is stored."""
    workspace, title = view.refresh(), ls.views.titled("Memory", view)
    if not workspace.settings.enabled:
        return Gauge(text=f"{title} off", tooltip="The setting `enabled` switches memory off here.")
    gauges = [gauge for gauge in workspace.gauges() if gauge.used]
    faults = [f"Cannot read {path}" for path in workspace.faults()]
    if not (gauges or faults):
        return None
    lines = [f"{g.scope.title()} {_TIERS[g.tier]}: {wording.fill(g)}" for g in gauges]
    fullest = max(gauges, key=lambda gauge: gauge.share, default=None)
    return Gauge(
        text=f"{title} {wording.percent(fullest)}" if fullest else title,
        tooltip="\n".join(lines + faults),
        needs_care=bool(faults) or any(gauge.share > 1 for gauge in gauges),
    )
