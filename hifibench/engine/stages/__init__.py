"""The stages that a frame passes, each taking a batch and returning it."""
