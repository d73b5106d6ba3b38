"""Several maps of one data set, side by side."""
