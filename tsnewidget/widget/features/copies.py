"""The sets of identical rows, which lie on one spot and are drawn as one larger dot."""

from typing import Any

import numpy as np

_MOST_DRAWN = 2000


def copies(points: np.ndarray) -> dict[str, Any] | None:
    """The `Copies` of js/views/copies.js; None if all rows differ in their `points`."""
    counts = np.bincount(points)
    if len(counts) == len(points):
        return None
    rows = np.flatnonzero(counts[points] > 1)
    sizes = np.sort(counts[counts > 1])[::-1]
    return {
        "rows": rows[np.lexsort((points[rows], -counts[points[rows]]))].astype(np.uint32),
        "starts": np.append(0, np.cumsum(sizes)).astype(np.uint32),
        # Where all rows are repeated alike, none stands out.
        "growth": np.cbrt(sizes[sizes > counts.min()][:_MOST_DRAWN] / counts.min()).astype(np.float32),
    }
