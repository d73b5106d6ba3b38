"""What can be read from a map and its data, with no widget."""
