"""Queues of what a person should look at: texts worth labelling, unsure answers, doubtful and outdated labels."""
