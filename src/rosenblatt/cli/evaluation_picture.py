"""Which picture `evaluate --plot` draws."""

from matplotlib.figure import Figure

from rosenblatt.pipeline.evaluation import Evaluation
from rosenblatt.pipeline.model import Model
from rosenblatt.plots.score_curves import Sweep, confusion_figure, curves_figure, labels_figure


def evaluation_figure(model: Model, result: Evaluation) -> Figure:
    names, levels, confusion = model.classes.names, result.levels, result.confusion
    if confusion is None:
        return labels_figure(names, result.precision, result.recall, result.support)
    if levels is None:
        return confusion_figure(names, confusion)
    at, chances = result.classes.index(result.positive_class), None
    if model.sharpness is not None:
        chances = model.probabilities(levels.scores[:, None] * (1 if at else -1))[:, at]
    figures = levels.auc(), levels.average_precision(), confusion[at, at], confusion[1 - at, at]
    return curves_figure(Sweep(names[at], *levels[1:], chances, *figures, result.threshold))
