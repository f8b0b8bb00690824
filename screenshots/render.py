"""A running app's screen as a picture."""

import io
import re

import resvg_py
from PIL import Image
from textual.app import App

FONT = "DejaVu Sans Mono"


def picture(app: App, zoom: float = 1.0) -> Image.Image:
    svg = app.export_screenshot(title="memgc-tui")
    # The export names a web font. resvg loads none, and draws no text without an installed one.
    svg = re.sub(r"@font-face\s*{.*?}", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code", FONT).replace("font-family: arial", f"font-family: {FONT}")
    # This font's blocks end a pixel above the foot of a cell, which would draw hairlines.
    svg = svg.replace('-matrix">', '-matrix" transform="translate(0, 1.2)">')
    png = resvg_py.svg_to_bytes(svg_string=svg, zoom=zoom)
    return Image.open(io.BytesIO(png))
