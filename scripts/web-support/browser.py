"""Headless Chromium, which fails at the first error in its console."""

import base64
import io
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hosting import Failure
from PIL import Image
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.chrome.service import Service

# In seconds. Without a GPU, one frame that compiles shaders can take minutes.
PATIENCE = 900

FLAGS = [
    "--headless",
    "--no-first-run",
    "--disable-quic",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # SwiftShader draws the same on every machine. WebGPU's canvas needs all of Chromium to use it.
    "--enable-unsafe-swiftshader",
    "--use-angle=swiftshader",
    "--disable-gpu-watchdog",
]
WEBGPU_FLAGS = [
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
]

# Lets the driver hold the page's frames back. Without a GPU, they would keep a screenshot waiting.
FRAME_GATE = """
window.nextFrame = requestAnimationFrame.bind(window);
window.gate = Promise.resolve();
window.closeGate = () => { window.gate = new Promise((resolve) => { window.openGate = resolve; }); };
window.openGate = () => {};
window.requestAnimationFrame = (draw) => nextFrame((time) => gate.then(() => draw(time)));
"""


def is_error(level: str, message: str) -> bool:
    # Bevy logs all its levels alike, and Chromium reports the faults of WebGL and WebGPU as warnings.
    is_hint = "GL Driver Message (OpenGL, Performance" in message
    return level == "SEVERE" or "%cERROR%c" in message or level == "WARNING" and not is_hint


class Browser:
    def __init__(self, driver: webdriver.Chrome, out: Path) -> None:
        self.driver = driver
        self.out = out

    def open(self, address: str) -> None:
        self.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": FRAME_GATE})
        self.driver.get(address)
        self.wait_for("window.app && document.querySelector('canvas') && true")

    def wait_for(self, expression: str) -> Any:
        """The value of a JavaScript expression, once it has one."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            self.read_console()
            if value := self.driver.execute_script(f"openGate(); return {expression}"):
                return value
            time.sleep(0.2)
        raise Failure(f"waited {PATIENCE} seconds in vain for {expression}")

    def wait_frames(self, frames: int) -> None:
        for _ in range(frames):
            self.driver.execute_async_script("openGate(); nextFrame(arguments[0])")
        self.read_console()

    def shot(self, name: str) -> Image.Image:
        """The page then rests until it is next waited for."""
        self.driver.execute_async_script("openGate(); closeGate(); nextFrame(() => nextFrame(arguments[0]))")
        png = base64.b64decode(self.driver.execute_cdp_cmd("Page.captureScreenshot", {})["data"])
        picture = Image.open(io.BytesIO(png)).convert("RGB")
        picture.save(self.out / f"{name}.png")
        self.read_console()
        return picture

    def read_console(self) -> None:
        errors = []
        with (self.out / "console.log").open("a") as log:
            for entry in self.driver.get_log("browser"):
                line = re.sub(r'^\S+ \d+:\d+ "|%c|" "color: .*', "", entry["message"]).replace("\\n", "\n")
                print(line, file=log)
                if is_error(entry["level"], entry["message"]):
                    errors.append(line)
        if errors:
            raise Failure("\n".join([f"errors in the console (see {self.out / 'console.log'}):", *errors[:3]]))


@contextmanager
def launch(backend: str, size: tuple[int, int], out: Path) -> Iterator[Browser]:
    """Pictures and the console's log go to `out`."""
    out.mkdir(parents=True, exist_ok=True)
    (out / "console.log").write_text("")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.set_capability("timeouts", {"script": PATIENCE * 1000, "pageLoad": PATIENCE * 1000})
    # Chromium's sandbox refuses to start as root.
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in FLAGS + as_root + (WEBGPU_FLAGS if backend == "webgpu" else []):
        options.add_argument(flag)
    try:
        with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
            metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
            driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
            yield Browser(driver, out)
    except WebDriverException as error:
        raise Failure(f"Chromium failed: {error.msg}") from error
