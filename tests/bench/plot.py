"""Panels of labelled points as one SVG, on log scales. Unlike entplot it names each point."""

import math
from typing import NamedTuple

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 430, 360, 56, 16, 56, 44
COLORS = "#d55e00", "#0072b2", "#009e73", "#767676"
Y_TICKS = 0.2, 0.3, 0.4, 0.5, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.3, 1.5, 2, 3, 5, 10, 20


class Panel(NamedTuple):
    title: str
    series: dict[str, list[tuple[str, float, float]]]  # each point's label, x and y


class Scale(NamedTuple):
    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = math.log(value / self.low) / math.log(self.high / self.low)
        return round(self.start + share * (self.end - self.start), 1)


def fit(values: list[float], start: float, end: float) -> Scale:
    margin = (max(values) / min(values)) ** 0.09
    return Scale(min(values) / margin, max(values) * margin, start, end)


def text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {more}>{words}</text>'


def draw_axes(x: Scale, y: Scale) -> list[str]:
    marks, last = [], math.inf
    for tick in (10.0**power for power in range(-4, 4) if x.low <= 10.0**power <= x.high):
        marks += [f'<path d="M{x(tick)} {y.start}V{y.end}" stroke="#ddd"/>', text(x(tick), y.start + 16, f"{tick:g}")]
    for tick in (tick for tick in Y_TICKS if y.low <= tick <= y.high):
        if tick == 1 or (last - y(tick) > 22 and abs(y(tick) - y(1)) > 22):
            marks += [f'<path d="M{x.start} {y(tick)}H{x.end}" stroke="#ddd"/>']
            marks += [text(x.start - 6, y(tick) + 4, f"{tick:g}", 'text-anchor="end"')]
            last = y(tick)
    return marks


def draw_panel(panel: Panel, left: int, x_title: str, y_title: str) -> list[str]:
    points = [point for line in panel.series.values() for point in line]
    x = fit([point[1] for point in points], left + LEFT, left + WIDTH - RIGHT)
    y = fit([point[2] for point in points], HEIGHT - BOTTOM, TOP)
    marks = draw_axes(x, y)
    marks.append(text((x.start + x.end) / 2, TOP - 10, panel.title, 'font-weight="bold"'))
    marks.append(text((x.start + x.end) / 2, HEIGHT - 8, x_title))
    marks.append(text(-(y.start + y.end) / 2, left + 18, y_title, 'transform="rotate(-90)"'))
    for number, line in enumerate(panel.series.values()):
        paint = f'fill="{COLORS[number]}"'
        if number:  # The first series is ours, whose points are profiles and not steps.
            path = " ".join(f"{x(across)},{y(up)}" for _, across, up in line)
            marks.append(f'<polyline points="{path}" fill="none" stroke="{COLORS[number]}"/>')
        for label, across, up in line:
            marks.append(f'<circle cx="{x(across)}" cy="{y(up)}" r="{3 if number else 5}" {paint}/>')
            marks.append(text(x(across), y(up) + (-7 if number else 18), label, paint))
    return marks


def draw(panels: list[Panel], x_title: str, y_title: str) -> str:
    width = WIDTH * len(panels)
    marks = [f'<rect width="{width}" height="{HEIGHT}" fill="white"/>']
    for number, name in enumerate(panels[0].series):
        marks.append(text(width * (number + 1) / 5, 20, f"&#9679; {name}", f'fill="{COLORS[number]}"'))
    for number, panel in enumerate(panels):
        marks += draw_panel(panel, number * WIDTH, x_title, y_title)
    style = 'font-family="sans-serif" font-size="12" text-anchor="middle"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {HEIGHT}" {style}>'
    return "\n".join([head, f"<title>{y_title}, by {x_title}</title>", *marks, "</svg>\n"])
