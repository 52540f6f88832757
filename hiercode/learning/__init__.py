"""The one way to fit: binary problems, a solver, an ensemble and a decision rule."""
