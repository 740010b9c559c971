"""Builds an example for the browser and serves it, or checks the shadows in headless Chromium.

An example's arguments follow its name, and become the query of its address:

  scripts/web
  scripts/web lamps
  scripts/web --webgpu viewer model.glb --set enabled=false
  scripts/web --check
  scripts/web --accuracy scenes --only room,street
  scripts/web --drive 'shot before; click 90 120; drag 900 400 700 400; shot after' car_and_pole
"""

import argparse
import sys
import threading
from pathlib import Path

from hosting import ROOT, Failure, serve_example


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "scripts/web", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    backend = parser.add_mutually_exclusive_group()
    for name, meaning in [("webgl2", "the default, but --check runs both"), ("webgpu", "instead of WebGL2")]:
        backend.add_argument(f"--{name}", dest="backend", action="store_const", const=name, help=meaning)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="check dark and lit pixels, the cache and the console")
    mode.add_argument("--accuracy", type=Path, metavar="SCENES", help="score each NAME.glb by its NAME.truth.png")
    mode.add_argument(
        "--drive",
        metavar="STEPS",
        help="use the example at 1280x720: click X Y, drag X Y X Y, scroll X Y PIXELS, wait FRAMES or shot NAME",
    )
    parser.add_argument("--only", metavar="NAME,...", help="the scenes to score")
    parser.add_argument("--out", type=Path, default=ROOT / "target/web-pictures", help="where pictures are saved")
    parser.add_argument("--port", type=int, default=8000, help="to serve on (default: 8000)")
    parser.add_argument("example", nargs="?", default="car_and_pole", help="default: car_and_pole")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="for the example")
    options = parser.parse_args()
    examples = sorted(file.stem for file in (ROOT / "examples").glob("*.rs"))
    if options.example not in examples:
        parser.error(f"there is no example {options.example}; choose from {', '.join(examples)}")
    return options


def main() -> None:
    options = parse()
    backend = options.backend or "webgl2"
    # These modules are imported late, so that serving needs nothing but Python.
    if options.check:
        import check

        check.run(options.backend, options.out)
    elif options.accuracy:
        import accuracy

        accuracy.run(options.accuracy, options.only.split(",") if options.only else [], backend, options.out)
    elif options.drive:
        import drive

        drive.run(options.drive, options.example, options.arguments, backend, options.out)
    else:
        with serve_example(options.example, options.arguments, backend, options.port) as address:
            print(f"Open {address} in a browser. Ctrl-C stops the server.")
            threading.Event().wait()


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"scripts/web: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
