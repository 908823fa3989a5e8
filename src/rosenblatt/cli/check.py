"""`rosenblatt check`: whether a file's classes are linearly separable, with the proof."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rosenblatt.cli.arguments import expanded
from rosenblatt.cli.options import Label, with_column_options, with_reading_options
from rosenblatt.files.read_options import ColumnChoices, ReadOptions
from rosenblatt.safe_output import check_output

_VERDICT_SECONDS, _THEORY_SECONDS = 600, 60
_HELP = {
    "--positive": "Check only this label, against all others.",
    "--intercept/--no-intercept": "Without one, the hyperplane must pass through the origin.",
    "--theory/--no-theory": "For separable data, add the best margin and the mistake bound.",
    "--time-limit": (
        f"Seconds for the verdict (default {_VERDICT_SECONDS}), and again for the theory "
        f"(default {_THEORY_SECONDS})."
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
    label: Label = None,
    positive: Annotated[str | None, _option("--positive", "LABEL")] = None,
    intercept: Annotated[bool, _option("--intercept/--no-intercept")] = True,
    theory: Annotated[bool, _option("--theory/--no-theory")] = True,
    time_limit: Annotated[float | None, _option("--time-limit", "SECONDS", min=0)] = None,
    as_json: Annotated[bool, _option("--json")] = False,
    plot: Annotated[Path | None, _option("--plot", "FILE")] = None,
    *,
    reading: ReadOptions,
    columns: ColumnChoices,
) -> None:
    """Prove that a hyperplane separates the classes, or that none does."""
    import json

    from rosenblatt.cli.check_questions import Checked
    from rosenblatt.cli.check_report import theory_lines, verdict_lines
    from rosenblatt.cli.whole_file import read_whole_file
    from rosenblatt.phrases import printable

    def show(lines: list[str], stream: Any = sys.stdout) -> None:
        if stream is not sys.stdout or not as_json:
            for line in lines:
                print(printable(line), file=stream, flush=True)

    if plot:
        from rosenblatt.plots import proof
        from rosenblatt.plots.style import check_format

        check_output(plot, expanded([file]))
        check_format(plot)
    data = read_whole_file(file, [label] if label else [], reading, columns)
    checked = Checked(data, positive, intercept)
    if plot:
        proof.check_panels(len(checked.questions))

    checked.decide(_VERDICT_SECONDS if time_limit is None else time_limit)
    show([checked.summary])
    wanted = _THEORY_SECONDS if time_limit is None else time_limit
    for question in checked.questions:
        show(["", *verdict_lines(checked, question)])
        if question.verdict.separable and (theory or plot):
            wanted = max(0.0, wanted - checked.add_theory(question, wanted))
            show(theory_lines(checked, question))
            show(question.theory.unsettled, sys.stderr)
    if plot:
        proof.save_verdicts(checked.panels(), plot)
        show([f"Wrote {plot}"], sys.stderr)
    if as_json:
        print(json.dumps(checked.to_dict()))
