"""Types and pure functions that every layer shares."""
