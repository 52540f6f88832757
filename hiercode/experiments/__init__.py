"""The experiments, a package each, and the one runner that drives them all."""
