"""Asking questions of a map: what a point is, what a group has in common, and how it looks alone."""
