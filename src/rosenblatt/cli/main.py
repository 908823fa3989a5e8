"""The `rosenblatt` command: its subcommands, and how failures reach the user."""

import signal
import sys
import warnings
from importlib import import_module
from importlib.util import find_spec

import typer

from rosenblatt.errors import RosenblattError

COMMANDS = ["train", "predict", "evaluate", "inspect", "export", "trace", "check"]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _root() -> None:
    """Train a perceptron, trace it step by step, or prove whether data is separable."""


for _name in COMMANDS:
    if find_spec(f"rosenblatt.cli.{_name}"):
        app.command(_name)(getattr(import_module(f"rosenblatt.cli.{_name}"), _name))


def main() -> None:
    # Unwinding on SIGTERM lets temporary files be removed.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app()
    except RosenblattError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {place}{error.strerror or error}")
    except MemoryError as error:
        sys.exit(f"Error: out of memory. {error}")
