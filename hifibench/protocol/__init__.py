"""What a run measures, as validated data."""
