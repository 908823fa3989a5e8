"""`rosenblatt evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from rosenblatt.cli import sequence_commands
from rosenblatt.cli.arguments import AsJson, DataFiles, ModelFile, ThresholdOption, expanded
from rosenblatt.cli.options import with_reading_options
from rosenblatt.cli.printing import print_evaluation, print_json
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.safe_output import check_output


@with_reading_options
def evaluate(
    model_file: ModelFile,
    files: DataFiles,
    label: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The label column, if it isn't the one used in training."),
    ] = None,
    threshold: ThresholdOption = None,
    errors: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the wrong rows here, the most confident first."),
    ] = None,
    plot: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Draw the curves, or the confusion matrix: .png, .svg or .pdf."
        ),
    ] = None,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Measure a model on labelled files: accuracy, precision, recall, AUC and confusion."""
    from rosenblatt.pipeline.corpus_route import read_any_model
    from rosenblatt.pipeline.deciding import Threshold
    from rosenblatt.pipeline.model import Model
    from rosenblatt.pipeline.table_output import check_table_output
    from rosenblatt.pipeline.wrong_rows import evaluate_with_errors

    inputs = [str(model_file), *expanded(files)]
    if errors:
        check_table_output(errors, inputs)
    if plot:
        from rosenblatt.cli.evaluation_picture import draw_evaluation
        from rosenblatt.plots.style import check_format

        check_output(plot, inputs)
        check_format(plot)
    if not isinstance(model := read_any_model(model_file), Model):
        sequence_commands.refuse_table_options(threshold=threshold, errors=errors, plot=plot)
        sequence_commands.report_scores(model, files, label, reading, as_json)
        return
    if errors:
        with model.open(files, reading, label, need_label=True) as rows:
            result = evaluate_with_errors(model, rows, Threshold.of(model, threshold), errors)
    else:
        result = model.evaluate(files, label=label, reading=reading, threshold=threshold)
    if plot:
        draw_evaluation(model, result, plot)
    (print_json if as_json else print_evaluation)(result.as_dict())
