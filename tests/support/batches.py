"""Pairs of ORL faces as a training loop holds them."""

import cv2
import numpy as np
import torch

from .faces import frame_of

_FACE = cv2.ellipse(np.zeros((192, 256, 1), np.uint8), (137, 115), (36, 44), 0, 0, 360, 1, -1)


def batch_of(people, as_tensors=True):
    """For each target's and source's person, their frames and a crude swap."""
    target = np.stack([frame_of(person) for person, _ in people])
    source = np.stack([frame_of(person, shot=2) for _, person in people])
    swap = np.where(_FACE, source // 2 + target // 2, target - target // 32)
    batch = {"swap": swap, "source": source, "target": target}
    if not as_tensors:
        return batch
    return {role: torch.from_numpy(own).permute(0, 3, 1, 2) / 255 for role, own in batch.items()}


def floats(figures):
    return {name: float(value) for name, value in figures.items()}
