"""Bar charts side by side, as SVG."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.sax.saxutils import escape

PANEL_WIDTH, MARGIN, LABEL_WIDTH, VALUE_WIDTH = 440, 20, 96, 48
LINE, BAR, GROUP_GAP = 18, 13, 12
OURS, THEIRS = ("#0b6e4f", "#4fae8c", "#a9d9c6"), ("#6b7280", "#b6bcc6")


class Panel(NamedTuple):
    title: str
    subtitle: str
    ours: Mapping[str, Mapping[str, float]]  # by series, and then by group
    theirs: Mapping[str, Mapping[str, float]]
    decimals: int


def chart(panels: Sequence[Panel]) -> str:
    drawn = [_panel(panel) for panel in panels]
    width, height = len(panels) * PANEL_WIDTH + MARGIN, max(bottom for _, bottom in drawn) + MARGIN // 2
    groups = (
        f'<g transform="translate({MARGIN + number * PANEL_WIDTH})">\n{shapes}\n</g>\n'
        for number, (shapes, _) in enumerate(drawn)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" role="img"'
        ' font-family="system-ui, sans-serif" font-size="12" fill="#1f2937">\n'
        f"<title>{escape('. '.join(panel.title for panel in panels))}</title>\n"
        f'<rect width="{width}" height="{height}" rx="8" fill="#fff"/>\n{"".join(groups)}</svg>\n'
    )


def _panel(panel: Panel) -> tuple[str, int]:
    """With how far down it reaches."""
    series = {**panel.ours, **panel.theirs}
    colours = dict(zip(series, (*OURS[: len(panel.ours)], *THEIRS), strict=False))
    scale = (PANEL_WIDTH - MARGIN - LABEL_WIDTH - VALUE_WIDTH) / max(max(each.values()) for each in series.values())
    y = MARGIN + LINE // 2
    shapes = [_text(0, y, panel.title, ' font-size="15" font-weight="600"'), _text(0, y := y + LINE, panel.subtitle)]
    for name, colour in colours.items():
        shapes += _bar(0, y := y + LINE, BAR, colour, name)
    for group in next(iter(series.values())):
        y += GROUP_GAP
        shapes.append(_text(0, y + BAR + 2, group.capitalize()))
        for name, values in series.items():
            value = f"{values[group]:,.{panel.decimals}f}"
            shapes += _bar(LABEL_WIDTH, y := y + BAR + 2, values[group] * scale, colours[name], value)
    return "\n".join(shapes), y + GROUP_GAP


def _bar(x: float, baseline: int, length: float, colour: str, label: str) -> Iterator[str]:
    yield f'<rect x="{x}" y="{baseline - BAR + 2}" width="{length:.1f}" height="{BAR}" fill="{colour}"/>'
    yield _text(x + length + 5, baseline, label)


def _text(x: float, y: int, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}"{style}>{escape(text)}</text>'
