"""The `rosenblatt` command: its subcommands, and how failures reach the user."""

import atexit
import gc
import io
import logging
import os
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from rosenblatt.cli.signals import unwind_on_signals
from rosenblatt.errors import RosenblattError
from rosenblatt.language import say
from rosenblatt.phrases import printable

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
        print("Compiling, once for each new kind of data or model.", file=sys.stderr)


def _harmless(message: str) -> str:
    """A file's name may hold control characters."""
    return "\n".join(map(printable, message.split("\n")))


def main() -> None:
    # Collecting garbage among the libraries' imports, and at exit, is a fifth of a short run.
    gc.set_threshold(400_000)
    atexit.register(gc.freeze)
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    if os.environ.get("OMP_NUM_THREADS", "").isdecimal():
        os.environ.setdefault("POLARS_MAX_THREADS", os.environ["OMP_NUM_THREADS"])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    compiling = logging.getLogger("rosenblatt.compiling")
    compiling.setLevel(logging.INFO)
    compiling.addHandler(_CompilingNotice())
    unwind_on_signals()
    warnings.formatwarning = lambda message, *_, **__: _harmless(f"Warning: {message}\n")
    try:
        app()
    except RosenblattError as error:
        sys.exit(_harmless(say("Error: {error}", error=error)))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(_harmless(f"Error: {place}{error.strerror or error}"))
    except MemoryError as error:
        sys.exit(_harmless(f"Error: out of memory. {error}"))
