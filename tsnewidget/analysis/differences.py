"""What sets groups of rows apart: features, other columns, and the words of their texts."""

import re
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import cached_height, strided_rows
from tsnewidget.inputs import Column
from tsnewidget.inputs.conversion import as_dense
from tsnewidget.parameters.declarations import is_pairwise
from tsnewidget.state import MapState

#: Cohen's "small". Less than this sets nothing apart.
_LEAST_EFFECT = 0.2
#: Words are counted in about this much text in all, so that the answer takes a moment at any size.
_SAMPLED_CHARACTERS = 2_000_000
_SAMPLED_TEXTS = (100, 5000)
_SPARSE_HEIGHT = 4096
_POSITION = re.compile(r"column \d+|.*\[\d+\]", re.DOTALL)
_PLAIN_NUMBERS = Column("")

Differences = list[dict[str, Any]]


class Effects(NamedTuple):
    """Each is (groups, columns)."""

    inside: np.ndarray
    outside: np.ndarray
    #: Cohen's d: (m₁ − m₀) / √((v₁ + v₀) / 2), and 0 where that is unknown.
    effect: np.ndarray


def differences(
    state: MapState, groups: np.ndarray, count: int, most: int | None, left_out: Any = ()
) -> list[dict[str, Differences]]:
    """For each of `count` groups and each kind, the `most` largest differences, the higher values first.

    `groups` numbers the rows, and may go on to the added ones. A group is held against all other rows but
    those of −1, so the number `count` is for rows that serve only as the rest. `left_out` names columns.
    """
    others, prose = _other_columns(state, len(groups) > state.n_rows, left_out)
    found = {
        "features": [_of_features(state, groups, count, most)],
        "columns": [_of_column(column, groups, count, most) for column in others],
        "words": [_of_words(prose, groups, count, most)] if prose else [],
    }

    def merged(parts: list[list[Differences]], group: int) -> Differences:
        every = [each for part in parts if part for each in part[group]]
        return [every[place] for place in _ranked(np.array([each["effect"] for each in every]))[:most]]

    return [{kind: merged(parts, group) for kind, parts in found.items()} for group in range(count)]


def make_up(state: MapState, most: int) -> list[dict[str, Any]]:
    """The commonest classes among the selected rows, with their shares, also where they set nothing apart.

    Conditions have few classes, so the columns with the fewest come first.
    """
    rows, lines = state.view.selection, []
    columns = [column for column in _other_columns(state, False, ())[0] if len(column.categories or ()) > 1]
    for column in sorted(columns, key=lambda column: len(column.categories or ()))[: most * bool(len(rows))]:
        labels = ["missing", *(column.categories or ())]
        counts = np.bincount(np.asarray(column.codes)[rows].astype(np.intp) + 1)
        commonest = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
        lines.append(
            {"name": column.name, "shares": [[labels[at], counts[at] / len(rows)] for at in commonest]}
        )
    return lines


def _other_columns(state: MapState, with_added: bool, left_out: Any) -> tuple[list[Column], list[Column]]:
    """Numbers and classes; and prose. Texts that mostly differ from row to row are prose, or identifiers."""
    columns, skipped, others, prose = state.columns, {*state.table.feature_names, *left_out}, [], []
    for name in dict.fromkeys([*columns.given, *state.table.other_names]):
        if name in skipped:
            continue
        column = columns.remember(name)
        if column.categories is None or len(column.categories) <= len(column) / 2:
            others.append(_with_added(state, column) if with_added else column)
        elif np.mean([" " in text for text in _texts([column], strided_rows(len(column), 500))]) > 0.5:
            prose.append(_with_added(state, column) if with_added else column)
    return others, prose


def _with_added(state: MapState, column: Column) -> Column:
    parts = [
        np.full(len(batch.anchors), None) if (own := batch.own(column)) is None else own.to_numpy()
        for batch in state.added.batches
    ]
    joined = Column.of([value for part in [column.to_numpy(), *parts] for value in part], column.name)
    return joined.as_labels() if column.numbers is None else joined.as_numbers()


def _is_named(names: list[str]) -> np.ndarray:
    """A dimension that is known only by its position, such as `emb[181]`, tells a reader nothing."""
    return np.array([not (_POSITION.fullmatch(name) or name == str(at)) for at, name in enumerate(names)])


def _of_features(state: MapState, groups: np.ndarray, count: int, most: int | None) -> list[Differences]:
    table, source, start = state.table, state.source, state.n_rows
    has_features = source.has_data and (not is_pairwise(source.requested) or table.representations)
    if not (has_features and (is_named := _is_named(names := table.feature_names)).any()):
        return []
    origin, place_of = origin_of(values := table.values()), {name: at for at, name in enumerate(names)}
    sums = moments(values, groups[:start], count + 1, origin)
    for batch in state.added.batches if len(groups) > start else []:
        own, own_names = batch.table.values(), batch.table.feature_names
        if not _is_named(own_names).any() and len(own_names) == len(names):  # an array in the frame's order
            own_names = names
        places = np.array([place_of.get(name, -1) for name in own_names], int)
        stop, shared = start + len(batch.anchors), places >= 0
        added = moments(own, groups[start:stop], count + 1, origin[places])
        sums[..., places[shared]] += added[..., shared]
        start = stop
    found = effects(sums, origin)
    return _largest(found._replace(effect=np.where(is_named, found.effect, 0)), most, names)


def _of_column(column: Column, groups: np.ndarray, count: int, most: int | None) -> list[Differences]:
    if (labels := column.categories) is None:
        origin = origin_of(values := np.asarray(column.numbers)[:, None])
        found = effects(moments(values, groups, count + 1, origin), origin)
        return _largest(found, most, [column.name], scale=column)
    rows = _membership(np.asarray(column.codes), len(labels))
    return _largest(effects(moments(rows, groups, count + 1)), most, [column.name] * len(labels), labels)


def _of_words(columns: list[Column], groups: np.ndarray, count: int, most: int | None) -> list[Differences]:
    """A row has a word if any of its texts does, as a search would find."""
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import

    length = np.mean([len(text) for text in _texts(columns, strided_rows(len(groups), 500))])
    size = int(np.clip(_SAMPLED_CHARACTERS / length / (count + 1), *_SAMPLED_TEXTS))
    members = [np.flatnonzero(groups == group) for group in range(count + 1)]
    rows = np.concatenate([each[strided_rows(len(each), size)] for each in members if len(each)])
    counter = CountVectorizer(binary=True, stop_words="english", min_df=2)
    try:
        uses = counter.fit_transform(_texts(columns, rows))
    except ValueError:  # no word occurs twice
        return []
    words, sums = counter.get_feature_names_out().tolist(), moments(uses, groups[rows], count + 1)
    # A sample stands for its group.
    sums *= np.array([[len(each)] for each in members]) / np.maximum(sums[0], 1)
    found = _largest(effects(sums), most, [", ".join(column.name for column in columns)] * len(words), words)
    is_sampled = len(rows) < sum(map(len, members))
    return [[each | {"sampled": is_sampled} for each in of_group] for of_group in found]


def _texts(columns: list[Column], rows: np.ndarray) -> list[str]:
    return ["\n".join(column.text(row) for column in columns) for row in rows]


def origin_of(matrix: Any) -> Any:
    """What to take from each row, since squares of values far from the origin would cancel."""
    first = matrix[:1]  # it may be on disk
    if sparse.issparse(first):
        return np.zeros(first.shape[1])
    return np.nan_to_num(as_dense(first)[0].astype(float))


@np.errstate(all="ignore")
def moments(matrix: Any, groups: np.ndarray, n_groups: int, origin: Any = 0.0) -> np.ndarray:
    """(3, groups, columns): the counts, sums and sums of squares. NaN, and the group −1, are left out."""
    result = counts, sums, squares = np.zeros((3, n_groups, matrix.shape[1]))
    is_sparse = sparse.issparse(matrix[:1]) and not np.any(origin)
    height = _SPARSE_HEIGHT if is_sparse else max(n_groups, cached_height(matrix.shape[1]))
    members = _membership(groups, n_groups).astype(np.float64)
    for start in range(0, len(groups), height):
        block, weights = matrix[start : start + height], members[start : start + height].T
        block = sparse.csr_array(block, dtype=float) if is_sparse else as_dense(block).astype(float) - origin
        counts += weights.sum(axis=1)[:, None]
        if not is_sparse and (missing := np.isnan(block)).any():
            block[missing] = 0
            counts -= weights @ missing
        sums += as_dense(weights @ block)
        squares += as_dense(weights @ (block * block))
    return result


@np.errstate(all="ignore")
def effects(of_groups: np.ndarray, origin: Any = 0.0) -> Effects:
    """From `moments`: each group but the last, against all the others together."""
    own = of_groups[:, :-1]
    counts, sums, squares = np.stack([own, of_groups.sum(axis=1, keepdims=True) - own], axis=1)
    means = sums / counts
    effect = (means[0] - means[1]) / np.sqrt(np.maximum(squares / counts - means**2, 0).mean(axis=0))
    return Effects(means[0] + origin, means[1] + origin, np.where(np.isnan(effect), 0, effect))


def _membership(codes: np.ndarray, count: int) -> sparse.csr_array:
    """(rows, count): True in the column that each row's code gives, unless that is −1."""
    known = codes >= 0
    starts = np.append(0, np.cumsum(known))
    return sparse.csr_array((np.ones(starts[-1], bool), codes[known], starts), (len(codes), count))


def _largest(
    found: Effects,
    most: int | None,
    names: list[str],
    labels: list[str] | None = None,
    scale: Column = _PLAIN_NUMBERS,
) -> list[Differences]:
    """With `labels`, the means are the shares of rows that have each, and only those commoner inside count.

    Otherwise they are written as `scale` writes its own numbers.
    """
    return [
        [
            {
                "name": names[place],
                "label": labels and labels[place],
                "inside": inside[place],
                "outside": outside[place],
                "means": None if labels else scale.format([inside[place], outside[place]]),
                "effect": effect[place],
            }
            for place in _ranked(effect if labels is None else np.maximum(effect, 0))[:most]
        ]
        for inside, outside, effect in zip(*found, strict=True)
    ]


def _ranked(effect: np.ndarray) -> np.ndarray:
    """The places of those that count: the higher values, and then the lower ones, each by its size."""
    places = np.flatnonzero(abs(effect) >= _LEAST_EFFECT)
    return places[np.lexsort((-abs(effect[places]), effect[places] < 0))]
