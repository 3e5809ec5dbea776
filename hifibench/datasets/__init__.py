"""Datasets: each lists pairs of a source and a target frame."""
