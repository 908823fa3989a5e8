"""`rosenblatt predict`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from rosenblatt.cli import sequence_commands
from rosenblatt.cli.arguments import DataFiles, ModelFile, ThresholdOption, expanded
from rosenblatt.cli.options import with_reading_options
from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions


@with_reading_options
def predict(
    model_file: ModelFile,
    files: DataFiles,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="A CSV, .tsv or .parquet file to write."),
    ] = None,
    scores: Annotated[bool, Option("--scores", help="Add each class's score.")] = False,
    probabilities: Annotated[
        bool, Option("--probabilities", "--proba", help="Add each class's probability.")
    ] = False,
    threshold: ThresholdOption = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Copy this column, such as an id. Repeat it for several."),
    ] = None,
    name: Annotated[
        str | None, Option("--as", metavar="NAME", help="The answer's column name.")
    ] = None,
    explain: Annotated[
        int | None,
        Option(metavar="N", min=1, max=1000, help="Add the N features that moved the score most."),
    ] = None,
    label: Annotated[
        str | None,
        Option(metavar="COLUMN", help="In a file without a header, where its labels have moved."),
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Write a prediction for each row, in order, as CSV; or tag sentences, or split them."""
    from rosenblatt.files.reading.live_input import is_live
    from rosenblatt.pipeline.corpus_route import read_any_model
    from rosenblatt.pipeline.deciding import Threshold
    from rosenblatt.pipeline.live_predictions import live_frames
    from rosenblatt.pipeline.model import Model
    from rosenblatt.pipeline.predictions import Handover, prediction_frames
    from rosenblatt.pipeline.table_output import check_table_output, write_csv, write_table

    to_stdout = output is None or str(output) == "-"
    if output and not to_stdout:
        check_table_output(output, [model_file, *expanded(files)])
    if name is not None and not name.strip():
        raise InputError("--as needs a name for the answer's column.")
    if not isinstance(model := read_any_model(model_file), Model):
        given = {"threshold": threshold, "keep": keep, "as": name, "explain": explain}
        sequence_commands.refuse_table_options(scores=scores, probabilities=probabilities, **given)
        sequence_commands.write_answers(model, files, label, reading, None if to_stdout else output)
        return
    cut = Threshold.of(model, threshold)
    wanted = Handover(name or Handover.name, cut, scores, probabilities, explain or 0)
    is_shown = to_stdout and sys.stdout.isatty()
    if to_stdout and files == ["-"] and is_live():
        frames = live_frames(model, reading, label, keep or (), wanted)
        write_csv(frames, sys.stdout.buffer, for_terminal=is_shown)
        return
    with model.open(files, reading, label) as rows:
        rows.copy_columns(keep or ())
        frames = prediction_frames(model, rows, wanted, show_progress=False if is_shown else None)
        if output is None or to_stdout:
            write_csv(frames, sys.stdout.buffer, for_terminal=is_shown)
        else:
            write_table(frames, output)
