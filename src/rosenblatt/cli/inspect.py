"""`rosenblatt inspect`."""

from typing import Annotated

from typer import Option

from rosenblatt.cli import sequence_commands
from rosenblatt.cli.arguments import AsJson, ModelFile
from rosenblatt.cli.printing import print_inspection, print_json


def inspect(
    model_file: ModelFile,
    top: Annotated[int, Option(min=1, help="How many weights to show for each class.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Show how a model was trained, and its strongest weights by feature name."""
    from rosenblatt.pipeline.corpus_route import read_any_model
    from rosenblatt.pipeline.model import Model

    if not isinstance(model := read_any_model(model_file), Model):
        sequence_commands.report_weights(model, top, as_json)
        return
    summary = model.summary(top)
    (print_json if as_json else print_inspection)(summary)
