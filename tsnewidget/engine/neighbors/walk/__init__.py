"""Improving on a cheap first search, by measuring the neighbours of each row's neighbours.

Each point has links to its few nearest, and to some that have it among theirs. A row follows the links of its
nearest, measures the points that they lead to, and goes on until none of its nearest is left to follow. The
links stay as they are meanwhile, so a row's answer does not depend on the threads.
"""
