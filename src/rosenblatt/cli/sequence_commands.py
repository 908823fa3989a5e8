"""What train, predict, evaluate and inspect do with a tagger or a segmenter."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rosenblatt.cli.facts import percent, print_fact
from rosenblatt.cli.printing import print_json
from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.phrases import count, listed, printable
from rosenblatt.safe_output import replacing
from rosenblatt.text_table import print_table

if TYPE_CHECKING:
    from rosenblatt.sequences.sequence_model import SequenceModel


def refuse_table_options(**given: object) -> None:
    for name, value in given.items():
        if value:
            raise InputError(f"--{name} is for a model of tables, not for a tagger or segmenter.")


def report_training(
    model: "SequenceModel",
    output: Path | None,
    test: str | None,
    reading: ReadOptions,
    as_json: bool,
) -> None:
    report = model.report | ({"model": str(output)} if output else {})
    if test:
        try:
            scores = model.evaluate(test, reading=reading)
        except InputError as error:
            saved = f" The model was still saved to {output}." if output else ""
            raise InputError(f"{error}{saved}") from error
        names = ("sentences", "accuracy", "precision", "recall", "f1")
        report |= {f"test_{name}": getattr(scores, name) for name in names}
    (print_json if as_json else _print_training)(report)


def write_answers(
    model: "SequenceModel",
    files: list[str],
    label: str | None,
    reading: ReadOptions,
    output: Path | None,
) -> None:
    from rosenblatt.sequences.corpus import open_corpora
    from rosenblatt.sequences.corpus_output import answered

    if output and output.suffix.lower() == ".parquet":
        raise InputError("Tags and words are written in the input's format, not as Parquet.")
    with ExitStack() as cleanup:
        file = sys.stdout.buffer
        if output:
            file = cleanup.enter_context(cleanup.enter_context(replacing(output)).open("wb"))
        for corpus in cleanup.enter_context(open_corpora(files, reading, is_live=True)):
            for text in answered(model, corpus, label):
                if file.isatty():
                    lines = (line.split("\t") for line in text.split("\n"))
                    text = "\n".join("\t".join(map(printable, cells)) for cells in lines)
                file.write(text.encode())
                file.flush()


def report_scores(
    model: "SequenceModel", files: list[str], label: str | None, reading: ReadOptions, as_json: bool
) -> None:
    scores = model.evaluate(files, label, reading)
    if as_json:
        print_json(scores.as_dict())
        return
    unit = "character" if model.task == "segment" else "token"
    print_fact("Sentences", f"{scores.sentences:,}, with {count(scores.tokens, unit)}")
    _print_scores(scores.as_dict(), model.task)
    if model.task == "tag":
        rows = [
            (kind, percent(own.precision), percent(own.recall), percent(own.f1), f"{own.support:,}")
            for kind, own in scores.types.items()
        ]
        kind, size = ("Tag", "Tokens") if scores.f1 is None else ("Type", "Spans")
        print()
        print_table([(kind, "Precision", "Recall", "F1", size), *rows], "<>")


def report_weights(model: "SequenceModel", top: int, as_json: bool) -> None:
    summary = model.summary(top)
    if as_json:
        print_json(summary)
        return
    sizes = {name: summary[name] for name in ("task", "classes", "features")}
    (_print_training if summary["training"] else _print_sizes)(summary["training"] | sizes)
    print("\nOnly features that five sentences or more hold are shown.")
    for unit in summary["weights"]:
        if rows := [(f"{item['weight']:+.4g}", item["feature"]) for item in unit["strongest"]]:
            print("\n" + printable(f"Strongest for {unit['class']}"))
            print_table(rows, "><")
    print("\nThe most and the least favoured transitions")
    moves = [(move["weight"], move["from"], move["to"]) for move in summary["transitions"]]
    print_table(
        [
            (f"{w:+.4g}", "(start)" if a is None else a, "→", "(end)" if b is None else b)
            for w, a, b in moves
        ],
        "><",
    )


def _print_training(report: dict[str, Any]) -> None:
    tokens = count(report["tokens"], "word" if report["task"] == "segment" else "token")
    print_fact("Sentences", f"{report['sentences']:,}, with {tokens} ({report['format']})")
    _print_sizes(report)
    print_fact("Epochs", f"{report['epochs']:,}")
    where = f"{count(report['measured_sentences'], report['measured_on'] + ' sentence')}"
    if report["measured_on"] == "training":
        where += ". None were held out, so these figures say nothing of new text"
    elif report["resumed"]:
        where += ", which the resumed model may have met before"
    print_fact("Measured on", where)
    _print_scores(report, report["task"])
    if "test_sentences" in report:
        f1 = "" if report["test_f1"] is None else f"F1 {percent(report['test_f1'])} and "
        where = count(report["test_sentences"], "sentence")
        print_fact("Test", f"{f1}accuracy {percent(report['test_accuracy'])} on {where}")
    if "model" in report:
        print_fact("Saved", f"{report['model']}, trained on all the sentences")


def _print_sizes(report: dict[str, Any]) -> None:
    if report["task"] == "segment":
        print_fact("Task", "to split text into words")
    else:
        where = f" in column {report['label']}" if report.get("label") else ""
        print_fact(
            "Tags", f"{len(report['classes']):,}{where}: {listed(report['classes'], 12, str)}"
        )
    print_fact("Features", f"{report['features']:,}")


def _print_scores(scores: dict[str, Any], task: str) -> None:
    if scores["f1"] is not None:
        parts = f"precision {percent(scores['precision'])}, recall {percent(scores['recall'])}"
        print_fact(
            "F1",
            f"{percent(scores['f1'])} of {'words' if task == 'segment' else 'spans'} ({parts})",
        )
    if task == "tag":
        print_fact("Accuracy", f"{percent(scores['accuracy'])} of tokens")
        print_fact("Baseline", f"{percent(scores['baseline'])}, by always giving the commonest tag")
