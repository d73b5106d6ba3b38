"""New rows, read the way the fitted ones were."""

import dataclasses
from typing import Any

import numpy as np

from tsnewidget.engine.threads import Threads
from tsnewidget.inputs.conversion import as_frame
from tsnewidget.inputs.encodings.affinities import AffinityEncoding
from tsnewidget.inputs.encodings.choice import Encoding
from tsnewidget.inputs.encodings.distances import DistanceEncoding
from tsnewidget.inputs.encodings.gaps import Donors
from tsnewidget.inputs.encodings.mixed import Mixed
from tsnewidget.inputs.refusals import Label, check_shape, refuse_infinity
from tsnewidget.inputs.tables.anndata import AnnDataTable, is_anndata
from tsnewidget.inputs.tables.arrays import ArrayTable
from tsnewidget.inputs.tables.dask_blocks import blocks_of
from tsnewidget.inputs.tables.frames import FrameTable
from tsnewidget.inputs.tables.pairwise import completed, with_distinct_names
from tsnewidget.inputs.tables.table import Table, listed


@dataclasses.dataclass(frozen=True)
class Reader:
    """It holds none of the caller's objects."""

    kind: type[Table]
    features: Any
    #: The names of the features, if the caller gave any.
    names: list[str] | None
    width: int
    encoding: Encoding
    #: If an AnnData's principal components were mapped: the genes behind them, and their rows of the axes.
    loading_genes: list[str] | None = None
    loadings: np.ndarray | None = None
    #: Whether an AnnData's genes were mapped, and were no raw counts.
    is_normalized: bool = False
    #: `Table.coded`, as pairs.
    coded: tuple[tuple[str, list[str]], ...] = ()
    #: The steps before the encoding: categories become coordinates, and a frame's gaps are filled.
    mixed: Mixed | None = None
    donors: Donors | None = None

    @classmethod
    def of(cls, table: Table, encoding: Encoding, **fields: Any) -> "Reader":
        names, fields["coded"] = table.matrix_names, tuple(table.coded.items())
        if isinstance(table, AnnDataTable):
            fields["loading_genes"], fields["loadings"] = table.loadings or (None, None)
            fields["is_normalized"] = names is not None and not table.has_counts
        return cls(type(table), table.features, names, table.shape[1], encoding, **fields)

    def table(self, X: Any) -> Table:
        has_distances = isinstance(self.encoding, DistanceEncoding)
        kind, X = kind_of(X, has_distances)
        table = self._table(kind, X)
        check_shape(table.shape, 1)
        if isinstance(table, AnnDataTable):
            self._check_cells(table)
        # A frame's features were picked by their names already.
        is_matched = kind is self.kind is FrameTable
        if self.names and not is_matched and table.matrix_names not in (None, self.names):
            table = self._by_name(table, self.names)
        if table.shape[1] != self.width:
            why = ": the distance to each fitted row" * has_distances
            why += ": the affinity to each fitted row" * isinstance(self.encoding, AffinityEncoding)
            raise ValueError(
                f"X has {table.shape[1]} features, but TSNE is expecting {self.width} features as input{why}."
            )
        if has_distances and (full := completed(table.matrix)) is not table.matrix:
            return ArrayTable(full, None)
        return table

    def with_columns(self, X: Any, table: Table) -> Table:
        """`table`, or the cells themselves if it has only their genes, put in the map's order."""
        has_only_genes = is_anndata(X) and not isinstance(table, AnnDataTable)
        return self._table(AnnDataTable, X) if has_only_genes else table

    def _table(self, kind: type[Table], X: Any) -> Table:
        if kind is FrameTable and (self.kind is FrameTable or self.names):
            return FrameTable(X, self.features if kind is self.kind else self.names, coded=dict(self.coded))
        if self.coded:
            raise ValueError(
                f"The map's feature {self.coded[0][0]!r} is no number, so X must be a frame too."
            )
        return kind(X, self.features) if kind is self.kind else kind.whole(X)

    @staticmethod
    def _by_name(table: Table, names: list[str]) -> Table:
        place_of = {name: place for place, name in enumerate(table.matrix_names or [])}
        if lacking := [name for name in names if name not in place_of]:
            raise ValueError(
                f"X has the features {listed(list(place_of))}, but the map has {listed(names)}. "
                f"X lacks {listed(lacking)}."
            )
        return ArrayTable(table.matrix, [place_of[name] for name in names])

    def _check_cells(self, table: AnnDataTable) -> None:
        """Refuse cells that have the right columns, but were normalised or projected in another way."""
        if self.is_normalized and table.has_counts:
            raise ValueError(
                "These cells hold raw counts, but the map was made of normalised values. "
                "Normalise them as the fitted cells were."
            )
        if self.loadings is None or (theirs := table.loadings) is None:
            return
        _, fitted, new = np.intersect1d(self.loading_genes or [], theirs[0], return_indices=True)
        count = min(self.loadings.shape[1], theirs[1].shape[1])
        if not len(new) or not np.allclose(self.loadings[fitted, :count], theirs[1][new, :count], atol=1e-4):
            raise ValueError(
                f"obsm[{self.features!r}] of these cells comes from a PCA of its own: its axes in "
                "varm['PCs'] are not those of the fitted cells. Project the cells on the fitted axes, as "
                "scanpy's tl.ingest does, and pass that array; or fit the genes, with features='X' and "
                f"pca_components={self.width}."
            )

    def points(self, matrix: Any, label: Label, threads: Threads) -> Any:
        """Rows of a table's matrix in the form of `Data.points`, before any reduction."""
        return self.encoding.encode(blocks_of(self.numbers(matrix, label), threads), label)

    def numbers(self, matrix: Any, label: Label = str) -> Any:
        """Rows of a table's matrix as the encoding takes them."""
        if self.donors and isinstance(matrix, np.ndarray):
            refuse_infinity(matrix, label)
        matrix = self.mixed(matrix) if self.mixed else matrix
        return self.donors.filled(matrix) if self.donors and isinstance(matrix, np.ndarray) else matrix


def kind_of(X: Any, is_pairwise: bool) -> tuple[type[Table], Any]:
    if is_anndata(X):
        return AnnDataTable, X
    frame = as_frame(with_distinct_names(X) if is_pairwise else X)
    return (ArrayTable, X) if frame is None else (FrameTable, frame)
