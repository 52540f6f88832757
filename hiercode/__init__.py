"""Coding matrices and label-dependent term weighting for text classification."""

__version__ = "0.1.0"
