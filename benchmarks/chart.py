"""A run's comparisons with peers, as one SVG chart."""

import math
from html import escape

from benchmarks.figures import Figure
from benchmarks.report import Run, number

_WIDTH, _ROW, _MARGIN, _LEFT, _RIGHT = 820, 46, 20, 330, 130
_TOP = 70
_STYLE = """
text { font: 14px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 17px; font-weight: 600 } .aside { font-size: 12px; fill: #59636e }
.page { fill: #fff } .grid { stroke: #d1d9e0 } .target { stroke: #1f2328; stroke-width: 2 }
.met { fill: #0969da } .missed { fill: #bc4c00 }
"""


def chart(run: Run) -> str:
    figures = [f for f in run.of(Figure) if f.rule == "faster" and f.unit == "ms"]
    decades = math.ceil(math.log10(max(max(f.ratio, f.bound) for f in figures)))
    bottom = _TOP + _ROW * len(figures)

    def x(ratio: float) -> int:
        return _LEFT + round(max(math.log10(ratio), 0) / decades * (_WIDTH - _LEFT - _RIGHT))

    shapes = [
        _text(_MARGIN, 30, "title", "How many times faster hme-ls is than its peers"),
        _text(_MARGIN, 50, "aside", "The scale is logarithmic. A black mark is the target."),
    ]
    for ratio in (10**power for power in range(decades + 1)):
        shapes.append(f'<path class="grid" d="M{x(ratio)} {_TOP}V{bottom}"/>')
        shapes.append(_text(x(ratio) - 8, bottom + 16, "aside", f"{ratio:,}×"))
    for row, figure in enumerate(figures):
        y, end, target = _TOP + row * _ROW, x(figure.ratio), x(figure.bound)
        verdict, remark = ("met", "") if figure.is_met else ("missed", ", missed")
        times = f"{number(figure.value)} ms; {figure.peer} {number(figure.peer_value)} ms"
        shapes += [
            _text(_MARGIN, y + 20, "work", figure.work),
            _text(_MARGIN, y + 36, "aside", times),
            f'<path class="{verdict}" d="M{_LEFT} {y + 12}H{end}v22H{_LEFT}z"/>',
            f'<path class="target" d="M{target} {y + 8}v30"/>',
            _text(max(end, target) + 8, y + 28, verdict, f"{number(figure.ratio)}×{remark}"),
        ]
    size = f'width="{_WIDTH}" height="{bottom + 32}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">'
    page = f'<rect class="page" {size} rx="6"/>'
    return "\n".join([opening, f"<style>{_STYLE}</style>", page, *shapes, "</svg>\n"])


def _text(x: int, y: int, style: str, words: str) -> str:
    return f'<text class="{style}" x="{x}" y="{y}">{escape(words)}</text>'
