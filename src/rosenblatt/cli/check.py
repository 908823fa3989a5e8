"""`rosenblatt check`: whether a file's classes are linearly separable, with the proof."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TextIO

from typer import Argument, Option

from rosenblatt.cli.arguments import Language, expanded
from rosenblatt.cli.options import LabelOption, with_column_options, with_reading_options
from rosenblatt.files.read_options import ColumnChoices, ReadOptions
from rosenblatt.language import say, set_language
from rosenblatt.safe_output import check_output

_HELP = {
    "--positive": "Check only this label, against all others.",
    "--intercept/--no-intercept": "Without one, the hyperplane must pass through the origin.",
    "--theory/--no-theory": "For separable data, add the best margin and the mistake bound.",
    "--rows": "Find a few rows without which the rest are separable.",
    "--columns": "Find columns that separate the classes, of which none can be dropped.",
    "--time-limit": (
        "Seconds for each question. By default 600 for the verdict and for --columns, 60 for "
        "--rows, and for side figures twice what the verdict took, or 2."
    ),
    "--json": "Print the exact certificate as JSON.",
    "--plot": "Draw the margin, or the overlapping hulls, as .png, .svg or .pdf.",
}


def _option(flag: str, metavar: str | None = None, **settings: Any) -> Any:
    return Option(flag, metavar=metavar, help=_HELP[flag], **settings)


@with_reading_options
@with_column_options
def check(
    file: Annotated[str, Argument(metavar="FILE", help="Labelled rows; - reads standard input.")],
    label: LabelOption = None,
    positive: Annotated[str | None, _option("--positive", "LABEL")] = None,
    intercept: Annotated[bool, _option("--intercept/--no-intercept")] = True,
    theory: Annotated[bool, _option("--theory/--no-theory")] = True,
    find_rows: Annotated[bool, _option("--rows")] = False,
    find_columns: Annotated[bool, _option("--columns")] = False,
    time_limit: Annotated[float | None, _option("--time-limit", "SECONDS", min=0)] = None,
    as_json: Annotated[bool, _option("--json")] = False,
    plot: Annotated[Path | None, _option("--plot", "FILE")] = None,
    lang: Language = "en",
    *,
    reading: ReadOptions,
    columns: ColumnChoices,
) -> None:
    """Prove that a hyperplane separates the classes, or that none does."""
    import json

    from rosenblatt.cli.check_report import CheckReport
    from rosenblatt.cli.whole_file import read_whole_file
    from rosenblatt.files.typed_numbers import typed_numbers
    from rosenblatt.phrases import printable
    from rosenblatt.proofs.examination import Examination

    def show(lines: Iterable[str], stream: TextIO = sys.stdout) -> None:
        if stream is not sys.stdout or not as_json:
            for line in lines:
                print(printable(line), file=stream, flush=True)

    set_language(lang)
    if plot:
        from rosenblatt.plots import proof
        from rosenblatt.plots.style import check_format

        check_output(plot, expanded([file]))
        check_format(plot)
    data = read_whole_file(file, [label] if label else [], reading, columns)
    matrix, features = typed_numbers(data)
    found = Examination(
        matrix, data.y, features, positive=positive, intercept=intercept, seconds=time_limit
    )
    report = CheckReport(found, data)
    if plot:
        proof.check_panels(len(found.contests))
    if find_rows or find_columns:
        found.require_one_label_a_row()

    found.decide()
    show(report.verdict())
    found.find_overlaps()
    if theory or plot:
        found.add_figures()
    show(report.figures())
    show(report.skipped(), sys.stderr)
    if find_rows:
        show(report.rows(found.find_conflicts()))
    if find_columns:
        show(report.columns(found.find_columns()))
    if plot:
        panels = [
            proof.Panel(matrix.floats, c.is_positive, c.names, features, c.verdict, c.figures.best)
            for c in found.contests
        ]
        proof.save_verdicts(panels, plot)
        show([say("Wrote {path}", path=plot)], sys.stderr)
    if as_json:
        print(json.dumps(found.to_dict(data.lines)))
