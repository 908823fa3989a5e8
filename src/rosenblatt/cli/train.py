"""`rosenblatt train`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from rosenblatt.cli import sequence_commands
from rosenblatt.cli.arguments import AsJson, DataFiles, expanded
from rosenblatt.cli.options import LabelOptions, with_column_options, with_reading_options
from rosenblatt.cli.printing import print_json, print_training
from rosenblatt.engine.registry import AUTO, LEARNERS
from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ColumnChoices, ReadOptions
from rosenblatt.safe_output import check_output


def _learning(flag: str, text: str, metavar: str | None = "N", **settings: Any) -> Any:
    return Option(flag, help=text, metavar=metavar, rich_help_panel="Learning", **settings)


@with_reading_options
@with_column_options
def train(
    files: DataFiles,
    label: LabelOptions = None,
    test: Annotated[
        str | None, Option(metavar="FILE", help="A labelled file to measure the model on.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="Where to save the model.")
    ] = None,
    resume: Annotated[
        Path | None, Option(metavar="MODEL", help="A model to continue training.")
    ] = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Train on the Dask cluster whose scheduler is here."),
    ] = None,
    as_json: AsJson = False,
    estimator: Annotated[
        str,
        _learning(
            "--estimator",
            f"One of {', '.join(LEARNERS)}; or {AUTO}, to compare the first two.",
            "NAME",
        ),
    ] = AUTO,
    kernel: Annotated[
        Literal["rbf", "poly", "linear"] | None,
        _learning("--kernel", "For --estimator kernel: rbf (the default), poly or linear.", "NAME"),
    ] = None,
    gamma: Annotated[
        float | None,
        _learning("--gamma", "The kernel's coefficient. By default, from the features' variance."),
    ] = None,
    degree: Annotated[
        int | None, _learning("--degree", "The polynomial kernel's degree. By default, 3.", min=1)
    ] = None,
    epochs: Annotated[
        int | None,
        _learning("--epochs", "Passes over the rows. By default, until they stop helping.", min=1),
    ] = None,
    margin: Annotated[
        float | None, _learning("--margin", "The margin, in mean squared row lengths.", min=0)
    ] = None,
    balanced: Annotated[
        bool, _learning("--balanced", "Count every class alike, however rare it is.", None)
    ] = False,
    weight: Annotated[
        str | None, _learning("--weight", "A column that says how much each row counts.", "COLUMN")
    ] = None,
    seed: Annotated[int, _learning("--seed", "Fixes the order of the rows.", min=0)] = 0,
    holdout: Annotated[
        bool, _learning("--holdout/--no-holdout", "Measure and calibrate on held-out rows.", None)
    ] = True,
    ngrams: Annotated[int, _learning("--ngrams", "The most words in an n-gram.", min=1, max=5)] = 2,
    max_features: Annotated[
        int | None,
        _learning("--max-features", "The most features; the rarest are left out.", min=1),
    ] = None,
    task: Annotated[
        Literal["tag", "segment"] | None,
        _learning("--task", "For sentences: tag their tokens, or segment them into words.", "NAME"),
    ] = None,
    lexicon: Annotated[
        Path | None, _learning("--lexicon", "For --task segment: a file of words.", "FILE")
    ] = None,
    *,
    columns: ColumnChoices,
    reading: ReadOptions,
) -> None:
    """Train a classifier, tagger or segmenter on labelled files, and report its accuracy."""
    from rosenblatt.engine.rehearsal import REHEARSAL
    from rosenblatt.pipeline import corpus_route, training
    from rosenblatt.pipeline.model import Model

    if output:
        check_output(output, expanded([*files, *map(str, filter(None, [test, lexicon]))]))
    if test == "-" and "-" in files:
        raise InputError("Standard input can't be both the training file and the test file.")
    if test and test != "-":
        for path in expanded([test]):
            Path(path).stat()  # Better to hear of a mistyped name now than after training.
    choices: dict[str, Any] = {
        "resume": resume,
        "reading": reading,
        "estimator": estimator,
        "kernel": kernel,
        "gamma": gamma,
        "degree": degree,
        "epochs": epochs,
        "margin": margin,
        "balanced": balanced,
        "weight": weight,
        "seed": seed,
        "holdout": holdout,
        "ngrams": ngrams,
        "max_features": max_features,
        **vars(columns),
    }
    if scheduler:
        if corpus_route.is_for_sentences(files, label, reading, task, lexicon):
            raise InputError("Sentences train on one machine, at any size: drop --scheduler.")
        from rosenblatt.dask.file_training import train_on_cluster

        model = train_on_cluster(files, label, scheduler=scheduler, output=output, **choices)
    else:
        with REHEARSAL.allowed():
            trained = training.train(files, label, task=task, lexicon=lexicon, **choices)
        if output:  # Before testing, so that a bad test file doesn't cost the training.
            trained.save(output)
        if not isinstance(trained, Model):
            sequence_commands.report_training(trained, output, test, reading, as_json)
            return
        model = trained
    report = dict(model.report)
    if output:
        report["model"] = str(output)
    if test:
        try:
            result = model.evaluate(test, reading=reading)
        except InputError as error:
            saved = f" The model was still saved to {output}." if output else ""
            raise InputError(f"{error}{saved}") from error
        report |= {"test_rows": result.rows, "test_accuracy": result.accuracy}
        report |= {"test_balanced_accuracy": result.balanced_accuracy, "test_auc": result.auc}
    (print_json if as_json else print_training)(report)
