"""Coding matrices (Brank): arrays in, arrays out. A matrix has a row per class and a column per SVM."""
