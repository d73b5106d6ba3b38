"""Which parameter values hold at each iteration: the caller's, their schedule, and live changes."""

import copy
import dataclasses
import math
from typing import Any, NamedTuple

from tsnewidget.engine.affinities.gaussian import (
    NEIGHBORS_PER_PERPLEXITY,
    PERPLEXITY_PER_LISTED,
    neighbor_count,
)
from tsnewidget.engine.affinities.wide import FAR_NEIGHBORS
from tsnewidget.engine.data import Data
from tsnewidget.engine.forces.repulsion import METHODS, Repulsion
from tsnewidget.engine.memory import check_memory
from tsnewidget.engine.neighbors import tier
from tsnewidget.engine.optimizer.presets import Classic, or_auto, preset_for
from tsnewidget.engine.optimizer.step import Motion
from tsnewidget.parameters.declarations import (
    LIVE,
    MAX_TREE_COMPONENTS,
    Parameters,
    Schedule,
    checked_changes,
)

#: Up to here, summing every pair beats the tree.
EXACT_UP_TO = 600
#: Past here one exact iteration takes seconds.
MAX_EXACT_POINTS = 200_000
_PAIRS_PER_SECOND = 1e10


class Scales(NamedTuple):
    """All that P depends on besides the data."""

    perplexity: float
    global_perplexity: float | None

    def edges_per_point(self, max_neighbors: int) -> int:
        near = neighbor_count(self.perplexity, max_neighbors)
        wide = neighbor_count(self.global_perplexity or 0, max_neighbors)
        return max(near, min(wide, tier(near, max_neighbors) + FAR_NEIGHBORS))


class Settings(NamedTuple):
    """All that an iteration depends on, with nothing left to "auto"."""

    scales: Scales
    method: str
    theta: float  # 0 if the method is exact
    expansion_order: int
    dof: float
    motion: Motion

    @property
    def perplexity(self) -> float:
        return self.scales.perplexity

    @property
    def repulsion(self) -> Repulsion:
        return METHODS[self.method](self.theta, self.expansion_order, self.dof)


def _live_values(parameters: Parameters) -> dict[str, Any]:
    return {name: getattr(parameters, name) for name in LIVE}


def _usual_perplexity(data: Data) -> float:
    """30 rows, which are fewer distinct points where many rows repeat. A few heaps hardly count."""
    if data.n_points == data.n_rows:
        return 30.0
    rows_per_point = (data.counts / data.counts.min()).clip(max=10).mean()
    return max(10.0, 5.0 * round(30 / rows_per_point / 5))


class Scheduler:
    def __init__(self, parameters: Parameters, data: Data) -> None:
        self.requested = parameters.checked()
        self.fit_to(data)
        self.restart()

    def fit_to(self, data: Data) -> None:
        """Take the sizes that "auto" values and the limits depend on."""
        self._n_rows, self._n_points, self._max_neighbors = data.n_rows, data.n_points, data.max_neighbors
        self._usual_perplexity = _usual_perplexity(data)
        for entry in [{}, *(self.requested.schedule or {}).values()]:
            self._check_against_data(dataclasses.replace(self.requested, **entry))

    def restart(self) -> None:
        self._first = self.parameters = self.requested
        self.changes: Schedule = {}
        self._early_ended: int | None = None  # once it has, no "auto" brings the early phase back
        self._extended_to = 0  # how far changes have pushed the end of the run
        self._arrive(0)

    def state(self) -> dict[str, Any]:
        return copy.deepcopy(
            {
                "first": vars(self._first),
                "requested": _live_values(self.requested),
                "in_force": _live_values(self.parameters),
                "changes": sorted(self.changes.items()),
                "iteration": self.iteration,
                "early_ended": self._early_ended,
                "extended_to": self._extended_to,
            }
        )

    def restore(self, state: dict[str, Any]) -> None:
        """Take back the `state()` of a scheduler that had the same first parameters."""
        self.requested = self._first.checked(**state["requested"])
        self.parameters = self._first.checked(**state["in_force"])
        self.changes = {at: dict(entry) for at, entry in state["changes"]}
        self.iteration, self._extended_to = state["iteration"], state["extended_to"]
        self._early_ended = state["early_ended"]

    def keep_perplexity(self, used: float) -> None:
        """Go on with what "auto" stood for in a stored run. 0.3.0 had other rules for graphs and copies."""
        is_new = "perplexity" in self.changes.get(self.iteration, {})
        is_auto = self._first.perplexity == self.parameters.perplexity == self.requested.perplexity == "auto"
        if is_auto and not is_new and used != self.settings().perplexity:
            self._first, self.requested, self.parameters = (
                dataclasses.replace(each, perplexity=used)
                for each in (self._first, self.requested, self.parameters)
            )

    @property
    def _preset(self) -> Classic:
        return preset_for(self.parameters, self._n_points)

    @property
    def _early_iter(self) -> int:
        automatic = self._preset.early if self._early_ended is None else self._early_ended
        return or_auto(self.parameters.early_exaggeration_iter, automatic)

    @property
    def max_iter(self) -> int:
        end, preset = self.parameters.max_iter, self._preset
        if isinstance(end, str):
            planned = (at + preset.settling for at in self._first.schedule or {})
            end = max([preset.length(self._early_iter), *planned])
        return max(end, self._extended_to)

    @property
    def finished(self) -> bool:
        return self.iteration >= self.max_iter

    def steps_to_next_change(self) -> int:
        stops = [self.max_iter, self._early_iter, *(self._first.schedule or {})]
        return min(stop - self.iteration for stop in stops if stop > self.iteration)

    def count_steps(self, steps: int) -> None:
        if self._early_ended is None and self.iteration + steps >= self._early_iter:
            self._early_ended = max(self.iteration, self._early_iter)
        self._arrive(self.iteration + steps)

    def _arrive(self, iteration: int) -> None:
        self.iteration = iteration
        if entry := (self._first.schedule or {}).get(iteration):
            self.parameters = dataclasses.replace(self.parameters, **entry)

    def check(self, changes: dict[str, Any]) -> dict[str, Any]:
        changes = checked_changes(changes)
        changed = self.parameters.checked(**changes)
        self._check_against_data(changed)
        now, then = (self._scales(p).edges_per_point(self._max_neighbors) for p in (self.parameters, changed))
        if tier(then, self._max_neighbors) > tier(now, self._max_neighbors):
            check_memory(self._n_points, then, changed.n_components)
        return changes

    def change(self, changes: dict[str, Any]) -> None:
        changes = self.check(changes)
        self.requested = dataclasses.replace(self.requested, **changes)
        before = self.values()
        # Giving the number that "auto" stands for changes nothing yet, but the optimiser may change next.
        given = vars(self.parameters) | {"max_iter": None if self._extended_to else self.parameters.max_iter}
        news = {name: value for name, value in changes.items() if value != given[name]}
        news = {name: new for name, new in news.items() if name != "perplexity" or new != before[name]}
        if not news:
            return
        can_extend = self.finished or self._extended_to or self.parameters.max_iter == "auto"
        self.parameters = dataclasses.replace(self.parameters, **news)
        self.changes[self.iteration] = self.changes.get(self.iteration, {}) | news
        now, is_early = self.values(), self.iteration < self._early_iter
        takes_effect = any(
            now[name] != before[name] for name in news if is_early or not name.startswith("early_")
        )
        if "max_iter" in news:
            self._extended_to = 0
        elif takes_effect and can_extend:
            since = self._early_iter if "early_exaggeration_iter" in news else 0
            self._extended_to = max(self.iteration, since) + self._preset.settling

    def replay(self) -> Parameters:
        """The parameters of a fresh run that ends on the present map; before any step, on the last."""
        end = self.iteration or self.max_iter
        planned, schedule = self._first.schedule or {}, {}
        for at in sorted({*planned, *self.changes}):
            entry = planned.get(at, {}) | self.changes.get(at, {})
            entry.pop("max_iter", None)
            if entry and at < end:
                schedule[at] = entry
        return dataclasses.replace(self._first, max_iter=end, schedule=schedule or None)

    def values(self) -> dict[str, Any]:
        now, preset = self.parameters, self._preset
        return _live_values(now) | {
            **(self._scales(now)._asdict() if now.affinities is None else {}),
            "optimizer": preset.name,
            "expansion_order": self._expansion_order,
            "max_iter": self.max_iter,
            "early_exaggeration": preset.early_exaggeration,
            "exaggeration": preset.exaggeration,
            "early_exaggeration_iter": self._early_iter,
            "early_momentum": or_auto(now.early_momentum, preset.momentum),
            "momentum": or_auto(now.momentum, preset.momentum),
        }

    def motions(self, steps: int) -> list[Motion]:
        """Those of the next steps, which lie before the next change."""
        preset, early = self._preset, self._early_iter
        if self.iteration >= early:
            first = [preset.first_late_motion()] * (self.iteration == early)
            return [*first, *[preset.motion(0.0)] * steps][:steps]
        return [preset.motion(1 - (self.iteration + step) / early) for step in range(steps)]

    def settings(self) -> Settings:
        now, method = self.parameters, self._method(self.parameters)
        theta = now.theta * (method != "exact")
        return Settings(self._scales(now), method, theta, self._expansion_order, now.dof, *self.motions(1))

    @property
    def _expansion_order(self) -> int:
        """A ball tree has no expansions."""
        return self.parameters.expansion_order * (self.parameters.n_components <= MAX_TREE_COMPONENTS)

    def _method(self, parameters: Parameters) -> str:
        if parameters.theta == 0:
            return "exact"
        if parameters.method == "auto":
            tree = "dual_tree" if parameters.n_components <= MAX_TREE_COMPONENTS else "barnes_hut"
            return "exact" if self._n_points <= EXACT_UP_TO else tree
        return parameters.method

    def _scales(self, parameters: Parameters) -> Scales:
        is_short = self._max_neighbors < self._n_points - 1
        share = PERPLEXITY_PER_LISTED if is_short else 1 / NEIGHBORS_PER_PERPLEXITY
        narrow = or_auto(
            parameters.perplexity, min(self._usual_perplexity, max(1.0, share * self._max_neighbors))
        )
        return Scales(narrow, or_auto(parameters.global_perplexity, max(narrow, self._n_points / 100)))

    @property
    def max_perplexity(self) -> float:
        """As many as the other points, or as a given graph's longest row lists."""
        return max(1, self._max_neighbors)

    def _check_scale(self, name: str, perplexity: float | None) -> None:
        n, largest = self._n_points, int(self.max_perplexity)
        if perplexity is None or perplexity <= self.max_perplexity:
            return
        if self._max_neighbors < n - 1:
            need = (
                f"{math.ceil(perplexity)} neighbours of each row, but the graph gives {self._max_neighbors}"
            )
        elif perplexity < self._n_rows and (2 * n > self._n_rows or perplexity >= self._n_rows - 1):
            return  # as in scikit-learn, where copies count. The ties are then all alike.
        else:
            need = f"more than {perplexity:g} {'distinct ' * (n < self._n_rows)}rows, but X has {n}"
        raise ValueError(f"{name}={perplexity:g} needs {need}. Use {largest} or less, or leave it out.")

    def _check_against_data(self, parameters: Parameters) -> None:
        n = self._n_points
        for name, perplexity in self._scales(parameters)._asdict().items():
            self._check_scale(name, perplexity)
        if self._method(parameters) == "exact" and n > MAX_EXACT_POINTS:
            seconds = n * n / _PAIRS_PER_SECOND
            cause = "theta=0" if parameters.theta == 0 else "method='exact'"
            raise ValueError(
                f"{cause} sums every pair of {n:,} points, about {seconds:,.0f} s per iteration. "
                f"The limit is {MAX_EXACT_POINTS:,} points. Use a tree method with theta above 0."
            )
