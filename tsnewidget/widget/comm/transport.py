"""Messages to and from the views: replies to their requests, and updates no faster than they are taken."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

from tsnewidget.widget.comm.packets import pack, unpack
from tsnewidget.widget.comm.store import resend

Method = TypeVar("Method", bound=Callable[..., Any])

#: Views are asked for a receipt this often (s). Each has the page show a busy kernel and then an idle one,
#: which costs it as much as drawing a frame.
_RECEIPT_INTERVAL = 0.5
#: Updates that may go while a receipt is awaited, with the one that asks for it.
_MOST_UNSEEN = 2
#: A busy kernel hears no receipt, so updates go on at this interval (s) without any...
_BLIND_INTERVAL = 0.25
#: ...or at these bytes a second, a fifth of what VS Code can decode...
_BLIND_RATE = 2e6
#: ...and the wait doubles with each of these many bytes, since the server keeps them all for a closed tab.
_BLIND_BYTES = 32 << 20
_MOST_BLIND_BYTES = 8 * _BLIND_BYTES
_LEAST_COUNTED_BYTES = 64 << 10
#: A view that owes a receipt for this long (s) is not watching.
_PATIENCE = 1.0
_MOST_LATE_REPLIES = 8
_ECHO_DELAY = 0.05


def request(method: Method) -> Method:
    """Let views call a method as `app.request("name", keywords)`, less any leading underscore.

    It returns anything that `pack` takes, or a Future of that. What it raises reaches the caller as an Error.
    """
    method.is_request = True  # type: ignore[attr-defined]
    return method


class Transport:
    """Any thread may call it: views' messages arrive on one, and the worker sends on another."""

    def __init__(self, widget: Any) -> None:
        self._widget = widget
        self._handlers: dict[str, Callable[..., Any]] = {}
        self._lock = threading.Lock()  # for the counts of what was sent, and the replies that are owed
        self._asks = self._unseen = self._blind_bytes = self._latest_bytes = 0
        self._sent_at = self._asked_at = 0.0
        self._silent_since: float | None = None
        self._shown_at: float | None = None
        self._heard = False
        self._pending: set[str] = set()
        self._late_replies: deque[tuple[str, bytes]] = deque(maxlen=_MOST_LATE_REPLIES)
        widget.on_msg(self._receive)

    def serve(self, owners: Iterable[Any]) -> None:
        """From now on, answer requests with the methods of these objects."""
        self._handlers = {
            name.removeprefix("_"): getattr(owner, name)
            for owner in (self, *owners)
            for kind in type(owner).__mro__
            for name, method in vars(kind).items()
            if hasattr(method, "is_request")
        }

    def expect_view(self) -> None:
        """The widget has been displayed. Its view may be unable to say so, if the kernel stays busy."""
        self._shown_at = time.perf_counter()
        self._blind_bytes = 0

    @property
    def view_is_due(self) -> bool:
        return (
            not self._heard
            and self._shown_at is not None
            and time.perf_counter() - self._shown_at < _PATIENCE
        )

    @property
    def watched(self) -> bool:
        since = self._silent_since
        return self._heard and (since is None or time.perf_counter() - since < _PATIENCE)

    @property
    def reachable(self) -> bool:
        """Whether there may be a view at all."""
        return bool(self._heard or self._shown_at) and self._blind_bytes <= _MOST_BLIND_BYTES

    def ready(self, interval: float) -> bool:
        """Whether an update may go now, if they are to be at least `interval` seconds apart."""
        if not self.reachable:
            return False
        if self._unseen >= _MOST_UNSEEN:
            least = max(_BLIND_INTERVAL, self._latest_bytes / _BLIND_RATE)
            interval = max(interval, least * 2 ** (self._blind_bytes / _BLIND_BYTES))
        return time.perf_counter() - self._sent_at >= interval

    def update(self, news: dict[str, Any]) -> None:
        with self._lock:
            self._sent_at = now = time.perf_counter()
            asks = now - self._asked_at >= _RECEIPT_INTERVAL
            if asks:
                self._asks += 1
                self._asked_at, self._silent_since = now, self._silent_since or now
            self._unseen += asks or self._unseen > 0
            packet = pack(
                {"update": True, "receipt": asks and self._asks, "unheard": not self.watched, **news}
            )
            self._latest_bytes = len(packet)
            self._blind_bytes += max(len(packet), _LEAST_COUNTED_BYTES)
        self._widget.send({}, [packet])

    @request
    def ping(self, awaited: Sequence[str] = ()) -> list[str]:
        """Send again what other threads have replied, which some hosts drop. Returns the requests lost."""
        with self._lock:
            pending, late = set(self._pending), dict(self._late_replies)
        for request_id in late.keys() & awaited:
            self._widget.send({"again": True}, [late[request_id]])
        return [request_id for request_id in awaited if request_id not in pending | late.keys()]

    @request
    def echo(self) -> Future[None]:
        """A reply from another thread, once the kernel is idle again. A view learns whether those arrive."""
        reply: Future[None] = Future()
        threading.Timer(_ECHO_DELAY, reply.set_result, [None]).start()
        return reply

    @request
    def catch_up(self, awaited: Sequence[str]) -> bool:
        """For a view that hears no other thread. Returns whether any trait had changed."""
        changed = resend()  # first: a reply may tell of a value in the store
        self.ping(awaited)
        return changed

    def _receive(self, _: Any, content: Any, buffers: list[memoryview]) -> None:
        message = unpack(buffers[0])
        with self._lock:
            self._heard, self._blind_bytes, self._silent_since = True, 0, None
            # An old receipt comes from a view that lags. Any request stands in for one that was lost.
            if message.get("receipt", self._asks) == self._asks:
                self._unseen = 0
        if "request" in message:
            self._answer(message["id"], lambda: self._handle(message["request"], message["details"]))

    def _handle(self, name: str, details: dict[str, Any]) -> Any:
        if name not in self._handlers:
            raise ValueError(f"There is no request {name!r}.")
        return self._handlers[name](**details)

    def _answer(self, request_id: str, produce: Callable[[], Any]) -> None:
        try:
            reply = produce()
            if isinstance(reply, Future):
                self._pending.add(request_id)
                return reply.add_done_callback(lambda done: self._answer(request_id, done.result))
            packet = pack({"id": request_id, "reply": reply})
        except Exception as error:
            packet = pack({"id": request_id, "error": str(error) or type(error).__name__})
        with self._lock:
            if request_id in self._pending:
                self._pending.remove(request_id)
                self._late_replies.append((request_id, packet))
        self._widget.send({}, [packet])
