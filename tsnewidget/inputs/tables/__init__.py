"""Each kind of X as a matrix of features and columns to look at. `table.py` is what they share."""
