"""A bar chart of ratios, on a logarithmic scale."""

import math
from html import escape

LABELS, LEFT, STEP, DECADE = 322, 410, 26, 140


def draw(rows):
    height = STEP * len(rows) + 50
    parts = [f'<rect width="780" height="{height}" fill="#fff"/>']
    for mark in (0.5, 1, 2, 10, 100):
        x = LEFT + DECADE * math.log10(mark)
        parts.append(f'<path d="M{x:.0f} 10V{height - 34}" stroke="#ccc"/>')
        parts.append(f'<text x="{x:.0f}" y="{height - 20}" text-anchor="middle">{mark}×</text>')
    parts.append(f'<text x="{LEFT}" y="{height - 5}" fill="#555">the peer\'s time over ours</text>')
    for index, row in enumerate(rows):
        y, width = 14 + STEP * index, DECADE * math.log10(row.ratio)
        start, end = LEFT + min(width, 0), LEFT + max(width, 1)
        parts.append(f'<text x="{LABELS}" y="{y + 13}" text-anchor="end">{escape(row.name)}</text>')
        parts.append(
            f'<path d="M{start:.0f} {y + 9}H{end:.0f}" stroke-width="18" stroke="#2a6f97"/>'
        )
        parts.append(f'<text x="{end + 6:.0f}" y="{y + 13}">{row.ratio:.1f}×</text>')
    size = f'width="780" height="{height}" font-family="sans-serif" font-size="13"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n' + "\n".join(parts) + "\n</svg>\n"
