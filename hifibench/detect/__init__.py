"""Scoring single files for forgery, face by face."""
