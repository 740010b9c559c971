"""Builds an example for the browser, and serves it to this machine alone."""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


class Failure(Exception):
    """Ends the script with a message, and no traceback."""


def build(example: str, backend: str) -> Path:
    done = subprocess.run([HERE / "build", example, backend], stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise Failure(f"cannot build {example} for {backend}")
    return Path(done.stdout.strip())


@contextmanager
def serve(site: Path, files: Path | None = None, port: int = 0) -> Iterator[str]:
    """Gives the address of `site`. The examples' assets lie under /assets, and `files` under /files."""
    mounts = {"assets": ROOT / "assets", "files": files}

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path: str) -> str:
            first, _, rest = path.lstrip("/").partition("/")
            mount = mounts.get(first)
            self.directory = str(mount or site)
            return super().translate_path(f"/{rest}" if mount else path)

        def list_directory(self, path: object) -> None:
            self.send_error(404)

        def end_headers(self) -> None:
            # Every example is served under the same names.
            self.send_header("Cache-Control", "no-store")
            super().end_headers()

        def log_message(self, format: str, *args: object) -> None:
            pass

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except (OSError, OverflowError) as error:
        raise Failure(f"cannot serve on port {port}: {error}; choose another with --port") from error
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def serve_example(example: str, arguments: list[str], backend: str, port: int = 0) -> Iterator[str]:
    """Gives an address whose query holds `arguments`. If one names a file, its folder is served too."""
    file = next((argument for argument in arguments if Path(argument).is_file()), None)
    words = [f"/files/{Path(word).name}" if word == file else word for word in arguments]
    query = "&".join(quote(word, safe="/=()") for word in words)
    with serve(build(example, backend), Path(file).absolute().parent if file else None, port) as address:
        yield f"{address}?{query}" if query else address
