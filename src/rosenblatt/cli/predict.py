"""`rosenblatt predict`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from rosenblatt.cli import sequence_commands
from rosenblatt.cli.arguments import DataFiles, ModelFile, expanded
from rosenblatt.cli.options import with_reading_options
from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.safe_output import check_output, replacing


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
    label: Annotated[
        str | None,
        Option(metavar="COLUMN", help="In a file without a header, where its labels have moved."),
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Write a prediction for each row, in order, as CSV; or tag sentences, or split them."""
    from rosenblatt.pipeline import predictions
    from rosenblatt.pipeline.corpus_route import read_any_model
    from rosenblatt.pipeline.model import Model

    to_stdout = output is None or str(output) == "-"
    if output and not to_stdout:
        check_output(output, [model_file, *expanded(files)])
        if output.suffix.lower() in (".xlsx", ".xls", ".json", ".gz"):
            raise InputError(f"Predictions are written as CSV or Parquet, not as {output.suffix}.")
    if not isinstance(model := read_any_model(model_file), Model):
        sequence_commands.refuse_table_options(scores=scores, probabilities=probabilities)
        sequence_commands.write_answers(model, files, label, reading, None if to_stdout else output)
        return
    with model.open(files, reading, label) as rows:
        frames = predictions.prediction_frames(
            model,
            rows,
            scores=scores,
            probabilities=probabilities,
            show_progress=False if to_stdout and sys.stdout.isatty() else None,
        )
        if output is None or to_stdout:
            predictions.write_csv(frames, sys.stdout.buffer, for_terminal=sys.stdout.isatty())
            return
        suffix = output.suffix.lower()
        with replacing(output) as draft, draft.open("wb") as file:
            if suffix == ".parquet":
                predictions.write_parquet(frames, file)
            else:
                predictions.write_csv(frames, file, separator="\t" if suffix == ".tsv" else ",")
