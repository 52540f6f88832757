"""`hiercode serve`: the answers of a model over HTTP."""
