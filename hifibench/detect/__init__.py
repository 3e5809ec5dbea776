"""Scoring single images and videos, face by face."""

from .api import detect
from .findings import Finding, Findings

__all__ = ["Finding", "Findings", "detect"]
