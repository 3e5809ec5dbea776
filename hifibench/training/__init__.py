"""The training loop that detectors and generators share."""
