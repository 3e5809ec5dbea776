"""The torch modules behind the evaluators."""
