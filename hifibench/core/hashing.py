"""Keys made from values."""

import hashlib
import json
from typing import Any


def key_of(*parts: Any) -> str:
    """A 128-bit hash of JSON-like values, whatever the order of their mappings."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def seed_of(*parts: Any) -> int:
    return int(key_of(*parts)[:8], 16)
