"""The content-addressed store that lets a run skip finished work."""
