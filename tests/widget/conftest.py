"""Widgets with no browser: a `Listener` stands where a view would."""

import base64
import contextlib
import gzip
import itertools
import re
import time

import pytest

import tsnewidget
from tsnewidget import TSNEWidget
from tsnewidget.widget.comm.packets import pack, unpack


def _until(condition):
    deadline = time.perf_counter() + 60
    while not (result := condition()):
        assert time.perf_counter() < deadline, "It never happened."
        time.sleep(0.002)
    return result


class Listener:
    def __init__(self, widget, acknowledges=True):
        self.updates, self.acknowledges = [], acknowledges
        self._widget, self._replies, self._ids = widget, {}, itertools.count()
        widget.send = self._receive
        self.request("greet", frame=-1)

    def request(self, name, /, **details):
        request_id = str(next(self._ids))
        self._send({"request": name, "id": request_id, "details": details})
        answer = _until(lambda: self._replies.get(request_id))
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return answer["reply"]

    @property
    def frames(self):
        return [update["frame"] for update in self.updates if "frame" in update]

    def _send(self, message):
        self._widget._handle_custom_msg({}, [memoryview(pack(message))])

    def _receive(self, _, buffers):
        message = unpack(buffers[0])
        if "update" not in message:
            self._replies[message["id"]] = message
            return
        self.updates.append(message)
        if self.acknowledges and message["receipt"]:
            self._send({"receipt": message["receipt"]})


@pytest.fixture
def until():
    return _until


@pytest.fixture
def shared():
    """A value as the views get it."""
    return lambda widget, name: unpack(widget.get_state(f"_{name}")[f"_{name}"])


@pytest.fixture
def exported(tmp_path):
    """The values in a widget's page."""

    def exported(widget, **options):
        widget.save_html(tmp_path / "map.html", **options)
        content = re.search('id="content">(.*?)<', (tmp_path / "map.html").read_text("utf-8"))[1]
        return unpack(gzip.decompress(base64.b64decode(content)))

    return exported


@pytest.fixture
def listen():
    return Listener


@pytest.fixture
def closing():
    """Returns the widget or comparison that it is given, and closes it after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda made: stack.enter_context(contextlib.closing(made))


@pytest.fixture
def make(blobs, closing):
    """Makes widgets, on the blobs unless X is given."""
    return lambda X=blobs[0], **keywords: closing(TSNEWidget(X, **keywords))


@pytest.fixture
def compare(blobs, closing):
    return lambda X=blobs[0], **keywords: closing(tsnewidget.compare(X, **{"max_iter": 40} | keywords))
