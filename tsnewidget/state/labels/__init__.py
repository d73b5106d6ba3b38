"""The user's labels: a log of edits to the caller's columns, shared by all maps of the same rows."""
