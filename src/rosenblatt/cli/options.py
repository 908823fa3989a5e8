"""The options that every command which reads a file shares."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from rosenblatt.files.read_options import FORMATS, SEPARATORS, ColumnChoices, ReadOptions

_LABEL_HELP = "The label column: its name, or its position from 1. The default is the last."

LabelOption = Annotated[str | None, Option("--label", metavar="COLUMN", help=_LABEL_HELP)]
LabelOptions = Annotated[
    list[str] | None,
    Option("--label", metavar="COLUMN", help=f"{_LABEL_HELP} Repeat it for several outputs."),
]

Command = Callable[..., None]
Fields = dict[str, tuple[Any, str, str | None, str]]  # Type, flag, placeholder and help.

_READING: Fields = {
    "format": (str, "--format", "NAME", f"One of {', '.join(FORMATS)}."),
    "separator": (str, "--separator", "MARK", f"A character, or {', '.join(SEPARATORS)}."),
    "header": (bool, "--header/--no-header", None, "Whether the first row names the columns."),
    "skip_rows": (int, "--skip-rows", "N", "Lines to skip at the top of the file."),
    "encoding": (str, "--encoding", "NAME", "The text encoding, such as gbk or cp1252."),
    "decimal": (str, "--decimal", "MARK", "The decimal mark: '.' or ','."),
    "quotes": (bool, "--quotes/--no-quotes", None, "Whether double quotes enclose cells."),
    "sheet": (str, "--sheet", "NAME", "A workbook's sheet: its name, or its position from 1."),
    "missing": (list[str], "--missing", "WORD", "One more way to write a missing value."),
    "first_index": (int, "--first-index", "0|1", "The index of a LIBSVM file's first feature."),
}
_COLUMNS: Fields = {
    "numeric": (list[str], "--numeric", "COLUMN", "Numbers."),
    "categorical": (list[str], "--categorical", "COLUMN", "Categories."),
    "text": (list[str], "--text", "COLUMN", "Free text."),
    "ignore": (list[str], "--ignore", "COLUMN", "To leave out."),
    "day_first": (bool, "--day-first/--month-first", None, "How to read a date like 01/02/2024."),
    "exact_labels": (bool, "--exact-labels", None, "Keep labels such as Yes and yes apart."),
}


def with_reading_options(command: Command) -> Command:
    """Give a command the reading options, gathered into its parameter `reading`."""
    panel = "Reading (inferred from the file unless given)"
    return _with_options(command, "reading", ReadOptions, _READING, panel)


def with_column_options(command: Command) -> Command:
    """Give a command the options on what columns hold, gathered into its parameter `columns`."""
    panel = "Columns (inferred unless given; repeat an option for several columns)"
    return _with_options(command, "columns", ColumnChoices, _COLUMNS, panel)


def _with_options(command: Command, into: str, group: type, fields: Fields, panel: str) -> Command:
    @functools.wraps(command)
    def gathering(*arguments: Any, **options: Any) -> None:
        given = {name: value for name in fields if (value := options.pop(name, None)) is not None}
        command(*arguments, **{into: group(**given)}, **options)

    own = inspect.signature(command, eval_str=True).parameters
    parameters = [parameter for name, parameter in own.items() if name != into]
    for name, (kind, flag, metavar, text) in fields.items():
        option = Option(flag, metavar=metavar, help=text, show_default=False, rich_help_panel=panel)
        annotation: Any = Annotated[kind | None, option]
        parameters.append(
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
        )
    gathering.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathering
