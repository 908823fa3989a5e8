"""The `rosenblatt` command: its subcommands, and how failures reach the user."""

import atexit
import gc
import io
import logging
import signal
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from rosenblatt.errors import RosenblattError
from rosenblatt.language import say

COMMANDS = ["train", "predict", "evaluate", "inspect", "export", "trace", "check", "play"]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("rosenblatt", version("rosenblatt"))
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_show_version, help="Show the version and exit.")


@app.callback()
def _root(version: Annotated[bool, _VERSION] = False) -> None:
    """Train a perceptron, trace it step by step, or prove whether data is separable."""


for _name in COMMANDS:
    app.command(_name)(getattr(import_module(f"rosenblatt.cli.{_name}"), _name))


class _CompilingNotice(logging.Handler):
    """Says, once, why a first run is slow."""

    def emit(self, record: logging.LogRecord) -> None:
        self.setLevel(logging.CRITICAL)
        print("Compiling for this machine. Later runs skip this step.", file=sys.stderr)


def main() -> None:
    # Collecting garbage among the libraries' imports, and at exit, is a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    compiling = logging.getLogger("rosenblatt.compiling")
    compiling.setLevel(logging.INFO)
    compiling.addHandler(_CompilingNotice())
    # Unwinding on SIGTERM lets temporary files be removed.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app()
    except RosenblattError as error:
        sys.exit(say("Error: {error}", error=error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {place}{error.strerror or error}")
    except MemoryError as error:
        sys.exit(f"Error: out of memory. {error}")
