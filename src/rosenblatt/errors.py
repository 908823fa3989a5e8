"""The errors that rosenblatt raises on purpose."""


class RosenblattError(Exception):
    """A failure whose message is written for the user, and needs no traceback."""


class InputError(RosenblattError, ValueError):
    """Data, a file or a setting that can't be used. The message names the cause and the place."""


class MissingExtraError(RosenblattError, ImportError):
    """An optional dependency isn't installed."""

    def __init__(self, extra: str) -> None:
        super().__init__(
            f"This needs the optional '{extra}' packages. Install them with "
            f"`pip install '.[{extra}]'` in rosenblatt's source folder."
        )
