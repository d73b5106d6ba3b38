"""AnnData: distances from one representation, colours and hover from the genes and `obs`."""

import functools
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.inputs.arrays import as_array, as_dense, is_out_of_core
from tsnewidget.inputs.column import Column
from tsnewidget.inputs.table import Table, counted, unknown_name


def is_anndata(X: Any) -> bool:
    return hasattr(X, "obsm") and hasattr(X, "var_names")


class AnnDataTable(Table):
    def __init__(self, X: Any, features: Any, shown: Collection[str] = ()) -> None:
        self.source, self._obs = X, X.obs
        self.representations = (*["X"] * (X.X is not None), *(key for key in X.obsm if _GENES not in key))
        self.features = features
        if features is None:
            self.features = "X_pca" if "X_pca" in X.obsm else "X"
        self._matrix, place, self._genes = self._find(self.features)
        if self._matrix.ndim != 2:
            raise ValueError(f"{place} has shape {self._matrix.shape}, but must have rows and columns.")
        self.shape = self._matrix.shape
        self.note = f"{place}: {counted(self.shape[1], 'feature')}"
        if features is None and self.features == "X" and _are_counts(self._matrix):
            raise ValueError(
                "adata.X holds raw counts, in which sequencing depth and a few genes decide the distances, "
                "and there is no obsm['X_pca']. Run scanpy's pp.normalize_total, pp.log1p and pp.pca first, "
                "or pass features='X' to map the counts as they are."
            )

    @classmethod
    def whole(cls, X: Any) -> "AnnDataTable":
        return cls(X, "X")

    def _find(self, features: Any) -> tuple[Any, str, list[str] | None]:
        """The matrix, what to call it, and the genes that are its columns, if they are."""
        adata = self.source
        genes: list[str] | None
        if not isinstance(features, str):
            genes = list(adata.var_names[features] if np.asarray(features).dtype.kind in "biu" else features)
            if (kept := f"{_GENES}{genes}") in adata.obsm:
                return _loaded(adata.obsm[kept]), "X", genes
            return self.values()[:, [self._gene_number(gene) for gene in genes]], "X", genes
        if features == "X" and "X" in self.representations:
            return self.values(), "X", self.feature_names
        for slot in ("obsm", "layers", "obsp"):
            if features in getattr(adata, slot):
                genes = self.feature_names if slot == "layers" else None
                return _loaded(getattr(adata, slot)[features]), f"{slot}[{features!r}]", genes
        raise unknown_name(features, [*self.representations, *adata.layers, *adata.obsp], "representation")

    @property
    def matrix(self) -> Any:
        return self._matrix

    stored = matrix

    def detach(self) -> None:
        """Genes that are only looked at stay shared, since they are often too many to copy."""
        adata, features = self.source, self.features
        slots: dict[str, Any] = {
            "X": self.values() if "X" in self.representations else None,
            "obsm": {key: _copied(adata.obsm[key]) for key in self.representations if key in adata.obsm},
        }
        if not isinstance(features, str):
            slots["obsm"][f"{_GENES}{self._genes}"] = self._matrix  # picking the columns copied them
        elif features == "X" and slots["X"] is not None:
            slots["X"] = _copied(self._matrix)
        elif features not in adata.obsm:
            slots["layers" if features in adata.layers else "obsp"] = {features: _copied(self._matrix)}
        self.source = type(adata)(obs=adata.obs.copy(), var=adata.var.copy(), **slots)
        self.__dict__.pop("_expression", None)
        self._obs, self._matrix = self.source.obs, self._find(features)[0]

    @functools.cached_property
    def feature_names(self) -> list[str]:
        return [str(gene) for gene in self.source.var_names] if "X" in self.representations else []

    @property
    def matrix_names(self) -> list[str] | None:
        return self._genes

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*map(str, self._obs.columns), _ROW_NAMES, *self.feature_names]))

    @functools.cached_property
    def _expression(self) -> Any:
        return _loaded(self.source.X) if "X" in self.representations else np.empty((self.source.n_obs, 0))

    def values(self) -> Any:
        return self._expression

    def _gene_number(self, gene: Any) -> int:
        if str(gene) not in self.feature_names:
            raise unknown_name(gene, self.names, "gene or obs column")
        return self.feature_names.index(str(gene))

    def column(self, name: Any) -> Column:
        if name in self._obs.columns:
            return Column.of(self._obs[name], name)
        if name == _ROW_NAMES:
            return Column.of(self._obs.index, name)
        levels = as_dense(self.values()[:, [self._gene_number(name)]])
        return Column(str(name), numbers=levels[:, 0].astype(np.float64))  # counts are no labels, however few

    def frame(self, columns: Mapping[str, np.ndarray]) -> Any:
        labels = {name: self._obs[name].array for name in self._obs.columns}
        return type(self._obs)(self._beside_labels(columns, labels), index=self._obs.index, copy=True)


_ROW_NAMES = "obs_names"
#: Starts the `obsm` key under which a snapshot keeps the genes that `features=` lists.
_GENES = "tsnewidget genes "


def _copied(matrix: Any) -> Any:
    return matrix.copy() if hasattr(matrix, "copy") and not is_out_of_core(matrix) else matrix


def _loaded(matrix: Any) -> Any:
    """An AnnData opened from a file holds handles in place of matrices."""
    return as_array(matrix.to_memory() if hasattr(matrix, "to_memory") else matrix)


def _are_counts(matrix: Any) -> bool:
    sample = matrix[strided_rows(matrix.shape[0], 100)]
    values = sample.data if sparse.issparse(sample) else as_dense(sample)
    return bool(values.size and values.min() >= 0 and values.max() > 1 and (np.floor(values) == values).all())
