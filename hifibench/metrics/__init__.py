"""Arithmetic on features: no files and no torch."""
