"""Which picture `evaluate --plot` draws."""

from pathlib import Path

from rosenblatt.pipeline.evaluation import Evaluation
from rosenblatt.pipeline.model import Model
from rosenblatt.plots.score_curves import Sweep, confusion_figure, curves_figure, labels_figure
from rosenblatt.plots.style import save_figure


def draw_evaluation(model: Model, result: Evaluation, path: Path) -> None:
    names, levels, confusion = model.classes.names, result.levels, result.confusion
    if confusion is None:
        figure = labels_figure(names, result.precision, result.recall, result.support)
    elif levels is None:
        figure = confusion_figure(names, confusion)
    else:
        at, chances = result.classes.index(result.positive_class), None
        if model.sharpness is not None:
            chances = model.probabilities(levels.scores[:, None] * (1 if at else -1))[:, at]
        marks = levels.auc(), levels.average_precision(), confusion[at, at], confusion[1 - at, at]
        figure = curves_figure(Sweep(names[at], *levels[1:], chances, *marks, result.threshold))
    save_figure(figure, path)
