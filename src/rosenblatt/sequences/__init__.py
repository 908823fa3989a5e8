"""The structured perceptron: tagging tokens, and splitting text into words."""
