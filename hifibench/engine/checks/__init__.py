"""Whether each result belongs to its target. Only positive evidence counts against it."""
