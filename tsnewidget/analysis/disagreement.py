"""How far each row's class differs from those of its nearest neighbours, which shows wrong labels."""

import numpy as np
from scipy import sparse

from tsnewidget.analysis.quality import NEIGHBORS
from tsnewidget.engine.data import Data
from tsnewidget.engine.neighbors import Neighbors
from tsnewidget.engine.neighbors.finder import places_in
from tsnewidget.inputs import Column
from tsnewidget.state.columns import voted


def disagreement(codes: np.ndarray, point_of_row: np.ndarray, neighbors: Neighbors) -> np.ndarray:
    """For each of n rows, the share of its neighbours' votes that go to another class than its own.

    Each of the 10 nearest points has one vote, which its identical rows share, and the row's own copies have
    one more. A row whose code is −1 has no vote. It gets NaN, and so does one that hears none.
    """
    rows = np.flatnonzero(codes >= 0)
    result = np.full(len(codes), np.nan)
    if not len(rows):
        return result
    points, classes = places_in(neighbors.order)[point_of_row[rows]], codes[rows]
    n_points = len(neighbors.order)
    members = sparse.csr_array((np.ones(len(rows)), (points, classes)), (n_points, classes.max() + 1))
    voters = np.bincount(points, minlength=n_points)

    agreeing = (members[points, classes] - 1) / np.maximum(voters[points] - 1, 1)
    votes = (voters[points] > 1).astype(np.float64)
    for nearest in neighbors.indices[points, :NEIGHBORS].T:
        is_listed = nearest != points  # given affinities may list fewer
        agreeing += is_listed * members[nearest, classes] / np.maximum(voters[nearest], 1)
        votes += is_listed & (voters[nearest] > 0)
    result[rows] = 1 - agreeing / np.where(votes > 0, votes, np.nan)
    return result


def suggested(classes: Column, rows: list[int], data: Data, neighbors: Neighbors) -> list[str]:
    """For each of `rows`, the class that its neighbours vote for; "" if that is its own."""
    places = places_in(neighbors.order)[data.point_of_row[rows]]
    votes = voted(classes, data.row_of_point[neighbors.order[neighbors.indices[places, :NEIGHBORS]]])
    return ["" if votes.text(at) == classes.text(row) else votes.text(at) for at, row in enumerate(rows)]
