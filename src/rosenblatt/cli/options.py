"""The options that every command which reads a file shares."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from rosenblatt.files.read_options import FORMATS, SEPARATORS, ReadOptions

_LABEL_HELP = "The label column: its name, or its position from 1. The default is the last."

Label = Annotated[str | None, Option("--label", metavar="COLUMN", help=_LABEL_HELP)]
Labels = Annotated[
    list[str] | None,
    Option("--label", metavar="COLUMN", help=f"{_LABEL_HELP} Repeat it for several outputs."),
]

# Each field of ReadOptions: its type, flag, placeholder and help.
_READING: dict[str, tuple[Any, str, str | None, str]] = {
    "format": (str, "--format", "NAME", f"One of {', '.join(FORMATS)}."),
    "separator": (str, "--separator", "MARK", f"A character, or {', '.join(SEPARATORS)}."),
    "header": (bool, "--header/--no-header", None, "Whether the first row names the columns."),
    "skip_rows": (int, "--skip-rows", "N", "Lines to skip at the top of the file."),
    "encoding": (str, "--encoding", "NAME", "The text encoding, such as gbk or cp1252."),
    "decimal": (str, "--decimal", "MARK", "The decimal mark: '.' or ','."),
    "quotes": (bool, "--quotes/--no-quotes", None, "Whether double quotes enclose cells."),
    "sheet": (str, "--sheet", "NAME", "A workbook's sheet: its name, or its position from 1."),
    "missing": (list[str], "--missing", "WORD", "One more way to write a missing number."),
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, gathered into its parameter `reading`."""

    @functools.wraps(command)
    def gathering(*arguments: Any, **options: Any) -> None:
        reading = ReadOptions(**{name: options.pop(name, None) for name in _READING})
        command(*arguments, reading=reading, **options)

    own = inspect.signature(command, eval_str=True).parameters
    parameters = [parameter for name, parameter in own.items() if name != "reading"]
    for name, (kind, flag, metavar, text) in _READING.items():
        option = Option(
            flag,
            metavar=metavar,
            help=text,
            show_default=False,
            rich_help_panel="Reading (inferred from the file unless given)",
        )
        annotation: Any = Annotated[kind | None, option]
        parameters.append(
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
        )
    gathering.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathering
