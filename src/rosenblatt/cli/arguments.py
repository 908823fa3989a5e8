"""The arguments that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rosenblatt.files.paths import matching_files

ModelFile = Annotated[
    Path, Argument(metavar="MODEL", help="A file from `train -o`, or from an estimator's `save`.")
]
DataFiles = Annotated[
    list[str], Argument(metavar="FILE...", help="Files, folders or patterns; - is standard input.")
]
Language = Annotated[
    str, Option("--lang", metavar="CODE", help="The language: en, or zh for Chinese (中文).")
]
_POSITIVE_HELP = "The label that counts as +1, against all others. The default is the larger."
Positive = Annotated[str | None, Option("--positive", metavar="LABEL", help=_POSITIVE_HELP)]
ThresholdOption = Annotated[
    str | None,
    Option(
        "--threshold",
        metavar="P",
        help="Give the second of two classes, or the first if it is rare, wherever its "
        "probability is at least P. CLASS=P names the class.",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def expanded(names: Iterable[str]) -> list[str]:
    """Every file that the names stand for, patterns and a redirected standard input included."""
    found = []
    for name in names:
        found += ["/dev/stdin"] if name == "-" else matching_files(name) or [name]
    return found
