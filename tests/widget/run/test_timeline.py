"""What the timeline keeps."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

FRAME_BYTES = 300 * 2 * 2


def test_a_kept_frame_is_the_map_of_its_iteration(make, listen, shared):
    view = listen(make(max_iter=100).wait())
    frame = view.request("past_frame", iteration=40)
    then = make(max_iter=frame["iteration"]).wait()
    assert abs(frame["iteration"] - 40) <= 5
    assert_array_equal(frame["levels"], shared(then, "saved_frame")["levels"])


def test_frames_span_the_run_within_the_budget(make, listen):
    widget = make(replay_megabytes=20 * FRAME_BYTES / 1e6).wait()
    view = listen(widget)
    for most in (20, 5):
        widget.replay_megabytes = most * FRAME_BYTES / 1e6
        kept = view.request("timeline")["iterations"]
        assert most / 2 <= len(kept) <= most
        assert kept[0] == 0
        assert np.diff([*kept, widget.iteration]).max() <= 2 * widget.iteration / most + 10
        assert (
            sum(view.request("past_frame", iteration=at)["levels"].nbytes for at in kept)
            <= most * FRAME_BYTES
        )
    widget.replay_megabytes = 0
    assert view.request("past_frame", iteration=0) is None
    with pytest.raises(ValueError, match="replay_megabytes=-1"):
        widget.replay_megabytes = -1


def test_planned_and_live_changes_are_marked_until_a_restart(make, listen):
    widget = make(schedule={20: {"theta": 0.3}, 900: {"theta": 0.1}}, autostart=False).step(33).wait()
    widget.perplexity = 9
    view = listen(widget.step(20).wait())
    before = view.request("timeline")
    assert before["changes"] == [
        {"iteration": 20, "last": 20, "values": {"theta": [0.5, 0.3]}},
        {"iteration": 33, "last": 33, "values": {"perplexity": [30, 9]}},
    ]
    widget.max_iter = 12
    widget.restart().wait()
    after = view.request("timeline")
    assert (after["changes"], after["iterations"][0]) == ([], 0)
    assert after["serial"] != before["serial"]
    assert after["iterations"][-1] <= 12


def test_a_drag_is_one_mark_and_the_next_drag_another(make, listen):
    widget = make(autostart=False)
    view = listen(widget)
    for theta, drag in [(0.4, 1), (0.3, 1), (0.2, 1), (0.6, 2), (0.7, 2), (0.8, None), (0.9, None)]:
        widget.step(5).wait()
        view.request("assign", name="theta", value=theta, drag=drag)
    marks = [
        (it["iteration"], it["last"], *it["values"]["theta"]) for it in view.request("timeline")["changes"]
    ]
    assert marks == [(5, 15, 0.5, 0.2), (20, 25, 0.2, 0.7), (30, 30, 0.7, 0.8), (35, 35, 0.8, 0.9)]
