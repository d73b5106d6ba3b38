"""The map as a figure, a page or code."""
