"""Which map is best. KL plays no part, since it cannot be compared across perplexities."""

from collections.abc import Hashable, Sequence

import numpy as np


def ranks(scores: Sequence[tuple[float, float]], families: Sequence[Hashable]) -> list[int]:
    """1 for the best of each family: the least sum of places in the two scores, then the best first score."""
    table = np.nan_to_num(scores, nan=-1)
    rivals = np.array([[family == other for other in families] for family in families])
    places = ((table > table[:, None]).sum(axis=2) * rivals).sum(axis=1)
    keys = list(zip(places, -table[:, 0], strict=True))
    beaten_by = np.array([[other < key for other in keys] for key in keys]) & rivals
    return (1 + beaten_by.sum(axis=1)).tolist()
