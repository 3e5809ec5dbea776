"""Forgery detectors."""
