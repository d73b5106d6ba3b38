"""The user's labels: a log of edits to the caller's columns, shared by all maps of the same rows.

The columns are what the log makes of the caller's. Undo goes back to an earlier log, and a cell that runs
again replaces its own edits in it. A file holds only the columns, and each comes in as one more edit.
"""
