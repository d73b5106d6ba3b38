"""t-SNE as a scikit-learn estimator."""

import contextlib
import dataclasses
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tsnewidget.engine.placement import Placement
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import Threads
from tsnewidget.inputs import Table, read
from tsnewidget.inputs.conversion import is_dask
from tsnewidget.inputs.encodings.affinities import with_network
from tsnewidget.inputs.tables.table import DOMINANT_SHARE
from tsnewidget.io import pickling
from tsnewidget.parameters.declarations import (
    NAMES,
    PAPER,
    Parameters,
    is_pairwise,
    passes_keywords_on,
    takes_parameters,
)
from tsnewidget.parameters.suggestions import refuse_unknown
from tsnewidget.transform import Transform


@takes_parameters
@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class TSNE(Parameters, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """t-SNE without a widget. It takes the same parameters and inputs as `TSNEWidget`, and gives the same
    map.

    `verbose=True` shows a progress bar, and Ctrl-C leaves the estimator as it was. After `fit`:

    - `embedding_`: the map, (n, n_components) float32.
    - `kl_divergence_`: KL(P‖Q) of that map, for the unexaggerated P.
    - `n_iter_`, `perplexity_`: the iterations taken, and the perplexity in use at the end, if any.
    - `learning_rate_`: the step size at the end, in the units of `learning_rate`.
    - `gradient_error_`: the last step's error against exact sums, on a sample of points.
    - `n_features_in_`, `feature_names_in_`: the features used, without a frame's other columns.

    It works with `Pipeline`, `clone`, `set_output` and pickle, and a subclass may add keywords. A pickle
    loads in every later release. It contains a float32 copy of your features, because `transform` searches
    them.
    """

    n_components: int = dataclasses.field(default=Parameters.n_components, kw_only=False)
    verbose: bool | int = False

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """The settings of van der Maaten (2014), with `changes`."""
        return cls(**PAPER | changes)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Map the rows of `X`, which may be None if `affinities` is a matrix. `y` is ignored."""
        keywords = {name: getattr(self, name) for name in NAMES}
        if X is None:
            X, keywords = with_network(X, keywords)
        parameters = Parameters(**keywords)
        with _progress_bar(bool(self.verbose)) as progress:
            given = read(X, parameters, shown=False, progress=lambda _, done: progress("reading", done))
            run, reader = Run(given.data, parameters), given.reader
            _warn_of(given.table)
            columns = given.table.column_names
            del given  # a frame's gathered matrix need not last through the run
            while not run.finished:
                run.advance(run.values["max_iter"], progress)
                progress("iterating", run.iteration / run.values["max_iter"], run.values["max_iter"])
            gradient_error, divergence = run.gradient_error(), run.divergence(progress)
        self.embedding_, self._placer = run.layout(), Transform(reader, Placement(run))
        self.kl_divergence_, self.gradient_error_ = divergence, gradient_error
        self.n_iter_, self.perplexity_ = run.iteration, run.perplexity if self.affinities is None else None
        self.learning_rate_ = run.settings.motion.learning_rate / 4  # which is of the gradient without its 4
        self.n_features_in_, self._n_features_out = reader.width, self.embedding_.shape[1]
        self._columns_in = columns
        self.__dict__.pop("feature_names_in_", None)
        if reader.names:
            self.feature_names_in_ = np.array(reader.names, object)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Map the rows of `X`, and return `embedding_`."""
        return self.fit(X).embedding_

    def transform(self, X: Any) -> Any:
        """Place new rows in the fitted map, which does not move. For a Dask array the result is lazy.

        A row's position depends on that row alone, and a row equal to a fitted one gets its position. So new
        rows cannot form a cluster of their own. They are standardised and reduced as the fitted ones were.

        A frame's columns and an AnnData's genes match by name, and an `X_pca` from another PCA is refused.
        After precomputed distances or a network, `X` is (new rows, fitted rows); a sparse row of distances
        needs 15.
        """
        check_is_fitted(self)
        with _progress_bar(bool(self.verbose) and not is_dask(X)) as progress:
            return self._placer(X, Threads(self.n_jobs), progress)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The axes' names. `input_features` may be the features, or all columns of the frame."""
        are_all = input_features is not None and list(input_features) == vars(self).get("_columns_in")
        return super().get_feature_names_out(None if are_all else input_features)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The keywords that make this estimator, and with `deep` those of estimators among them."""
        # scikit-learn sees only the keywords that a subclass names, so a clone would lose the others.
        inherited = dataclasses.fields(self) if passes_keywords_on(type(self)) else ()
        return {field.name: getattr(self, field.name) for field in inherited} | super().get_params(deep)

    def set_params(self, **parameters: Any) -> Self:
        """Change keywords for the next `fit`."""
        refuse_unknown([name.partition("__")[0] for name in parameters], self.get_params(deep=False))
        return super().set_params(**parameters)

    def __getstate__(self) -> dict[str, Any]:
        return pickling.state_of(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(pickling.attributes_of(state))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.three_d_array = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_pairwise(self)
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _warn_of(table: Table) -> None:
    """What the widget shows at its foot."""
    if table.changes:
        warnings.warn(table.changes, stacklevel=3)
    if name := table.dominant_feature:
        warnings.warn(
            f"One feature, {name!r}, makes up over {DOMINANT_SHARE:.0%} of the squared distances, so "
            "the map shows little else. Pass standardize=True, or leave it out of features=.",
            stacklevel=3,
        )


@contextlib.contextmanager
def _progress_bar(visible: bool) -> Iterator[Callable[..., None]]:
    """A `Progress` on one line, which names the stage under way. It counts to 100, or to a given total."""
    if not visible:
        yield lambda *_: None
        return
    from tqdm.auto import tqdm

    def show(stage: str, fraction: float, total: int = 100) -> None:
        if (bar.desc, bar.total) != (f"t-SNE, {stage}", total):
            bar.desc = f"t-SNE, {stage}"
            bar.reset(total)
        bar.update(round(fraction * total) - bar.n)

    look = "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}]"
    with tqdm(desc="t-SNE", total=100, bar_format=look) as bar:
        yield show
        bar.update(bar.total - bar.n)
