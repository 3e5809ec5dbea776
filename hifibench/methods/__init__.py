"""Methods: each supplies one swap per pair."""
