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


class Wire:
    """Stands in for a widget: it notes what its transport sends, by a clock that the test moves."""

    def __init__(self, monkeypatch):
        self.now, self.sent = 1.0, []
        monkeypatch.setattr(transport, "time", types.SimpleNamespace(perf_counter=lambda: self.now))
        self.transport = transport.Transport(self)
        self.answer(receipt=0)

    def on_msg(self, receive):
        self.answer = lambda **message: receive(self, {}, [pack(message)])

    def send(self, _, packets):
        self.sent.append((self.now, len(packets[0]), unpack(packets[0])["receipt"]))

    def stream(self, news, seconds, interval, acknowledges=False):
        """The time, the size and the receipt asked for, of each update that goes."""
        self.sent = []
        for _ in range(round(seconds / interval)):
            self.now += interval
            if self.transport.ready(0):
                self.transport.update(news)
                if acknowledges and (receipt := self.sent[-1][2]):
                    self.answer(receipt=receipt)
        return np.transpose(self.sent)


def test_a_silent_view_is_sent_ever_less_and_then_nothing(monkeypatch):
    wire = Wire(monkeypatch)
    times, sizes, receipts = wire.stream({"frame": np.zeros(4 << 20, np.uint8)}, 86_400, 0.25)
    assert np.diff(times)[:6].max() <= 4
    assert (sizes[3:-1] / np.diff(times)[3:]).max() <= 2e6  # bytes a second, for VS Code's sake
    assert sizes.sum() < 300e6
    assert not wire.transport.watched
    wire.answer(receipt=receipts.max())
    assert wire.transport.ready(0)


def test_receipts_are_rare_and_an_old_one_lets_no_backlog_grow(monkeypatch):
    wire = Wire(monkeypatch)
    *_, receipts = wire.stream({}, 2, 1 / 16, acknowledges=True)
    assert (len(receipts), np.count_nonzero(receipts)) == (32, 4)
    *_, receipts = wire.stream({}, 2, 1 / 16)
    assert len(receipts) < 16
    wire.transport.update({})
    wire.answer(receipt=receipts[receipts > 0][0])
    assert not wire.transport.ready(0)
    wire.answer(receipt=max(receipt for *_, receipt in wire.sent))
    assert wire.transport.ready(0)


def test_the_first_step_with_a_change_is_sent_out_of_turn(make, listen, until):
    """At this pace only about every tenth step has a frame in its turn."""
    widget = make(speed=600, max_iter=10**6, autostart=False)
    view = listen(widget)
    widget.start()
    for exaggeration in range(2, 9):
        since = widget.iteration
        until(lambda since=since: widget.iteration > since + 40)
        widget.exaggeration = exaggeration
    widget.step(2).wait()
    changes = view.request("timeline")["changes"]
    assert len(changes) == 7
    assert {change["iteration"] + 1 for change in changes} <= {frame["iteration"] for frame in view.frames}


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
