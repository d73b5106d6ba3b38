"""P: how strongly the points are tied to each other in the data."""
