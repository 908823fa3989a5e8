"""`rosenblatt trace`: the textbook algorithm on a file, step by step."""

import os
import stat
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rosenblatt.cli.arguments import Language, Positive, expanded
from rosenblatt.cli.options import LabelOptions, with_column_options, with_reading_options
from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ColumnChoices, ReadOptions
from rosenblatt.language import say, set_language
from rosenblatt.phrases import printable, typed_items
from rosenblatt.safe_output import check_output

Form = StrEnum("Form", ["primal", "batch", "dual", "pocket"])
Notation = StrEnum("Notation", ["bias", "threshold", "augmented"])
Style = StrEnum("Style", ["text", "markdown", "latex", "csv", "json"])

_HELP = {
    "--form": "The algorithm: primal, batch, dual or pocket.",
    "--order": "The next mistake: cyclic, first, random, shuffled, or rows from 1, as in 1,3,3.",
    "--eta": "The step size, such as 0.1 or 1/3.",
    "--w0": "The starting weights, such as 1,-2, or random. The default is zero.",
    "--b0": "The starting bias, or random.",
    "--seed": "Fixes a random order or start.",
    "--max-updates": "Where to stop a run that has neither converged nor repeated itself.",
    "--intercept/--no-intercept": "Learn a bias. Leave it out if the data has a column of ones.",
    "--strict": "Count only y·score < 0 as a mistake, and not a score of 0.",
    "--notation": "How to write the unit: bias, threshold or augmented.",
    "--table": "Print every step, exactly, as text, markdown, latex, csv or json.",
    "--json": "The same as --table json.",
    "--output": "Write the table to a .txt, .md, .tex, .csv or .json file.",
    "--plot": "Draw the run as .png, .svg, .pdf or an animated .gif.",
    "--html": "Write a page on which to step through the run.",
    "--theory/--no-theory": "End with the mistake bound and best margin, or with the verdict.",
}


def _option(flag: str, metavar: str | None = None, *short: str) -> Any:
    return Option(flag, *short, metavar=metavar, help=_HELP[flag], case_sensitive=False)


@with_reading_options
@with_column_options
def trace(
    file: Annotated[str, Argument(metavar="FILE", help="Labelled rows; - reads standard input.")],
    label: LabelOptions = None,
    positive: Positive = None,
    form: Annotated[Form, _option("--form", "FORM")] = Form.primal,
    order: Annotated[str, _option("--order", "ORDER")] = "cyclic",
    eta: Annotated[str, _option("--eta", "NUMBER")] = "1",
    w0: Annotated[str | None, _option("--w0", "WEIGHTS")] = None,
    b0: Annotated[str, _option("--b0", "NUMBER")] = "0",
    seed: Annotated[int | None, _option("--seed", "N")] = None,
    max_updates: Annotated[int, _option("--max-updates", "N")] = 10_000,
    intercept: Annotated[bool, _option("--intercept/--no-intercept")] = True,
    strict: Annotated[bool, _option("--strict")] = False,
    notation: Annotated[Notation, _option("--notation", "NAME")] = Notation.bias,
    table: Annotated[Style | None, _option("--table", "FORMAT")] = None,
    as_json: Annotated[bool, _option("--json")] = False,
    output: Annotated[Path | None, _option("--output", "FILE", "-o")] = None,
    plot: Annotated[Path | None, _option("--plot", "FILE")] = None,
    html: Annotated[Path | None, _option("--html", "FILE")] = None,
    theory: Annotated[bool, _option("--theory/--no-theory")] = True,
    lang: Language = "en",
    *,
    reading: ReadOptions,
    columns: ColumnChoices,
) -> None:
    """Run the textbook algorithm in exact arithmetic, and show every update."""
    import json

    from rosenblatt import plots, textbook
    from rosenblatt.cli.whole_file import read_whole_file
    from rosenblatt.proofs.run_ending import compare_with_theory
    from rosenblatt.textbook.orders import NoMistakeError
    from rosenblatt.textbook.trace_arguments import MAX_VALUES, check_size

    set_language(lang)
    if as_json and table not in (None, Style.json):
        raise InputError(say("Choose either --json or --table {table}.", table=table))
    _check_outputs(file, output, plot, html)
    data = read_whole_file(file, label or (), reading, columns, MAX_VALUES)
    check_size(data.X.shape)
    X = data.exact()
    try:
        run = textbook.trace(
            X,
            data.y,
            form=form.value,
            order=_order(order, len(data)),
            eta=eta,
            w0=w0 and _start(w0),
            b0=_start(b0),
            max_updates=max_updates,
            seed=seed,
            fit_intercept=intercept,
            strict=strict,
            positive=positive,
            feature_names=data.feature_names,
            unit_names=data.label_names,
        )
    except NoMistakeError as error:
        raise InputError(error.describe(first_row=1)) from None

    steps = run.table(notation.value)
    endings = [
        compare_with_theory(unit, X, unit.steps.data.signs, data.lines, data.unit)
        for unit in (run.units if theory else ())
    ]
    if html:
        plots.save_page(run, html, notation.value, endings=endings)
    if plot:
        plots.save_plot(run, plot, notation.value)
    if output:
        steps.save(output)

    style = Style.json if as_json else table or (Style.text if _into_a_file() else None)
    if style == Style.json:
        record = steps.to_dict()
        for unit_record, ending in zip(record.get("units", [record]), endings, strict=False):
            unit_record.update(ending.facts)
        print(json.dumps(record))
    else:
        print(getattr(steps, style)().rstrip("\n") if style else steps)
        for unit, ending in zip(run.units, endings, strict=False):
            for sentence in ending.sentences():
                named = say("{subject}: {text}", subject=printable(unit.name), text=sentence)
                text = sentence if unit is run else named
                print(text, file=sys.stdout if style in (None, Style.text) else sys.stderr)
    if not (style or output) and steps.elided:
        print(say("For the whole table, add --table text or -o FILE."), file=sys.stderr)
    for path in filter(None, (output, plot, html)):
        print(printable(say("Wrote {path}", path=path)), file=sys.stderr)


def _check_outputs(file: str, output: Path | None, plot: Path | None, html: Path | None) -> None:
    paths = [path for path in (output, plot, html) if path]
    for path in paths:
        check_output(path, expanded([file]))
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(say("--output, --plot and --html each need a file of their own."))
    if output:
        from rosenblatt.textbook.step_table import format_of

        format_of(output)
    if plot:
        from rosenblatt.plots.figures import FORMATS
        from rosenblatt.plots.style import check_format

        check_format(plot, FORMATS)


def _order(text: str, rows: int) -> str | list[int]:
    if not all(item.lstrip("-").isdecimal() and len(item) < 20 for item in typed_items(text)):
        return text.strip().lower()
    for row in (listed := list(map(int, typed_items(text)))):
        if not 1 <= row <= rows:
            raise InputError(
                say("--order lists row {row}, but rows count from 1 to {rows}.", row=row, rows=rows)
            )
    return [row - 1 for row in listed]


def _start(text: str) -> Any:
    """`random`, a number, numbers between commas, or a layer's rows of them between semicolons."""
    if ";" in text:
        return list(map(typed_items, text.split(";")))
    return items if len(items := typed_items(text.lower())) > 1 else items[0]


def _into_a_file() -> bool:
    try:
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except OSError:  # Standard output has been replaced by a buffer.
        return False
