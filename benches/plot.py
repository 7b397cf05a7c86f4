"""Draws docs/performance.svg. Usage: benches/compare.sh --json | python3 benches/plot.py > docs/performance.svg"""

import json
import sys

OURS = {"agent-jit", "jimu"}
PANEL_WIDTH, PANEL_HEIGHT, LABEL_WIDTH, BAR_WIDTH = 380, 150, 75, 220


def readable(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.1f} ms"


def panel(place: int, workload: str, times: dict[str, float]) -> str:
    parts = [f'<text y="0" font-weight="bold">{workload}</text>']
    for row, (engine, seconds) in enumerate(sorted(times.items(), key=lambda entry: entry[1])):
        y, width = 22 + 21 * row, BAR_WIDTH * seconds / max(times.values())
        colour = "#1f6feb" if engine in OURS else "#d0d7de" if engine == "native" else "#8c959f"
        parts += [
            f'<text y="{y}">{engine}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{y - 12}" width="{width:.1f}" height="15" fill="{colour}"/>',
            f'<text x="{LABEL_WIDTH + width + 6:.1f}" y="{y}">{readable(seconds)}</text>',
        ]
    origin = f"{12 + PANEL_WIDTH * (place % 2)} {24 + PANEL_HEIGHT * (place // 2)}"
    return f'<g transform="translate({origin})">{"".join(parts)}</g>'


table = json.load(sys.stdin)
size = f'width="{2 * PANEL_WIDTH}" height="{PANEL_HEIGHT * ((len(table) + 1) // 2)}"'
print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">')
print('<rect width="100%" height="100%" fill="white"/>')
for place, (workload, times) in enumerate(table.items()):
    print(panel(place, workload, times))
print("</svg>")
