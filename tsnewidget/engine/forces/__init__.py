"""The forces on the points of a map: attraction along the edges of P, and repulsion among all."""
