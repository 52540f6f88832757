"""Corpora: the named ones, and users' own files."""
