"""AnnData: distances from one representation, colours and hover from the genes and `obs`."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.inputs.columns.column import Column, natural_key
from tsnewidget.inputs.columns.formatting import label
from tsnewidget.inputs.conversion import as_dense, index_of, is_out_of_core
from tsnewidget.inputs.refusals import check_order
from tsnewidget.inputs.tables.genes import Genes, gene_names, loaded
from tsnewidget.inputs.tables.table import Table, counted, listed, unknown_name
from tsnewidget.inputs.tables.unused_categories import without_unused_categories

_ROW_NAMES = "obs_names"
#: Where scanpy puts the principal components, under its old keys and its new, in the order that it looks.
PCA_KEYS = ("X_pca", "pca")


def is_anndata(X: Any) -> bool:
    return hasattr(X, "obsm") and hasattr(X, "var_names")


@dataclasses.dataclass(frozen=True, eq=False)
class Cells:
    """The parts of an AnnData that are used. Its rows can be picked without reading their genes."""

    obs: Any
    var_names: Any
    X: Genes | None
    raw: Genes | None
    obsm: Mapping[str, Any]
    layers: Mapping[str, Any]
    obsp: Mapping[str, Any]
    varm: Mapping[str, Any]
    #: From `uns`: for columns of `obs`, each label's colour.
    colors: Mapping[str, Mapping[str, Any]]
    #: A copy of the genes that `features=` lists.
    picked: Genes | None = None

    @classmethod
    def of(cls, adata: Any) -> "Cells":
        is_backed = adata.isbacked
        if is_backed and not adata.file.is_open:
            adata.file.open()  # as reading adata.X would
        X = Genes.of(adata, adata) if ("X" in adata.file if is_backed else adata.X is not None) else None
        raw = Genes.of(adata.raw, adata) if getattr(adata, "raw", None) is not None else None
        obs = adata.obs.to_memory() if hasattr(type(adata.obs), "to_memory") else adata.obs  # of read_lazy
        layers = {key: adata.layers[key] for key in adata.layers or () if key is not None}  # None is X
        colors = _colors_in_uns(obs, adata.uns)
        return cls(obs, adata.var_names, X, raw, adata.obsm, layers, adata.obsp, adata.varm, colors)

    def __getitem__(self, rows: np.ndarray) -> "Cells":
        genes = {
            slot: getattr(self, slot) and getattr(self, slot).take(rows) for slot in ("X", "raw", "picked")
        }
        return dataclasses.replace(
            self,
            obs=without_unused_categories(self.obs.iloc[rows]),
            obsm={key: getattr(matrix, "iloc", matrix)[rows] for key, matrix in self.obsm.items()},
            layers={key: matrix[rows] for key, matrix in self.layers.items()},
            obsp={key: matrix[rows][:, rows] for key, matrix in self.obsp.items()},
            **genes,
        )


class AnnDataTable(Table):
    source: Cells
    #: The key of obsp that `affinities` names.
    graph_key: str | None = None

    def __init__(self, X: Any, features: Any) -> None:
        self.source = cells = X if isinstance(X, Cells) else Cells.of(X)
        self.index = cells.obs.index
        self.representations = (*["X"] * (cells.X is not None), *cells.obsm)
        self.features = features
        if features is None:
            self.features = next((key for key in PCA_KEYS if key in cells.obsm), "X")
        elif not isinstance(features, str):
            self.features = self._listed_genes(features)
        self.slot, self.matrix, self.matrix_names = self._find(self.features)
        place = "X" if self.slot == "X" else f"{self.slot}[{self.features!r}]"
        if self.matrix.ndim != 2:
            raise ValueError(f"{place} has shape {self.matrix.shape}, but must have rows and columns.")
        self.shape = self.matrix.shape
        self.summary = f"{place}: {counted(self.shape[1], 'feature')}"
        self.scales_matter = self.matrix_names is not None  # a representation's scales are meant
        if features is None and self.has_counts:
            raise ValueError(
                "adata.X holds raw counts, in which sequencing depth and a few genes decide the distances, "
                "and there is no obsm['X_pca']. Run scanpy's pp.normalize_total, pp.log1p and pp.pca first, "
                "or pass features='X' to map the counts as they are."
            )

    @classmethod
    def whole(cls, X: Any) -> "AnnDataTable":
        return cls(X, "X")

    def _listed_genes(self, features: Any) -> list[str]:
        """From names, numbers, a mask or a slice."""
        if not isinstance(features, slice) and np.asarray(features).dtype.kind not in "biu":
            return [str(gene) for gene in features]
        check_order("features", index_of(features), self.source.var_names, "X.var_names")
        places = features if isinstance(features, slice) else np.asarray(features)
        return np.atleast_1d(np.array(gene_names(self.source.var_names), object)[places]).tolist()

    def _find(self, features: Any) -> tuple[str, Any, list[str] | None]:
        """The AnnData's slot, the matrix, and the genes that are its columns, if they are."""
        cells = self.source
        if not isinstance(features, str):
            if cells.picked and cells.picked.names == features:
                return "X", cells.picked.matrix, features
            if cells.X:
                return "X", cells.X.columns([self._place_in_x(cells.X, gene) for gene in features]), features
        elif features == "X" and cells.X:
            return "X", cells.X.matrix, cells.X.names
        for slot in ("obsm", "layers", "obsp"):
            if isinstance(features, str) and features in getattr(cells, slot):
                genes = gene_names(cells.var_names) if slot == "layers" else None
                return slot, loaded(getattr(cells, slot)[features]), genes
        raise unknown_name(features, [*self.representations, *cells.layers, *cells.obsp], "representation")

    def _place_in_x(self, X: Genes, gene: str) -> int:
        if gene in X.place_of:
            return X.place_of[gene]
        if self.source.raw and gene in self.source.raw.place_of:
            raise ValueError(
                f"The gene {gene!r} is only in adata.raw, but features= picks from adata.X. "
                "Pass adata.raw.to_adata() to map such genes."
            )
        raise _unknown_gene(gene, X.names, "gene")

    def check_metric(self, is_precomputed: bool) -> None:
        """Refuse a graph that would be taken for something that it is not."""
        if self.slot != "obsp":
            return
        if "connectivities" in self.features.lower():
            raise ValueError(
                f"obsp[{self.features!r}] holds similarities, which are neither distances nor features. "
                f"Pass affinities={self.features!r} in place of features and metric."
            )
        if not is_precomputed:
            raise ValueError(
                f"obsp[{self.features!r}] relates cells to cells, and holds no features. "
                "If these are distances, pass metric='precomputed' too; if they are similarities, "
                f"affinities={self.features!r} in place of features."
            )

    @property
    def has_counts(self) -> bool:
        """Whether raw counts are mapped."""
        if self.matrix_names is None:
            return False
        sample = self.matrix[strided_rows(self.n_rows, 100)]
        values = sample.data if sparse.issparse(sample) else as_dense(sample)
        return bool(values.size and values.min() >= 0 and values.max() > 1 and (values % 1 == 0).all())

    @property
    def loadings(self) -> tuple[list[str], np.ndarray] | None:
        """If principal components are mapped and `varm` has their axes: the genes used, and their rows."""
        if self.slot != "obsm":
            return None
        key = "PCs" if self.features.startswith("X_pca") and self.features not in self.source.varm else None
        if (axes := self.source.varm.get(key or self.features)) is None:
            return None
        axes = np.nan_to_num(as_dense(axes)[:, : self.shape[1]].astype(np.float32))
        used, names = np.flatnonzero(axes.any(axis=1)), gene_names(self.source.var_names)
        return [names[gene] for gene in used], axes[used]

    @property
    def stored(self) -> Any:
        return self.matrix

    def detach(self) -> None:
        """Genes that are only looked at stay shared, since they are often too many to copy."""
        cells, features, every_row = self.source, self.features, np.arange(self.n_rows)
        obsm = {key: _copied(matrix) for key, matrix in cells.obsm.items()}
        copied: dict[str, Any] = {"obs": cells.obs.copy(), "obsm": obsm, "layers": {}}
        copied["obsp"] = {key: _copied(cells.obsp[key]) for key in [self.graph_key] if key}
        if self.slot == "obsm":
            self.matrix = loaded(obsm[features])
        elif not isinstance(features, str):  # picking the columns copied them
            copied["picked"] = Genes(features, self.matrix, every_row)
        else:
            self.matrix = _copied(self.matrix)
            is_x = self.slot == "X"
            copied[self.slot] = (
                Genes(self.matrix_names or [], self.matrix, every_row) if is_x else {features: self.matrix}
            )
        self.source = dataclasses.replace(cells, varm=dict(cells.varm), **copied)

    @property
    def _shown_genes(self) -> list[Genes]:
        """`.raw` comes first, as in scanpy's plots: `X` is often scaled, or cut to the variable genes."""
        return [genes for genes in (self.source.raw, self.source.X) if genes]

    @functools.cached_property
    def _gene_of(self) -> dict[str, str]:
        """By the name that it is shown under, which differs where `obs` has that name too."""
        taken = set(self.other_names)
        every_gene = (gene for genes in self._shown_genes for gene in genes.names)
        return {f"{gene} (gene)" if gene in taken else gene: gene for gene in every_gene}

    @functools.cached_property
    def feature_names(self) -> list[str]:
        return list(self._gene_of)[: self._shown_genes[0].shape[1]] if self._shown_genes else []

    @property
    def other_names(self) -> list[str]:
        return list(dict.fromkeys([*map(str, self.source.obs.columns), _ROW_NAMES]))

    @property
    def names(self) -> list[str]:
        return [*self.other_names, *self._gene_of]

    def values(self) -> Any:
        return self._shown_genes[0].by_rows() if self._shown_genes else np.empty((self.n_rows, 0))

    def column(self, name: Any) -> Column:
        obs, name = self.source.obs, str(name)
        if name in (keys := {str(key): key for key in obs.columns}):
            return Column.of(obs[keys[name]], name)
        if name == _ROW_NAMES:
            return Column.of(obs.index, name)
        if (gene := self._gene_of.get(name)) is None:
            raise _unknown_gene(name, self.names, "gene or obs column")
        genes = next(genes for genes in self._shown_genes if gene in genes.place_of)
        return Column(name, numbers=genes.levels(gene))  # counts are no labels, however few

    def own_colors(self, name: str) -> Mapping[str, Any]:
        return self.source.colors.get(name, {})

    def _own_labels(self) -> dict[Any, Any]:
        return dict(self.source.obs)


def _colors_in_uns(obs: Any, uns: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """As in scanpy, they are in the order of all categories, and too few of them count as none."""
    found = {}
    for name, values in obs.items():
        colors = uns.get(f"{name}_colors")
        if isinstance(colors, list | tuple | np.ndarray):
            classes = values.astype("category").cat
            if values.dtype != "category":  # scanpy sorts the categories that it makes naturally
                classes = classes.reorder_categories(sorted(classes.categories, key=_natural)).cat
            if len(colors) >= len(classes.categories):
                used = sorted(set(classes.codes.unique()) - {-1})
                found[str(name)] = {label(classes.categories[code]): colors[code] for code in used}
    return found


def _natural(value: Any) -> Any:
    return natural_key(value) if isinstance(value, str) else [value]


def _unknown_gene(name: str, known: list[str], what: str) -> ValueError:
    if copies := [gene for gene in known if gene.rpartition(" #")[0] == name]:
        return ValueError(
            f"X has {len(copies)} genes named {name!r}. Name one of {listed(copies)}, "
            "or call adata.var_names_make_unique() first."
        )
    return unknown_name(name, known, what)


def _copied(matrix: Any) -> Any:
    return matrix.copy() if hasattr(matrix, "copy") and not is_out_of_core(matrix) else matrix
