"""The perceptron as the textbooks state it, in exact arithmetic. Start with `algorithms.py`."""

from rosenblatt.textbook.descent import Descent, gradient_descent
from rosenblatt.textbook.layer import Layer
from rosenblatt.textbook.objective import loss, loss_gradient
from rosenblatt.textbook.run import Run
from rosenblatt.textbook.steps import Step
from rosenblatt.textbook.tracing import trace

__all__ = ["Descent", "Layer", "Run", "Step", "gradient_descent", "loss", "loss_gradient", "trace"]
