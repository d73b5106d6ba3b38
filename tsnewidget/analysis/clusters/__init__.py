"""Clusters in the data's neighbour graph, how stable they are, and their names. Start at `labelling.py`."""
