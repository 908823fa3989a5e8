"""Input checks, training state, the epoch driver and the fitted linear model."""
