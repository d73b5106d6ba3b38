"""Gradient descent on the CPU: attraction along edges, repulsion through a tree, and the update."""
