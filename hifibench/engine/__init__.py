"""Runs a protocol: frames to faces to features to columns."""
