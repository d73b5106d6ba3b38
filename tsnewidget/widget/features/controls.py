"""What the views' controls show: the size of the map, and the view's settings."""

from collections.abc import Iterable

from tsnewidget.state import MapState
from tsnewidget.state.view_state import SETTINGS
from tsnewidget.widget.comm.store import Store


def share_controls(state: MapState, store: Store) -> None:
    def share(names: Iterable[str]) -> None:
        for name in SETTINGS.keys() & names:
            store.put(name, getattr(state.view, name))

    about = {
        "rows": state.n_rows,
        "components": state.source.requested.n_components,
        "note": state.table.note,
        # The slider ends where a slip of the hand cannot cost minutes. Its box takes more.
        "most_perplexity": int(min(state.source.max_perplexity, 500, max(100, 2e7 / state.n_rows))),
    }
    store.put("about", about)
    store.put("row_numbers", state.origin.rows)
    share(SETTINGS)
    state.changed.connect(share)
