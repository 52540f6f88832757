"""What a run needs of its machine: files, locks, signals, notices and workers."""
