"""What the views' controls show: the size of the map, the view's settings, and each one's help and range."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from tsnewidget.engine.optimizer.presets import preset_for
from tsnewidget.parameters.declarations import DECLARATIONS, LIVE, MAX_TREE_COMPONENTS, SCALES
from tsnewidget.parameters.rules import Choice, Number
from tsnewidget.state import MapState
from tsnewidget.state.view_state import OF_THE_COLORING, SETTINGS
from tsnewidget.widget.comm.store import Store


def share_controls(state: MapState, store: Store) -> None:
    def share(names: Iterable[str]) -> None:
        # Of a palette and a range, views get only the colours.
        for name in SETTINGS.keys() & set(names) - set(OF_THE_COLORING):
            store.put(name, getattr(state.view, name))

    about = {
        "rows": state.n_rows,
        "components": state.source.requested.n_components,
        "has_data": state.source.has_data,
        "note": state.table.note,
        "largest_perplexity": int(state.source.max_perplexity),
        # The slider ends where a slip of the hand cannot cost minutes. Its box takes more.
        "most_perplexity": int(min(state.source.max_perplexity, 500, max(100, 2e7 / state.n_rows))),
    }
    declarations = {name: declared(DECLARATIONS[name].help, DECLARATIONS[name].rule) for name in LIVE}
    declarations |= {name: declared(**field.metadata) for name, field in SETTINGS.items()}
    store.put("about", about)
    store.in_page["about"] = lambda: about | {"note": state.table.summary}  # it names no column left out
    store.put("declarations", declarations)
    store.put("row_numbers", state.origin.rows)
    share(SETTINGS)
    state.changed.connect(share)


def inapplicable(state: MapState) -> dict[str, str]:
    """Why a control can change nothing in the run as it stands, by its attribute. It goes out of use."""
    report = state.source.report
    reasons: dict[str, str] = {}
    if report.requested.affinities is not None:
        reasons |= dict.fromkeys(SCALES, "The affinities are given.")
    if report.settings.method == "exact":
        reasons["expansion_order"] = "Exact forces have no far cells."
    if report.values["early_exaggeration_iter"] == 0:
        reasons |= dict.fromkeys(["early_exaggeration", "early_momentum"], "This run has no early phase.")
    if report.requested.n_components > MAX_TREE_COMPONENTS:
        only_choice = f"The only choice above {MAX_TREE_COMPONENTS} dimensions."
        reasons |= dict.fromkeys(["optimizer", "expansion_order"], only_choice)
    return reasons


def needs_restart(state: MapState) -> bool:
    """Whether a change to the early phase came too late for its full effect."""
    report = state.source.report
    end = report.values["early_exaggeration_iter"]
    fading = end * preset_for(report.requested, state.n_rows).hold
    return any(
        name.startswith("early_") and at >= max(1, fading if name == "early_exaggeration" else end)
        for at, changes in report.changes.items()
        for name in changes
    )


def declared(help: str, rule: Any = None) -> dict[str, Any]:
    """The `Declaration` of js/ui/parse-value.js. A view checks a range or a list, and Python the rest."""
    limits = dataclasses.asdict(rule) | {"valid": rule.valid} if isinstance(rule, Number | Choice) else {}
    return {"help": help.partition("\n")[0]} | limits
