"""Draws a page's tables of ratios as bars on a log scale, with a panel for each column."""

import math
import sys
from collections.abc import Iterator
from html import escape

from .figures import Figures
from .options import Options
from .page import Table, tables_in
from .places import PROJECT

# Mid-tones, since an image cannot tell whether the page behind it is light or dark.
INK, BETTER, WORSE = "#767d86", "#2f8fdd", "#e0782a"
LABEL_WIDTH, PANEL_WIDTH, PANEL_GAP = 190, 140, 30
ROW_HEIGHT, BAR_HEIGHT = 20, 12


def text(x: float, y: float, words: str, anchor: str = "start", size: int = 13, bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" font-size="{size}"{weight}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str, opacity: float = 1) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}" opacity="{opacity}"/>'


def panel(name: str, ratios: list[float | None], middle: float, top: int, reach: float) -> Iterator[str]:
    """One column. Its scale runs from 1/reach to reach, and 1 is at `middle`."""
    def place(ratio: float) -> float:
        return middle + math.log(ratio, reach) * (PANEL_WIDTH - PANEL_GAP) / 2

    height = len(ratios) * ROW_HEIGHT
    yield text(middle, top - 8, name, "middle", bold=True)
    tick = 10 ** math.floor(math.log10(reach))
    for ratio in (1 / tick, 1, tick):
        yield box(place(ratio) - 0.5, top, 1, height, INK, 1 if ratio == 1 else 0.3)
        yield text(place(ratio), top + height + 14, f"{ratio:g}", "middle", 11)
    for row, value in enumerate(ratios):
        if value is not None:
            y, end, worse = top + row * ROW_HEIGHT, place(value), value > 1
            colour = WORSE if worse else BETTER
            yield box(min(middle, end), y + (ROW_HEIGHT - BAR_HEIGHT) / 2, abs(end - middle), BAR_HEIGHT, colour)
            # Across the axis from the bar there is always room.
            yield text(middle + (-5 if worse else 5), y + 14, f"{value:.2f}", "end" if worse else "start", 12)


def band(table: Table, top: int, reach: float) -> Iterator[str]:
    yield text(0, top - 8, table.title, size=15, bold=True)
    for row, label in enumerate(table.labels):
        yield text(0, top + row * ROW_HEIGHT + 14, label.strip("*").replace("`", ""), bold=label.startswith("**"))
    for index, (name, ratios) in enumerate(table.columns.items()):
        yield from panel(name, ratios, LABEL_WIDTH + (index + 0.5) * PANEL_WIDTH, top, reach)


def drawing(tables: list[Table]) -> str:
    ratios = [ratio for table in tables for column in table.columns.values() for ratio in column if ratio]
    reach = max(10, max(ratios), 1 / min(ratios))
    caption = "Creole over the peer, on a log scale"
    shapes = [f"<title>{caption}</title>", text(0, 16, caption),
              box(270, 5, BAR_HEIGHT, BAR_HEIGHT, BETTER), text(288, 16, "Creole takes less"),
              box(420, 5, BAR_HEIGHT, BAR_HEIGHT, WORSE), text(438, 16, "Creole takes more")]
    bottom = 16
    for table in tables:
        top = bottom + 44
        shapes += band(table, top, reach)
        bottom = top + (len(table.labels) + 1) * ROW_HEIGHT
    width = LABEL_WIDTH + PANEL_WIDTH * max(3, *(len(table.columns) for table in tables))
    size = f'width="{width}" height="{bottom}" viewBox="0 0 {width} {bottom}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" fill="{INK}">'
    return "\n".join([opening, *shapes, "</svg>\n"])


def chart(options: Options) -> Figures:
    page = options.source or PROJECT / "docs/performance.md"
    tables = list(tables_in(page.read_text()))
    if not tables:
        sys.exit(f"no table of ratios in {page}")
    page.with_suffix(".svg").write_text(drawing(tables))
    print("wrote", page.with_suffix(".svg"))
    return {"tables": len(tables)}
