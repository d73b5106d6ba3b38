"""The searches of rows that stay sparse, by Euclidean or Manhattan distance."""
