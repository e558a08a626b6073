"""The `sdof-dashboard` command."""

import argparse
import sys
import webbrowser
from collections.abc import Sequence

ADDRESS = "127.0.0.1"


def _port(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 65535):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port; choose one from 1 to 65535")
    return int(text)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="sdof-dashboard", description="Serve the dashboard on this computer.")
    parser.add_argument("--port", type=_port, default=5006, help="the port to listen on (default: %(default)s)")
    parser.add_argument("--no-browser", action="store_true", help="do not open the page in a browser")
    options = parser.parse_args(arguments)

    # Imported late, so that --help and a mistyped option answer at once.
    from panel.io.server import get_server

    from sdofdash.app import create_app
    from sdofdash.explore.scene import warm_up
    from sdofdash.worker import POOL

    origins = [f"{host}:{options.port}" for host in ("localhost", ADDRESS)]
    try:
        server = get_server({"/": create_app}, port=options.port, address=ADDRESS, websocket_origin=origins)
    except OSError as error:
        sys.exit(f"Cannot listen on port {options.port}: {error.strerror}. Choose another with --port.")

    POOL.submit(warm_up)
    server.start()
    url = f"http://localhost:{options.port}/"
    print(f"The dashboard is at {url} (Ctrl+C stops it)", flush=True)
    if not options.no_browser:
        # A text-mode browser would not return until it was closed.
        server.io_loop.run_in_executor(None, webbrowser.open, url)
    server.io_loop.start()
