"""Evaluators: each turns a face into a vector. Declaring one does not import torch."""
