"""The `sdof` command. Each subcommand has a module, with `add_arguments` and a `run` that returns the status."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from sdofcore.cli.arguments import Parser, UsageError
from sdofcore.cli.pages import Renderer
from sdofcore.cli.terminal import tell
from sdofcore.readers.contents import MissingRateError

_COMMANDS = {
    "fit": "find the modes in a file",
    "batch": "find the modes in many files, or along a long one",
    "series": "fit one law to many recordings",
    "simulate": "write a record of one mode, to try",
    "homework": "write a different record for each name in a list, and a key",
    "mark": "score a table of answers against a homework's key",
}


def main(argv: Sequence[str] | None = None, *, render_report: Renderer | None = None) -> int:
    """Run the command and return its status. `render_report` makes the page that `--report` writes."""
    argv = sys.argv[1:] if argv is None else argv
    try:
        options = _parser(argv).parse_args(argv, argparse.Namespace(render_report=render_report))
        return options.run(options)
    except MissingRateError as error:
        return _fail(f"{error} (--rate HZ)" + (", or --kind curve for a resonance curve" if argv[0] == "fit" else ""))
    except ValueError as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        return _fail("there is not enough memory; use a shorter record or one --channel")
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"cannot write {error.filename or 'the output'!r}: {error.strerror}")


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = Parser(prog="sdof", description="Natural frequencies and damping from a record of vibration.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        if name in argv[:1]:  # each command imports only what it needs
            module = import_module(f"sdofcore.cli.{name}")
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    return parser


def _fail(message: str, status: int = 1) -> int:
    tell(message)
    return status
