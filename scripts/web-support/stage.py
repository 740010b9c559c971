"""Gives orders to tests/web/stage.rs, and takes its pictures."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from browser import Browser, launch
from hosting import build, serve
from PIL import Image


@dataclass
class Shot:
    """A settled frame, what was drawn on the way to it, and the pixels that must be dark and lit."""

    picture: Image.Image
    cascades: int
    lamps: int
    texels: int
    casters_drawn: int
    casters_drawn_when_still: int
    dark: list[list[int]]
    lit: list[list[int]]

    def light(self) -> np.ndarray:
        """The linear green of each pixel, by row and column."""
        srgb = np.asarray(self.picture)[..., 1] / 255
        return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


@dataclass
class Stage:
    browser: Browser

    def shot(self, order: str, name: str) -> Shot:
        self.browser.driver.execute_script("app.order(arguments[0])", order)
        report = json.loads(self.browser.wait_for("app.report()"))
        return Shot(self.browser.shot(name), **report)


@contextmanager
def open_stage(backend: str, size: tuple[int, int], out: Path, files: Path | None = None) -> Iterator[Stage]:
    with serve(build("web_stage", backend), files) as address, launch(backend, size, out) as browser:
        browser.open(address)
        yield Stage(browser)
