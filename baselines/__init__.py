"""Reference generators."""
