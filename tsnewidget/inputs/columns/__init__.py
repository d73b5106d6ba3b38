"""One value for each row: what a column is for, how it is written, and pictures."""
