"""Run folders, and what can be concluded from them."""
