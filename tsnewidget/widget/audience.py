"""What the worker asks of whoever shows its run."""

import math


class Audience:
    """All but `woken` is called on the worker's thread. As it stands here, nobody is watching."""

    def woken(self) -> None:
        """The caller has just given an order."""

    def pace(self) -> float:
        """The most iterations a second; 0 holds the run."""
        return math.inf

    def hush(self) -> float:
        """How long (s) the run rests after the first step with a change, so that this step is seen sooner."""
        return 0

    def stride(self) -> int:
        """The run stops to be looked at on every multiple of this."""
        return 1

    def stepped(self, steered: bool = False) -> None:
        """The map has moved or started afresh, and the run may be read.

        `steered` marks the first step with a changed parameter.
        """

    def progressed(self) -> None:
        """Time has passed. The run may be in mid-stage, and must not be read."""

    def resting(self) -> None:
        """The run is coming to rest, and may be read."""

    def save(self) -> None:
        """The snapshot and the state will stay as they are for a while."""
