"""Plays each scene on a fresh demo store, and saves what the app shows."""

import asyncio
import tempfile
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from memgc_tui import themes
from memgc_tui.demo import Demo
from screenshots.render import picture
from tests.tui.driving import reviewing

FOLDER = Path(__file__).parent


class Scene(NamedTuple):
    keys: str
    size: tuple[int, int] = (120, 36)
    theme: str = themes.DARK.name
    demo: Demo = Demo.PROJECT


SCENES = {
    "review": Scene("R s y y y y"),
    "change": Scene("R s y"),
    "files": Scene("2 y 1 f y y"),
    "secret": Scene(""),
    "commit": Scene("R s Y y 2 Y y c"),
    "expired": Scene("4 y y y n", demo=Demo.MEMORIES),
    "contradiction": Scene("a 3 y s y y", demo=Demo.MEMORIES),
    "history": Scene("a c y h tab", demo=Demo.MEMORIES),
    "light": Scene("a 2", theme=themes.LIGHT.name, demo=Demo.MEMORIES),
    "small": Scene("R s y", (80, 24)),
}
# The keys before each frame, and how many tenths of a second it stays.
FILM = [
    ("", 20),
    ("R s", 16),
    ("y", 22),
    ("y y", 10),
    ("y", 24),
    ("y", 18),
    ("A", 16),
    ("y", 18),
    ("y 2", 24),
    ("y f", 26),
    ("f Y y 3", 20),
    ("y c", 30),
    ("y y", 16),
    ("h", 24),
]


async def play(scene: Scene, steps: list[str], zoom: float) -> list[Image.Image]:
    with tempfile.TemporaryDirectory() as folder:
        async with reviewing(scene.demo.open(Path(folder)), scene.size) as person:
            person.app.theme = scene.theme
            frames = []
            for keys in steps:
                await person.press(*keys.split())
                await person.pilot.pause(0.1)
                frames.append(picture(person.app, zoom))
            return frames


async def main() -> None:
    for name, scene in SCENES.items():
        (still,) = await play(scene, [scene.keys], zoom=1.25)
        still.save(FOLDER / f"{name}.png", optimize=True)
    frames = await play(Scene(""), [keys for keys, _ in FILM], zoom=0.8)
    first, *rest = (frame.convert("RGB").quantize(dither=Image.Dither.NONE) for frame in frames)
    durations = [tenths * 100 for _, tenths in FILM]
    first.save(FOLDER / "demo.gif", save_all=True, append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    asyncio.run(main())
