"""The corpora that configs name."""
