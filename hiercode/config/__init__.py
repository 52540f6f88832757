"""Settings, checked once at the edge."""
