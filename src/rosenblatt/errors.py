"""The errors that rosenblatt raises on purpose."""

import sys


class RosenblattError(Exception):
    """A failure whose message is written for the user, and needs no traceback."""


class InputError(RosenblattError, ValueError):
    """Data, a file or a setting that can't be used. The message names the cause and the place."""


class MissingExtraError(RosenblattError, ImportError):
    """An optional dependency isn't installed. Its one argument names the extra."""

    def __str__(self) -> str:
        (extra,) = self.args
        return f"This needs the '{extra}' extra. Install it with:\n  {_install_command(extra)}"


def _install_command(extra: str) -> str:
    """Names the extra's packages, which works however rosenblatt itself was installed."""
    from importlib.metadata import PackageNotFoundError, requires
    from importlib.util import find_spec

    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    has_pip = find_spec("pip")  # The environments that uv makes have none.
    install = f"{python} -m pip install" if has_pip else f"uv pip install --python {python}"
    try:
        entries = [entry.partition(";") for entry in requires("rosenblatt") or ()]
    except PackageNotFoundError:
        return f'{install} ".[{extra}]"  # In rosenblatt\'s source folder.'
    needed = [name for name, _, marker in entries if marker.strip() == f"extra == '{extra}'"]
    return " ".join([install, *(f'"{name.strip()}"' for name in needed)])
