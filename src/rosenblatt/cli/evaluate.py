"""`rosenblatt evaluate`."""

from typing import Annotated

from typer import Option

from rosenblatt.cli import sequence_commands
from rosenblatt.cli.arguments import AsJson, DataFiles, ModelFile
from rosenblatt.cli.options import with_reading_options
from rosenblatt.cli.printing import print_evaluation, print_json
from rosenblatt.files.read_options import ReadOptions


@with_reading_options
def evaluate(
    model_file: ModelFile,
    files: DataFiles,
    label: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The label column, if it isn't the one used in training."),
    ] = None,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Measure a model on labelled files: accuracy, precision, recall and confusion."""
    from rosenblatt.pipeline.corpus_route import read_any_model
    from rosenblatt.pipeline.model import Model

    if not isinstance(model := read_any_model(model_file), Model):
        sequence_commands.report_scores(model, files, label, reading, as_json)
        return
    result = model.evaluate(files, label=label, reading=reading)
    (print_json if as_json else print_evaluation)(result.as_dict())
