"""Counts wrong pixels in Chromium against ray-traced truth, by the rule in docs/benchmarks.md."""

import csv
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from hosting import Failure
from PIL import Image, ImageFilter
from stage import Shot, open_stage

SIZE = (1280, 720)
LIT, SHADOWED = 255, 0
DARKEST = 0.02


def score(truth: np.ndarray, unshadowed: Shot, shot: Shot, diff: Path) -> int:
    """Also saves the picture with acne in red and leaks in blue."""

    def near(value: int) -> np.ndarray:
        return np.asarray(Image.fromarray((truth == value).astype(np.uint8)).filter(ImageFilter.MaxFilter(7))) > 0

    full = unshadowed.light()
    known = np.isin(truth, [LIT, SHADOWED])
    judged = known & (full > DARKEST)
    if judged.sum() < 0.95 * known.sum():
        raise Failure(f"{diff.name}: the picture without shadows is dark where the truth faces the light")
    error = judged * (np.minimum(shot.light() / np.maximum(full, DARKEST), 1) - (truth == LIT))
    allowed = np.where(near(LIT) & near(SHADOWED), 0.5, 0.1)
    marked = np.array(shot.picture)
    marked[error < -allowed], marked[error > allowed] = (255, 0, 0), (0, 80, 255)
    Image.fromarray(marked).save(diff)
    return int((abs(error) > allowed).sum())


def native_figures(scenes: Path) -> dict[str, str]:
    """The wrong pixels of Bevy's defaults outside a browser, where the folder's tables have them."""
    rows = (row for table in scenes.glob("*.tsv") for row in csv.reader(table.read_text().splitlines(), "excel-tab"))
    return {row[0]: row[1] for row in rows if len(row) > 1}


def run(scenes: Path, only: list[str], backend: str, out: Path) -> None:
    names = only or sorted(file.name.removesuffix(".truth.png") for file in scenes.glob("*.truth.png"))
    if not names:
        raise Failure(f"{scenes} holds no NAME.truth.png")
    for file in (scenes / f"{name}.{kind}" for name in names for kind in ["glb", "truth.png"]):
        if not file.is_file():
            raise Failure(f"there is no {file}")

    out, native, ratios = out / f"{backend}-accuracy", native_figures(scenes), []
    with open_stage(backend, SIZE, out, scenes.absolute()) as stage:
        print("| scene | Bevy, native | Bevy | ours | cascades | texels | drawn when still |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for name in names:
            truth = np.asarray(Image.open(scenes / f"{name}.truth.png").convert("L"))
            if truth.shape[::-1] != SIZE:
                raise Failure(f"{name}.truth.png is not 1280x720")
            unshadowed = stage.shot(f"/files/{name}.glb", f"{name}.unshadowed")
            shots = {whose: stage.shot(whose, f"{name}.{whose}") for whose in ["bevy", "ours"]}
            bevy, ours = (score(truth, unshadowed, shots[whose], out / f"{name}.{whose}.diff.png") for whose in shots)
            ratios.append(max(bevy, 1) / max(ours, 1))
            last = shots["ours"]
            cells = [name, native.get(name, "-"), bevy, ours, last.cascades, last.texels, last.casters_drawn_when_still]
            print("|", " | ".join(map(str, cells)), "|")
    print(f"\n{geometric_mean(ratios):.1f} times fewer wrong pixels than Bevy's defaults in the same browser")
    print(f"The pictures are in {out}")
