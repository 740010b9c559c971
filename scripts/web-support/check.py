"""Checks shadows in Chromium, by the pixels that the page shows."""

from collections.abc import Iterator
from pathlib import Path

from browser import launch
from hosting import HERE, Failure, serve
from stage import Shot, Stage, open_stage

SIZE = (640, 480)
SCENES = {"webgl2": ["sun", "lamps"], "webgpu": ["sun", "lamps", "sky"]}


def wrong_pixels(shot: Shot, unshadowed: Shot) -> str:
    if not shot.dark or not shot.lit:
        return "there is no pixel to check"
    light, full = shot.light(), unshadowed.light()
    wrong = []
    for wanted, pixels in [(0, shot.dark), (1, shot.lit)]:
        for x, y in pixels:
            if full[y, x] < 0.05:
                wrong.append(f"({x}, {y}) is dark even without shadows")
            elif abs((visibility := light[y, x] / full[y, x]) - wanted) > 0.05:
                wrong.append(f"({x}, {y}) has {visibility:.2f} of its light, not {wanted}")
    return "; ".join(wrong)


def check_scene(stage: Stage, scene: str) -> Iterator[tuple[str, str]]:
    """Gives each claim, and what speaks against it."""
    unshadowed = stage.shot(scene, f"{scene}.unshadowed")
    first = stage.shot("ours", scene)
    if scene == "sun":
        yield "it has several cascades", "" if first.cascades >= 2 else f"it has {first.cascades}"
    if scene == "lamps":
        yield "all 16 have maps of ours", "" if first.lamps == 16 else f"{first.lamps} have"
    yield "shadows are dark and the rest is lit", wrong_pixels(first, unshadowed)
    moved = stage.shot("move", f"{scene}.moved")
    yield "moved casters are drawn", "" if moved.casters_drawn else "none was"
    yield "their shadows move with them", wrong_pixels(moved, unshadowed)
    drawn = first.casters_drawn_when_still + moved.casters_drawn_when_still
    yield "a still frame draws nothing", f"{drawn} casters were drawn" if drawn else ""


def offers_webgpu(out: Path) -> bool:
    # Only a secure origin, such as this machine, is offered it.
    with serve(HERE) as address, launch("webgpu", SIZE, out) as browser:
        browser.driver.get(f"{address}blank")
        return bool(browser.driver.execute_script("return navigator.gpu?.requestAdapter().then(Boolean)"))


def run(only: str | None, out: Path) -> None:
    passed = failed = 0
    for backend in [only] if only else ["webgl2", "webgpu"]:
        if not only and backend == "webgpu" and not offers_webgpu(out / backend):
            print("This Chromium does not offer WebGPU, so only WebGL2 was checked.")
            continue
        with open_stage(backend, SIZE, out / backend) as stage:
            for scene in SCENES[backend]:
                for claim, objection in check_scene(stage, scene):
                    print(f"{backend}, {scene}: {claim} ... {f'FAILED: {objection}' if objection else 'ok'}")
                    passed, failed = passed + (not objection), failed + bool(objection)
    print(f"The pictures are in {out}\n{passed} passed, {failed} failed")
    if failed:
        raise Failure("the check failed")
