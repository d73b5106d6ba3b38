"""What only Windows refuses."""

import pytest

from tsnewidget import TSNEWidget


def test_a_file_that_is_held_open_stays_whole_and_can_be_saved_later(blobs, tmp_path):
    widget, path = TSNEWidget(blobs[0], max_iter=5, autostart=False).wait(), tmp_path / "map.tsne"
    widget.save(path)
    before = path.read_bytes()
    with open(path, "rb"), pytest.raises(PermissionError):
        widget.step().wait().save(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
    widget.save(path)
    widget.close()
    assert TSNEWidget.load(path).iteration == 1
