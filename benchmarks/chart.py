"""A table of figures as bars. Each row has a scale of its own."""

from html import escape

LINE, NAMES, BARS = 20, 120, 440


def bars(rows: dict[str, list[float]], names: list[str]) -> str:
    shapes, y = [], 0
    for label, values in rows.items():
        y += LINE + 8
        shapes.append(f'<text x="12" y="{y}" font-weight="600">{escape(label.replace("`", ""))}</text>')
        for name, value in zip(names, values, strict=True):
            y += LINE
            width, color = round(BARS * value / max(values)), "#4f52d9" if name == names[0] else "#a8adb8"
            shapes += [
                f'<text x="12" y="{y}">{escape(name)}</text>',
                f'<rect x="{NAMES}" y="{y - 12}" width="{width}" height="15" rx="2" fill="{color}"/>',
                f'<text x="{NAMES + width + 6}" y="{y}">{value:g}</text>',
            ]
    size = f'width="{NAMES + BARS + 60}" height="{y + LINE}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#1c1b26">'
    return "\n".join([start, f'<rect {size} fill="#fff"/>', *shapes, "</svg>\n"])
