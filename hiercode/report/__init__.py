"""Tables, figures and pages, for the experiments to fill from their result files."""
