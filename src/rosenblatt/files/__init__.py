"""Readers for tables and LIBSVM, features, and the model file."""
