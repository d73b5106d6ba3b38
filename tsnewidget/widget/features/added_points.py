"""Added rows, for the views to draw as diamonds."""

from tsnewidget.state.added_points import AddedPoints
from tsnewidget.widget.comm.store import Store


def share_added_points(added: AddedPoints, store: Store) -> None:
    def share() -> None:
        batches = [
            {"anchors": batch.anchors, "positions": batch.positions[:, :3], "serial": batch.serial}
            for batch in added.batches
        ]
        store.put("added", batches)

    share()
    added.changed.connect(share)
