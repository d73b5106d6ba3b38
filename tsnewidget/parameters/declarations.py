"""The parameters of a run, declared once for the estimator, the widget and its controls."""

import dataclasses
import inspect
import math
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse

from tsnewidget.parameters.metric_names import checked_keywords, checked_metric
from tsnewidget.parameters.rules import Choice, Custom, Number, Rule, refuse_network, without_accessors
from tsnewidget.parameters.suggestions import refuse_unknown

Schedule = dict[int, dict[str, Any]]

MAX_COMPONENTS = 50
MAX_TREE_COMPONENTS = 3
#: What sets the widths of P's Gaussians.
SCALES = ("perplexity", "global_perplexity")
_MAX_ITER = 1_000_000_000

#: The settings of van der Maaten (2014).
PAPER: dict[str, Any] = {
    "pca_components": 50,
    "perplexity": 50,
    "neighbors": "vp_tree",
    "method": "barnes_hut",
    "theta": 0.5,
    "expansion_order": 0,
    "init": "random",
    "optimizer": "classic",
    "learning_rate": 200,
    "early_momentum": 0.5,
    "momentum": 0.8,
    "max_step": math.inf,
    "early_exaggeration": 12,
    "early_exaggeration_iter": 250,
    "max_iter": 1000,
}


@dataclasses.dataclass(frozen=True)
class Declaration:
    default: Any
    rule: Rule
    #: A control shows the first line, and the reference all of them.
    help: str
    #: Whether it may change during a run: from a control, from Python or through `schedule`.
    live: bool


def _declare(default: Any, rule: Rule, help: str, *, live: bool = False) -> Any:
    return dataclasses.field(default=default, metadata={Declaration: Declaration(default, rule, help, live)})


def _init(name: str, value: Any) -> Any:
    if value is None or np.isscalar(value):
        return Choice(("pca", "random"))(name, value)
    try:
        return np.array(value, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"init must be 'pca', 'random' or an array of numbers ({error}).") from None


def _affinities(name: str, value: Any) -> Any:
    """A matrix is copied once: the copy is read-only, and so known again."""
    value = without_accessors(name, value)
    if isinstance(value, str | None) or (
        isinstance(value, sparse.csr_array) and not value.data.flags.writeable
    ):
        return value
    refuse_network(name, value)
    try:
        given = value if sparse.issparse(value) else np.asarray(value, np.float64)
        if given.ndim != 2:
            raise ValueError(f"its shape is {given.shape}")
        matrix = sparse.csr_array(given, dtype=np.float64, copy=True)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must be a square matrix of similarities, or a key of obsp ({error})."
        ) from None
    matrix.sum_duplicates()
    matrix.data.flags.writeable = False
    return matrix


def _schedule(name: str, value: Any) -> Schedule | None:
    if value is None:
        return None
    if not isinstance(value, Mapping) or not all(isinstance(entry, Mapping) for entry in value.values()):
        raise ValueError(f"{name} must map iterations to changes, such as {{400: {{'perplexity': 50}}}}.")
    iteration = Number(0, _MAX_ITER, whole=True)
    entries = {iteration("A schedule's iteration", at): checked_changes(entry) for at, entry in value.items()}
    return dict(sorted(entries.items()))


def _seed(name: str, value: Any) -> int:
    # Anything but a number is drawn from once, so that the run can be restarted and replayed.
    if value is None or isinstance(value, np.random.RandomState | np.random.Generator):
        return int.from_bytes((value or np.random.default_rng()).bytes(4))
    return Number(0, 2**32 - 1, whole=True, also=(None,))(name, value)


def _jobs(name: str, value: Any) -> int | None:
    if value == 0:
        raise ValueError("n_jobs=0 leaves no thread to work. Use a positive number, or -1 for every core.")
    return Number(-1024, 1024, whole=True, also=(None,))(name, value)


def _device(name: str, value: Any) -> str:
    if Choice(("cpu", "cuda"))(name, value) == "cuda":
        raise ValueError("device='cuda' is not available: this version has no GPU path. Leave it out.")
    return "cpu"


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Parameters:
    """What a map depends on besides the data."""

    n_components: int = _declare(
        2,
        Number(1, MAX_COMPONENTS, whole=True),
        "The map's dimensions.",
    )
    perplexity: float | str = _declare(
        "auto",
        Number(1, also=("auto",)),
        "About how many neighbours each point keeps close.\n"
        "'auto' is 30, or (n − 1) / 3 if that is less, where n counts the distinct rows. Where most rows "
        "repeat, it is lowered in steps of 5, at most to 10, so that it still spans about 30 rows.",
        live=True,
    )
    global_perplexity: float | str | None = _declare(
        None,
        Number(1, also=("auto", None)),
        "A second, wide perplexity, which keeps the arrangement of clusters. 'auto' is n / 100, or the "
        "perplexity if that is more.",
        live=True,
    )
    theta: float = _declare(
        0.5,
        Number(0, 1),
        "Accuracy against speed: 0 gives exact forces, and more is faster and rougher.",
        live=True,
    )
    early_exaggeration: float | str = _declare(
        12,
        Number(0.1, 1000, also=("auto",)),
        "Multiplies the attraction in the early phase, in which clusters form.\n"
        "'auto' is 12, or `exaggeration` if that is more.",
        live=True,
    )
    early_exaggeration_iter: int | str = _declare(
        "auto",
        Number(0, _MAX_ITER, whole=True, also=("auto",)),
        "The length of the early phase.\n"
        "'auto' is 200, or 250 with the classic optimiser or a given learning rate.",
        live=True,
    )
    exaggeration: float | None = _declare(
        1,
        Number(0.1, 1000, also=(None,)),
        "Multiplies the attraction after the early phase: more gives tighter clusters.",
        live=True,
    )
    dof: float = _declare(
        1,
        Number(0.1, 100),
        "The tails of the map's kernel, (1 + d² / dof)^−dof: less splits clusters into finer ones.",
        live=True,
    )
    max_iter: int | str = _declare(
        "auto",
        Number(1, _MAX_ITER, whole=True, also=("auto",)),
        "All iterations, the early phase included. There is no early stopping.\n"
        "'auto' falls from 600 at 2,000 rows to 250 at 15,000, and is 1,000 with the classic optimiser or a "
        "given learning rate. It runs 250 past the last change, as a finished map does too.",
        live=True,
    )
    optimizer: str = _declare(
        "multiscale",
        Choice(("multiscale", "classic")),
        "'multiscale' also moves whole regions, and needs far fewer iterations than the papers' descent.\n"
        "Above three dimensions it is always 'classic'.",
        live=True,
    )
    learning_rate: float | str = _declare(
        "auto",
        Number(0.001, 1e9, also=("auto",)),
        "The step size. 'auto' follows the number of points and the exaggeration.\n"
        "That is n / (4 · exaggeration). A number means what it does in scikit-learn.",
        live=True,
    )
    method: str = _declare(
        "auto",
        Choice(("auto", "dual_tree", "barnes_hut", "exact")),
        "How the repulsion between all pairs of points is summed.\n"
        "'auto' is 'exact' up to 600 points, and else 'dual_tree', or 'barnes_hut' above three dimensions.",
        live=True,
    )
    expansion_order: int = _declare(
        3,
        Choice((0, 3)),
        "What stands for the points of a far cell: 0 is their centre of mass, and 3 a third-order series.",
        live=True,
    )
    early_momentum: float | str = _declare(
        "auto",
        Number(0, 0.99, also=("auto",)),
        "The share of each step that carries over to the next, in the early phase.",
        live=True,
    )
    momentum: float | str = _declare(
        "auto",
        Number(0, 0.99, also=("auto",)),
        "The share of each step that carries over to the next, after the early phase.",
        live=True,
    )
    max_step: float | str = _declare(
        "auto",
        Number(0.001, also=("auto",)),
        "The most that a coordinate moves in one iteration.\n"
        "'auto' is 5, or less in the multiscale early phase. `math.inf` sets no limit.",
        live=True,
    )
    neighbors: str = _declare(
        "auto",
        Choice(("auto", "vp_tree", "brute", "approximate")),
        "How neighbours are found. 'vp_tree' and 'brute' are exact.",
    )
    metric: Any = _declare(
        "euclidean",
        Custom("a name of scikit-learn or SciPy, a function of two rows, or 'precomputed'", checked_metric),
        "The distance between two rows. With 'precomputed', X holds the distances.",
    )
    metric_params: dict[str, Any] | None = _declare(
        None,
        Custom("a dict, or None", checked_keywords),
        "Keywords for the metric, such as {'p': 3} for 'minkowski'.",
    )
    affinities: Any = _declare(
        None,
        Custom("a matrix, an obsp key, 'precomputed' or None", _affinities),
        "Similarities between the rows, which stand in for P. With 'precomputed', X holds them.",
    )
    features: Any = _declare(
        None,
        Custom("names, or None", without_accessors),  # only the input can tell whether they exist
        "Which columns of a frame, or which obsm key (or 'X') of an AnnData, are mapped.\n"
        "A frame's may be categories, booleans and dates too.",
    )
    standardize: bool | str = _declare(
        "auto",
        Choice(("auto", False, True)),
        "Give each feature unit variance first. 'auto' does so for a frame with columns in unlike units.",
    )
    pca_components: int | None = _declare(
        None,
        Number(1, whole=True, also=(None,)),
        "Reduce to this many principal components first. By default the data is used as given.",
    )
    init: Any = _declare(
        "pca",
        Custom("'pca', 'random' or an array", _init),
        "The starting layout. An array has one row for each of X, and is never written to.",
    )
    schedule: Schedule | None = _declare(
        None,
        Custom("a dict, or None", _schedule),
        "Changes of live parameters by iteration, such as {400: {'perplexity': 50}}.\n"
        "An entry applies once that many iterations are done.",
    )
    random_state: Any = _declare(
        0,
        Custom("a whole number, a NumPy generator or None", _seed),
        "Seeds init='random', and the slight jitter of the other starts.",
    )
    n_jobs: int | None = _declare(
        -1,
        Custom("a whole number other than 0, or None", _jobs),
        "Threads: -1 is every core that this process may use, -2 all but one, and None is 1.",
    )
    device: str = _declare(
        "cpu",
        Custom("'cpu'", _device),
        "Where the work is done. There is no GPU path yet.",
    )

    def __new__(cls, *_: Any, **keywords: Any) -> Self:
        # A subclass may have keywords of its own, or take any and pass them on.
        if keywords.keys() - DECLARATIONS.keys() and not passes_keywords_on(cls):
            refuse_unknown(keywords, list(inspect.signature(cls.__init__).parameters)[1:])
        return super().__new__(cls)

    def checked(self, **changes: Any) -> "Parameters":
        """A copy with `changes` made and every value in range and in plain form; it shares no state."""
        refuse_unknown(changes, NAMES)
        parameters = Parameters(**_plain({name: getattr(self, name) for name in NAMES} | changes))
        for entry in [{}, *(parameters.schedule or {}).values()]:
            _check_method(entry.get("method", parameters.method), parameters.n_components)
            _check_affinities(vars(parameters) | entry)
        return parameters


DECLARATIONS: dict[str, Declaration] = {
    field.name: field.metadata[Declaration] for field in dataclasses.fields(Parameters)
}
NAMES = tuple(DECLARATIONS)
LIVE = tuple(name for name, declared in DECLARATIONS.items() if declared.live)


def passes_keywords_on(kind: type[Parameters]) -> bool:
    """Whether its `__init__` ends in `**keywords`."""
    return inspect.getfullargspec(kind.__init__).varkw is not None


def checked_changes(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Changes to a run under way, in plain form."""
    refuse_unknown(changes, NAMES)
    for name in changes:
        if name not in LIVE:
            raise ValueError(f"{name} cannot change during a run. These can: {', '.join(LIVE)}.")
    return _plain(changes)


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: DECLARATIONS[name].rule(name, value) for name, value in values.items()}


def _check_method(method: str, n_components: int) -> None:
    if n_components > MAX_TREE_COMPONENTS and method == "dual_tree":
        raise ValueError(
            f"n_components={n_components} is out of range for method={method!r}: "
            "it works in 1, 2 or 3 dimensions. Leave method out, or use 'barnes_hut' or 'exact'."
        )


def _check_affinities(values: Mapping[str, Any]) -> None:
    if values["affinities"] is None:
        return
    if is_precomputed(values["metric"]):
        raise ValueError(
            "metric='precomputed' and affinities each say how the rows are related. Leave out metric; "
            "if X holds the similarities, pass affinities='precomputed'."
        )
    for name in SCALES:
        if values[name] != (default := DECLARATIONS[name].default):
            raise ValueError(
                f"{name}={values[name]!r} cannot apply: it sets how P is made, but affinities gives P. "
                f"Leave it at {default!r}."
            )


def is_precomputed(value: Any) -> bool:
    """Of `metric` or `affinities`, which may be anything."""
    return isinstance(value, str) and value == "precomputed"


def is_pairwise(parameters: Parameters) -> bool:
    """Whether X has a column for each of its rows, and no features."""
    return is_precomputed(parameters.metric) or is_precomputed(parameters.affinities)


Target = TypeVar("Target", bound=Callable[..., Any])


def takes_parameters(target: Target) -> Target:
    """Decorates a class or a function, so that `help`, `?` and Tab know the parameters of a run.

    They take the place of `**keywords` in its signature, and their help is added to its docstring.
    """
    function: Any = vars(target)["__init__"] if isinstance(target, type) else target
    signature = inspect.signature(function)
    keywords = {name: own for name, own in signature.parameters.items() if own.kind != own.VAR_KEYWORD}
    lines = [inspect.cleandoc(target.__doc__ or ""), "", "Parameters", "----------"]
    for name, declared in DECLARATIONS.items():
        keyword = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=declared.default)
        keywords.setdefault(name, keyword)
        lines.append(f"{name} : {declared.rule.valid}, default={declared.default!r}")
        help = " ".join(declared.help.split()) + " It can change during a run." * declared.live
        lines.append(textwrap.indent(textwrap.fill(help, 84, break_on_hyphens=False), "    "))
    function.__signature__ = signature.replace(parameters=list(keywords.values()))
    target.__doc__ = "\n".join(lines)
    return target
