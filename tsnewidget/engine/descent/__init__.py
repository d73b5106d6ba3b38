"""Gradient descent: attraction along edges, repulsion through a tree, and the update."""
