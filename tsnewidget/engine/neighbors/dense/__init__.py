"""The searches of dense points, by Euclidean or Manhattan distance."""
