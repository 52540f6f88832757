"""A trained model: its features, its file, and how `train` chooses it."""
