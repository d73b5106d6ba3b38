"""What goes to the views, and how much of it."""

import json
import math
import types

import numpy as np
import pytest
from bokeh.models import Range1d
from numpy.testing import assert_allclose, assert_array_equal

from tsnewidget.state import Snapshot
from tsnewidget.widget.comm import transport
from tsnewidget.widget.comm.packets import pack, unpack


def decoded(frame):
    low, high = np.array(frame["low"]), np.array(frame["high"])
    return low + frame["levels"].reshape(len(low), -1).T / 65535 * (high - low)


def test_packets_carry_arrays_and_infinities():
    arrays = [np.arange(3, dtype=np.uint8), np.eye(2, 3).T, np.array([True, False]), np.empty(0)]
    found = unpack(pack({"é": [math.inf, None, np.float32(2)], "arrays": arrays}))
    assert found["é"] == [math.inf, None, 2]
    for array, original in zip(found["arrays"], arrays, strict=True):
        assert_array_equal(array, original.ravel())


@pytest.mark.parametrize("components", [1, 2, 3, 5])
@pytest.mark.parametrize("scale", [1e-6, 100])
def test_a_frame_is_within_half_a_level_of_the_map(components, scale):
    layout = (scale * np.random.default_rng(0).random((50, components))).astype(np.float32)
    assert_allclose(decoded(Snapshot(0, layout).frame), layout[:, :3], rtol=0, atol=0.51 * scale / 65535)


def test_the_last_map_is_in_the_saved_state(make):
    widget = make(max_iter=50).wait()
    saved = widget.get_state()
    assert unpack(saved["_saved_state"])["status"] == "finished"
    assert_allclose(
        decoded(unpack(saved["_saved_frame"])), widget.embedding, atol=np.ptp(widget.embedding) / 65535
    )


def test_a_watched_run_is_paced_until_someone_waits(make, listen, until):
    widget = make(speed=20, max_iter=20_000, autostart=False)
    view = listen(widget)
    widget.start()
    until(lambda: len(view.frames) > 5)
    assert widget.iteration < 100
    assert widget.wait(60).iteration == 20_000


def test_an_unwatched_run_is_not_paced_and_sends_nothing(make, until):
    widget, sent = make(speed=1, autostart=False), []
    widget.send = lambda *message: sent.append(message)
    widget.start()
    until(lambda: widget.status == "finished")
    assert not sent


def test_frames_fall_on_multiples_of_redraw_every(make, listen, until):
    widget = make(redraw_every=25, speed=500, max_iter=210, autostart=False)
    view = listen(widget)
    widget.start()
    until(lambda: widget.status == "finished")
    assert {frame["iteration"] % 25 for frame in view.frames} == {0}


def test_a_silent_view_is_sent_ever_less_and_then_nothing(make, listen, monkeypatch):
    widget = make(autostart=False).wait()
    view, channel = listen(widget, acknowledges=False), widget._transport
    clock = types.SimpleNamespace(now=transport.time.perf_counter())
    monkeypatch.setattr(transport, "time", types.SimpleNamespace(perf_counter=lambda: clock.now))
    megabytes = np.zeros(4 << 20, np.uint8)
    sent = []
    widget.send = lambda _, buffers: sent.append((clock.now, len(buffers[0])))
    for _ in range(86_400 * 4):
        clock.now += 0.25
        if channel.ready(0):
            channel.update({"frame": megabytes})
    times, sizes = np.transpose(sent)
    assert np.diff(times)[:6].max() <= 4
    assert (sizes[3:-1] / np.diff(times)[3:]).max() <= 2e6  # bytes a second, for VS Code's sake
    assert sizes.sum() < 300e6
    assert not channel.watched

    widget.send = view._receive
    view.request("ping")
    assert channel.ready(0)


def test_receipts_are_rare_and_an_old_one_lets_no_backlog_grow(make, listen, monkeypatch):
    widget = make(autostart=False).wait()
    view, channel = listen(widget), widget._transport
    clock = types.SimpleNamespace(now=transport.time.perf_counter())
    monkeypatch.setattr(transport, "time", types.SimpleNamespace(perf_counter=lambda: clock.now))

    def stream_for_two_seconds():
        view.updates.clear()
        for _ in range(32):
            clock.now += 1 / 16
            if channel.ready(0):
                channel.update({})
        return len(view.updates), [update["receipt"] for update in view.updates if update["receipt"]]

    count, receipts = stream_for_two_seconds()
    assert (count, len(receipts)) == (32, 4)
    view.acknowledges = False
    count, receipts = stream_for_two_seconds()
    assert count < 16
    channel.update({})
    view._send({"receipt": receipts[0]})
    assert not channel.ready(0)
    view._send({"receipt": max(update["receipt"] for update in view.updates)})
    assert channel.ready(0)


def test_the_first_step_with_a_change_is_sent_out_of_turn(make, listen, until):
    widget = make(speed=200, max_iter=10**6, autostart=False)
    view, widget._features.publisher._frame_interval = listen(widget), 1e6
    widget.start()
    until(lambda: widget.iteration > 10)
    widget.exaggeration = 2
    at = until(lambda: view.request("timeline")["changes"])[0]["iteration"]
    until(lambda: widget.iteration > at + 1)
    assert at + 1 in [frame["iteration"] for frame in view.frames]


def test_the_raster_keeps_its_ranges_beside_the_users_own(make, shared):
    widget = make(autostart=False)
    widget.figure.extra_y_ranges = {"mine": Range1d()}
    widget._repr_mimebundle_()
    plot = json.loads(shared(widget, "figure"))["doc"]["roots"][0]["attributes"]
    assert {name for name, _ in plot["extra_y_ranges"]["entries"]} == {"mine", "frame"}


def test_a_view_can_call_only_requests_and_assign_only_settings(make, listen):
    view = listen(make(autostart=False))
    with pytest.raises(RuntimeError, match="no request"):
        view.request("replace")
    with pytest.raises(RuntimeError, match="no parameter"):
        view.request("assign", name="figure", value=None)


def test_the_curve_knows_the_exaggeration_as_it_was_run(make, shared):
    widget = make(max_iter=60, early_exaggeration_iter=20, optimizer="classic", autostart=False)
    widget.step(30).wait().early_exaggeration_iter = 45
    widget.start().wait().early_exaggeration_iter = 5
    assert shared(widget.wait(), "saved_state")["curve"]["exaggerations"].tolist() == [12, 1, 1, 12, 1, 1]
