"""The searches of distances that the caller gave, or that are not measured on coordinates."""
