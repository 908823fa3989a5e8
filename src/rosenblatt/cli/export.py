"""`rosenblatt export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from rosenblatt.cli.arguments import ModelFile
from rosenblatt.errors import InputError
from rosenblatt.safe_output import check_output, replacing
from rosenblatt.text_table import print_table


def export(
    model_file: ModelFile,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.onnx", help="Where to write.")],
) -> None:
    """Write a model of numbers and categories as ONNX, its scaling and encoding included."""
    from rosenblatt.pipeline.corpus_route import read_any_model
    from rosenblatt.pipeline.model import Model
    from rosenblatt.pipeline.onnx_export import describe_ports, to_onnx

    check_output(output, [model_file])
    if not isinstance(model := read_any_model(model_file), Model):
        raise InputError("A tagger or segmenter has no ONNX form: its features are hashed text.")
    exported = to_onnx(model)
    with replacing(output) as draft:
        draft.write_bytes(exported.SerializeToString())
    if output.is_file():
        print_table(describe_ports(exported), "<<<")
