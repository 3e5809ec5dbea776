"""Files to RGB pixels and back."""
