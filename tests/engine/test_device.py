import numpy as np
import pytest

from tsnewidget import TSNE


def test_cuda_is_refused_and_not_quietly_run_on_the_cpu():
    with pytest.raises(ValueError, match="device='cuda' is not available"):
        TSNE(device="cuda").fit(np.eye(9))
