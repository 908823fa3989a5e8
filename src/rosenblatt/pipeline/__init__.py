"""Training from files and frames, and using the model that results. No scikit-learn is imported."""

from rosenblatt.pipeline.model import Model
from rosenblatt.pipeline.training import train

__all__ = ["Model", "train"]
