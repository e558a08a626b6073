"""The `sdof-dashboard` command."""

import argparse
import sys
import webbrowser
from collections.abc import Sequence
from pathlib import Path

ADDRESS = "127.0.0.1"


def _port(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 65535):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port; choose one from 1 to 65535")
    return int(text)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="sdof-dashboard", description="Serve the dashboard on this computer.")
    parser.add_argument("--port", type=_port, default=5006, help="the port to listen on (default: %(default)s)")
    parser.add_argument("--no-browser", action="store_true", help="do not open the page in a browser")
    figures = parser.add_subparsers(dest="command", metavar="[COMMAND]").add_parser(
        "figures",
        help="write the paper's six figures to a folder, and serve nothing",
        description="Write the paper's six figures as one self-contained page, and their numbers as CSV.",
    )
    figures.add_argument("folder", metavar="DIR", type=Path, help="made if it does not exist")
    figures.add_argument("--segments", metavar="N", help="segments in each experiment (default: the paper's 1000)")
    figures.add_argument("--seed", metavar="N", help="decides the random records (default: 1)")
    options = parser.parse_args(arguments)
    if options.command == "figures":
        _write_figures(options)
    else:
        _serve(options)


def _write_figures(options: argparse.Namespace) -> None:
    from sdofdash.paper.export import write_figures
    from sdofdash.paper.page import SEGMENTS
    from sdofdash.sources import SEED

    def show(share: float) -> None:
        print(f"\rRunning the experiments: {share:.0%}", end="\n" if share == 1 else "", file=sys.stderr)

    try:
        segments, seed = (
            int(control.default if text is None else control.parse(text))
            for control, text in ((SEGMENTS, options.segments), (SEED, options.seed))
        )
        page = write_figures(
            options.folder, segments=segments, seed=seed, progress=show if sys.stderr.isatty() else None
        )
    except ValueError as error:
        sys.exit(f"Nothing was written: {error}")
    except OSError as error:
        sys.exit(f"Cannot write {str(error.filename or options.folder)!r}: {error.strerror}. Choose another folder.")
    print(f"The figures are in {page}, with their numbers beside it as CSV")


def _serve(options: argparse.Namespace) -> None:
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
