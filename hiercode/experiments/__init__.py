"""Each experiment plans units, runs them and merges their results; one runner drives them all."""
