"""Uses an example in Chromium with the mouse, and takes pictures of it."""

import re
from pathlib import Path

from browser import Browser, launch
from hosting import Failure, serve_example

SIZE = (1280, 720)
STEP = re.compile(r"click( \d+){2}|drag( \d+){4}|scroll( \d+){2} -?\d+|wait \d+|shot [\w.-]+")
# Enough for an example to load its scene and compile its shaders.
OPENING_FRAMES = 15


def mouse(browser: Browser, kind: str, x: int, y: int, **more: object) -> None:
    browser.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, **more})
    # egui takes a frame to see what lies under the pointer, and another to answer.
    browser.wait_frames(2)


def perform(browser: Browser, verb: str, words: list[str]) -> None:
    if verb == "shot":
        browser.wait_frames(4)
        browser.shot(words[0])
        print(f"saved {browser.out / words[0]}.png")
    elif verb == "wait":
        browser.wait_frames(int(words[0]))
    else:
        x, y, *rest = map(int, words)
        mouse(browser, "mouseMoved", x, y)
        if verb == "scroll":
            mouse(browser, "mouseWheel", x, y, deltaX=0, deltaY=rest[0])
        elif verb == "drag":
            mouse(browser, "mousePressed", x, y, button="left", clickCount=1)
            mouse(browser, "mouseMoved", *rest, button="left", buttons=1)
            mouse(browser, "mouseReleased", *rest, button="left", clickCount=1)
        else:
            # In one go: frames can be so slow that egui would take the click for a long press.
            tap = {"x": x, "y": y, "duration": 0, "gestureSourceType": "mouse"}
            browser.driver.execute_cdp_cmd("Input.synthesizeTapGesture", tap)
            browser.wait_frames(2)


def run(script: str, example: str, arguments: list[str], backend: str, out: Path) -> None:
    steps = [step.split() for step in script.split(";") if step.strip()]
    for step in map(" ".join, steps):
        if not STEP.fullmatch(step):
            raise Failure(f"'{step}' is no step; --help lists them")
    with serve_example(example, arguments, backend) as address:
        with launch(backend, SIZE, out / f"{backend}-{example}") as browser:
            browser.open(address)
            browser.wait_frames(OPENING_FRAMES)
            for verb, *words in steps:
                perform(browser, verb, words)
