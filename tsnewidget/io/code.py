"""Python source that makes a map again, to the bit."""

import base64
import dataclasses
import math
import re
import sys
import textwrap
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from tsnewidget.inputs import Table
from tsnewidget.inputs.coordinates import CoordinateTable, found_in
from tsnewidget.inputs.tables.anndata import is_anndata
from tsnewidget.inputs.tables.frames import FrameTable
from tsnewidget.parameters.declarations import NAMES, Parameters, is_pairwise
from tsnewidget.state import MapState

_WIDTH, _SHORT_CALL = 100, 64
#: Longer arrays are written as bytes.
_MOST_NUMBERS = 400


def code(state: MapState, until: int | None) -> str:
    """For the present map, or for that of the earlier iteration `until`."""
    snapshot, (table, chose_features, rows) = state.source.current(), state.origin
    iteration, parameters, end = snapshot.iteration, snapshot.parameters, state.source.values["max_iter"]
    if parameters is None or not state.source.has_data:
        statements = ["# No run made the map here. These are its coordinates."]
        found = _found_in(table, snapshot.layout)
        statements.append(f"Y = {found or _array(snapshot.layout)}.astype(np.float32)")
        return "\n".join([*_imports(statements), "", *statements, ""])
    report = state.source.report
    if iteration in (0, end) and not (report.changes or report.requested.schedule):
        # "auto" stays unsaid.
        parameters = dataclasses.replace(parameters, max_iter=report.requested.max_iter)
    if until is not None and until < iteration:
        earlier = {at: entry for at, entry in (parameters.schedule or {}).items() if at < until}
        iteration = until
        parameters = dataclasses.replace(parameters, max_iter=until, schedule=earlier or None)
    has_distances = is_pairwise(parameters) and not is_anndata(table.source)
    is_square = has_distances and not chose_features
    given = {name: getattr(parameters, name) for name in NAMES}
    # On some of the rows, the columns' roles would be guessed anew, and perhaps otherwise.
    measured = table if has_distances else state.table
    given["features"] = None if is_square else _features(measured, insist=has_distances or rows is not None)
    given["standardize"] = state.table.is_standardized or given["standardize"]
    if has_distances and chose_features and rows is not None:
        given["features"] = [given["features"][row] for row in rows]
    defaults, statements = Parameters(), []
    named = _Names(statements)
    arguments = {
        name: _literal(value, named, name)
        for name, value in given.items()
        if not (isinstance(value, np.ndarray) or sparse.issparse(value)) and value != getattr(defaults, name)
    }
    if isinstance(parameters.init, np.ndarray):
        found = _found_in(table, parameters.init)
        statements.append(f"start = {f'{found}.astype(np.float32)' if found else _array(parameters.init)}")
        arguments["init"] = "start"
    if sparse.issparse(graph := parameters.affinities):
        parts = {"weights": graph.data, "columns": graph.indices, "starts": graph.indptr}
        statements += [f"{name} = {_array(part)}" for name, part in parts.items()]
        statements.append(f"graph = scipy.sparse.csr_array((weights, columns, starts), {graph.shape})")
        arguments["affinities"] = "graph"
    data = "X"
    if rows is not None:
        statements.append(f"rows = {_array(rows)}")
        data = _some_rows(table, is_square, arguments.get("features"))

    if iteration == 0:
        statements.append("# The widget had taken no step. This is the map that it would end on.")
    elif iteration < end:
        statements.append(f"# The map at iteration {iteration:,} of {end:,}.")
    keywords = [f"{name}={value}" for name, value in arguments.items()]
    call = f"Y = TSNE({', '.join(keywords)}).fit_transform({data})"
    if len(call) > _SHORT_CALL:
        call = "\n".join(["Y = TSNE(", *(f"    {each}," for each in keywords), f").fit_transform({data})"])

    turning = []
    if snapshot.rotation is not None:
        turning = ["# Turned to match another map.", f"Y = Y @ np.float32({snapshot.rotation.tolist()})"]

    imports = [*_imports([*statements, *turning, data]), *named.imports, "from tsnewidget import TSNE\n"]
    return "\n".join([*imports, *statements, call, *turning, ""])


def sequence_code(parameters: Parameters, tables: list[Table]) -> str:
    """For the maps of a sequence. Each starts from the one before, so none has a call of its own."""
    defaults, statements = Parameters(), list[str]()
    named = _Names(statements)
    given = {name: getattr(parameters, name) for name in NAMES}
    given = {name: value for name, value in given.items() if repr(value) != repr(getattr(defaults, name))}
    # These columns were kept out of the map by `color` or `hover`.
    frames = [table for table in tables if isinstance(table, FrameTable) and _features(table, insist=False)]
    if parameters.features is None and (shown := [name for table in frames for name in table.other_names]):
        given["hover"] = [*dict.fromkeys(shown)]
    keywords = "".join(f", {name}={_literal(value, named, name)}" for name, value in given.items())
    imports = [*_imports(statements), *named.imports, "from tsnewidget import compare\n"]
    call = [f"steps = compare(X, sequence=True{keywords})", "Y = steps.wait().embeddings", "steps.close()"]
    return "\n".join([*imports, *statements, *call, ""])


def _imports(statements: list[str]) -> list[str]:
    modules = {"base64.": "import base64\n", "np.": "import numpy as np", "scipy.": "import scipy.sparse"}
    modules["squareform(X)"] = "from scipy.spatial.distance import squareform"
    return [line for use, line in modules.items() if any(use in statement for statement in statements)]


def as_functions(codes: dict[str, str]) -> str:
    """Each `code` as a function of that name from X to Y. Users' text never starts a line of it."""
    imports, functions = set(), []
    for name, source in codes.items():
        lines = [*filter(None, source.split("\n")), "return Y"]
        imports |= {line for line in lines if line.startswith(("import ", "from "))}
        functions.append("\n    ".join([f"def {name}(X):", *(line for line in lines if line not in imports)]))
    head = "\n".join(sorted(imports, key=lambda line: (line.startswith("from "), line)))
    return "\n\n\n".join([head, *functions]) + "\n"


def _features(table: Table, insist: bool) -> Any:
    """What `features` must say, now that no `color` or `hover` keeps a column out of the map."""
    features = table.features
    if is_anndata(table.source):  # named even where it is the default, which a later PCA would change
        return features if isinstance(features, str) else table.matrix_names
    if isinstance(table, FrameTable):
        try:
            plain = None if insist else type(table)(table.source, None)
            if plain and plain.features == features and not plain.left_out:
                return None
        except ValueError:  # without those keywords, the frame is refused
            pass
        return [str(name) for name in features]  # a frame takes any name in this form
    return features


def _found_in(table: Table, layout: np.ndarray) -> str | None:
    """An expression that takes these coordinates from X, if it has them."""
    found = None if isinstance(table, CoordinateTable) else found_in(table.source, layout)
    if isinstance(found, str):
        return None if found == "X_tsne" else f"np.asarray(X.obsm[{found!r}])"  # `write_to` replaces that one
    if isinstance(found, list) and all(isinstance(name, str) for name in found):
        return f"np.column_stack([X[name] for name in {[*map(str, found)]}])"
    return "np.asarray(X)" if found is layout else None


def _some_rows(table: Table, is_square: bool, features: str | None) -> str:
    source = table.source
    if table.condensed == "vector":
        return "squareform(X)[rows][:, rows]"
    if table.condensed == "ragged":
        return "[[X[i][j] for j in rows if j < len(X[i])] for i in rows]"
    if is_anndata(source):
        return "X[rows]"
    if nw.dependencies.is_pandas_like_dataframe(source):
        return "X.iloc[rows, rows]" if is_square else "X.iloc[rows]"
    if nw.dependencies.is_pyarrow_table(source):
        # The features alone, since Arrow cannot pick rows from some types of text.
        return "X.take(rows).select(rows.tolist())" if is_square else f"X.select({features}).take(rows)"
    whole = "X.tocsr()" if sparse.issparse(source) else "np.asarray(X)" if type(source) is np.ndarray else "X"
    return f"{whole}[rows]" + "[:, rows]" * is_square


class _Names:
    """Names for the values that have no literal, such as a metric's function or its array of weights."""

    def __init__(self, statements: list[str]) -> None:
        self.imports: list[str] = []
        self._statements, self._taken = statements, {"X", "Y", "TSNE", "np", "rows", "start"}

    def __call__(self, value: Any, role: str) -> str:
        own, module = getattr(value, "__name__", ""), str(getattr(value, "__module__", ""))
        if (
            own not in self._taken
            and getattr(sys.modules.get(module), own, None) is value
            and own.isidentifier()
        ):
            self.imports += [f"from {module} import {own}"] * (module != "__main__")
            self._taken.add(own)
            return own
        name = re.sub(r"\W", "_", role, flags=re.ASCII)
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and np.isfinite(value).all():
            self._statements.append(f"{name} = {_array(value)}")
        else:
            self._statements.append(
                f"# First set `{name}` to the one that you passed: it cannot be written out."
            )
        return name


def _literal(value: Any, named: _Names, role: str) -> str:
    """Strings pass through `repr`, so that no name can end one and become code."""
    if isinstance(value, dict):
        items = (
            (_literal(key, named, role), _literal(item, named, f"{role}_{key}"))
            for key, item in value.items()
        )
        return "{" + ", ".join(f"{key}: {item}" for key, item in items) + "}"
    if isinstance(value, list | tuple):
        items_text = ", ".join(_literal(item, named, role) for item in value)
        return f"[{items_text}]" if isinstance(value, list) else f"({items_text}{',' * (len(value) == 1)})"
    if isinstance(value, str):
        return repr("".join(value))  # a subclass, such as NumPy's, has a repr of its own
    if isinstance(value, np.generic):
        return _literal(value.item(), named, role)
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value).removesuffix(".0") if isinstance(value, float | int | None) else named(value, role)


def _array(array: np.ndarray) -> str:
    if array.size <= _MOST_NUMBERS:
        numbers = textwrap.fill(repr(array.tolist()), _WIDTH, break_on_hyphens=False)
        return f"np.array(\n{textwrap.indent(numbers, '    ')}\n)"
    narrow = array.astype("<i4" if array.dtype.kind == "i" else "<f4")
    exact = narrow if np.array_equal(narrow, array) else array.astype("<f8")
    text = base64.b64encode(exact.tobytes()).decode()
    lines = "\n".join(f'    "{text[at : at + _WIDTH]}"' for at in range(0, len(text), _WIDTH))
    return f'np.frombuffer(base64.b64decode(\n{lines}\n), "{exact.dtype.str}").reshape({array.shape})'
