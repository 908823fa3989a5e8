"""The one `Model`, and the one procedure that trains it. No scikit-learn is imported."""
