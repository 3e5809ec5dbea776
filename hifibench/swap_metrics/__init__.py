"""Scoring batches of tensors from a training loop, with the engine's own stages."""
