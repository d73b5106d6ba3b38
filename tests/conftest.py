"""Fixtures for any test."""

import numpy as np
import pytest

# They need set-ups of their own, which tasks.py makes.
collect_ignore = ["hosts"]


@pytest.fixture
def blobs():
    """300 rows in three clusters, far apart and in order, and their labels."""
    labels = np.repeat([0, 1, 2], 100)
    return np.random.default_rng(0).normal(size=(300, 8)) + 8 * np.eye(3, 8)[labels], labels
