"""A log-log SVG chart of time against rows, in mid tones that suit light and dark pages."""

from collections.abc import Iterator
from math import ceil, floor, log10

WIDTH, HEIGHT = 760, 420
LEFT, RIGHT, TOP, BOTTOM = 70, 730, 70, 365
INK = "#7d8590"
COLOURS = ["#d9662b", "#2f81f7", "#2da44e"]
DASHES = ["8 4", "2 4", "none"]


class Axis:
    """Maps values to pixels, over the whole decades that hold them."""

    def __init__(self, values: list[float], start: int, end: int) -> None:
        self.low = floor(log10(min(values)))
        self.high = max(ceil(log10(max(values))), self.low + 1)
        self.start, self.end = start, end
        self.ticks = [10.0**power for power in range(self.low, self.high + 1)]

    def __call__(self, value: float) -> float:
        share = (log10(value) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{words}</text>'


def grid(x: Axis, y: Axis) -> Iterator[str]:
    faint = f'stroke="{INK}" stroke-opacity="0.3"'
    for rows in x.ticks:
        yield f'<path d="M{x(rows)} {TOP}V{BOTTOM}" {faint}/>'
        yield text(
            x(rows), BOTTOM + 20, f"{rows / 1e6:g}M" if rows >= 1e6 else f"{rows:,.0f}", "middle"
        )
    for seconds in y.ticks:
        yield f'<path d="M{LEFT} {y(seconds)}H{RIGHT}" {faint}/>'
        label = f"{seconds * 1000:g} ms" if seconds < 1 else f"{seconds:g} s"
        yield text(LEFT - 8, y(seconds) + 4, label, "end")
    yield text((LEFT + RIGHT) / 2, BOTTOM + 44, "Rows", "middle")


def curve(index: int, name: str, points: list[tuple[float, float]]) -> Iterator[str]:
    colour = COLOURS[index]
    pen = f'fill="none" stroke="{colour}" stroke-width="2.5" stroke-dasharray="{DASHES[index]}"'
    key = LEFT + 220 * index
    yield f'<path d="M{key} {TOP - 22}h32" {pen}/>'
    yield text(key + 40, TOP - 17, name)
    yield f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}" {pen}/>'
    for x, y in points:
        yield f'<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>'


def draw(title: str, rows: list[int], series: dict[str, list[float]]) -> str:
    x = Axis([*rows], LEFT, RIGHT)
    y = Axis([seconds for times in series.values() for seconds in times], BOTTOM, TOP)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"'
        f' viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13" fill="{INK}">',
        f'<g font-size="15" font-weight="bold">{text(LEFT, 22, title)}</g>',
        *grid(x, y),
    ]
    for index, (name, times) in enumerate(series.items()):
        parts += curve(index, name, [(x(n), y(t)) for n, t in zip(rows, times, strict=True)])
    return "\n".join([*parts, "</svg>\n"])
