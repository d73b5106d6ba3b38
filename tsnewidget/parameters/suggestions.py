"""The answer to a keyword that does not exist: ours for another library's, or the one that was mistyped."""

import difflib
from collections.abc import Iterable

# Our names, each with what scikit-learn, openTSNE, FIt-SNE, Rtsne, scanpy, UMAP or a plotting library has.
_COUNTERPARTS = {
    "n_components": "dims map_dims no_dims n_dims",
    "theta": "angle",
    "early_exaggeration": "early_exag_coeff exaggeration_factor",
    "early_exaggeration_iter": "stop_early_exag_iter stop_lying_iter mom_switch_iter n_iter_early_exag",
    "exaggeration": "late_exaggeration late_exag_coeff",
    "dof": "df degrees_of_freedom",
    "max_iter": "n_iter iterations n_epochs num_iters",
    "learning_rate": "eta lr",
    "method": "negative_gradient_method nbody_algo",
    "early_momentum": "initial_momentum",
    "momentum": "final_momentum",
    "max_step": "max_step_norm",
    "neighbors": "knn_algo",
    "metric": "distance",
    "metric_params": "metric_kwds",
    "affinities": "affinity adjacency connectivities graph neighbors_key obsp",
    "features": "use_rep columns",
    "standardize": "scale pca_scale",
    "pca_components": "n_pcs initial_dims pca",
    "init": "initialization init_pos y_init",
    "schedule": "start_late_exag_iter",
    "random_state": "seed rand_seed random_seed",
    "n_jobs": "nthreads num_threads n_threads",
    "color": "hue c y label labels target classes colour colors color_by",
    "hover": "hover_name hover_data hover_text hovertext text tooltip tooltips",
    "point_size": "s size markersize marker_size ms",
    "palette": "cmap colormap color_map color_key color_continuous_scale color_discrete_map",
    "color_range": "vmin vmax clim norm hue_norm range_color",
    "class_names": "annotate show_labels",
    "selection": "groups mask_obs highlight subset_points",
    "split": "split_by col row facet_col facet_row groupby",
    "legend": "legend_loc show_legend showlegend colorbar colorbar_loc",
}
# Where the value must change too.
_CONVERSIONS = {
    "n_iter": "It counts the early phase too: for openTSNE's n_iter=500, write max_iter=750. For n_iter=0, "
    "add optimizer='classic', since the default one lets the exaggeration fall within the early phase.",
    "negative_gradient_method": "For 'bh' write 'barnes_hut', and for 'fft' leave it out.",
    "max_step_norm": "It limits each coordinate of a step. For None, write math.inf.",
    **dict.fromkeys(
        ["s", "size"], "It is a diameter in pixels: for an area s, write point_size=1.33 * s**0.5."
    ),
    **dict.fromkeys(["vmin", "vmax"], "Write color_range=(vmin, vmax), with None for an automatic end."),
    "groups": "It takes rows: write selection=column.isin(groups).",
    "legend_loc": "For 'on data' write class_names=True, and for 'none' write legend=False.",
}
# What to write for openTSNE's values of a parameter that has the same name here.
_VALUES = {
    "neighbors": {"exact": "'brute'"}
    | dict.fromkeys(["approx", "annoy", "hnsw", "pynndescent"], "'approximate'"),
    "method": {"bh": "'barnes_hut'", "fft": "'auto'"},
    "init": {"spectral": "SpectralEmbedding().fit_transform(X), scaled to a deviation of 1e-4"},
}
# Why there is no counterpart, or what does the job.
_REASONS = {
    "Leave it out. There is no early stopping: a run takes max_iter iterations.": (
        "min_grad_norm n_iter_without_progress"
    ),
    "Set perplexity: three times as many neighbours are searched.": "n_neighbors k sigma",
    "Give the narrow one as perplexity, and the wide one as global_perplexity.": (
        "perplexity_list perplexities"
    ),
    "Set exaggeration: more gives tighter clusters.": "min_dist spread repulsion_strength",
    "Leave it out. The gradient is not clipped; max_step limits the step.": "max_grad_norm",
    "Pass the distances as X, with metric='precomputed'.": "precomputed_knn is_distance",
    "Leave it out: the Gaussian applies to squared distances.": "square_distances",
    "Leave it out. The neighbour search tunes itself; `neighbors` chooses its kind.": (
        "n_trees search_k knn_kwargs"
    ),
    "Leave it out. The repulsion is summed by a tree, whose accuracy is theta.": (
        "n_interpolation_points min_num_intervals ints_in_interval nterms intervals_per_integer "
        "negative_sample_rate"
    ),
    "To act during a run, use `schedule`, or observe a TSNEWidget.": "callbacks callbacks_every_iters",
    "Only TSNE has it: a TSNEWidget always shows its progress.": "verbose",
    "Leave it out: the opacity of the points follows from their number.": "alpha opacity",
    "`plot` returns matplotlib's axes: call ax.set_title(...) or ax.figure.savefig(...).": "title save show",
    "For a figure of your own size, write plot(ax=pyplot.subplots(figsize=...)[1]).": "figsize ncols dpi",
}
_OURS = {theirs: ours for ours, names in _COUNTERPARTS.items() for theirs in names.split()}
_WHY_NOT = {theirs: reason for reason, names in _REASONS.items() for theirs in names.split()}
_OF_THE_WIDGET = ("color", "hover", "images", "point_size", "palette", "color_range", "class_names")
#: difflib's ratio from which a name counts as a misspelling: one slip in five letters passes.
_CLOSE = 0.75


def refuse_unknown(given: Iterable[str], known: Iterable[str]) -> None:
    """Raise a TypeError with advice, if one of `given` is not `known`."""
    known = list(known)
    for name in given:
        if name not in known:
            raise TypeError(f"There is no parameter {name!r}. {_advice(str(name).lower(), known)}")


def advice_on_value(name: str, value: object) -> str:
    """A sentence to end a refusal with, if the value is another library's."""
    if name == "perplexity" and isinstance(value, list | tuple):
        return f" {_WHY_NOT['perplexities']}"
    ours = _VALUES.get(name, {}).get(value) if isinstance(value, str) else None
    return f" For {value!r}, write {ours}." if ours else ""


def _advice(name: str, known: list[str]) -> str:
    ours = _OURS.get(name, name)
    if ours in known:
        return f"Did you mean {ours!r}? {_CONVERSIONS.get(name, '')}".strip()
    if ours in _OF_THE_WIDGET:
        return f"To draw the map, call TSNEWidget(X, {ours}=...)."
    if ours in ("split", "legend"):
        return f"For a figure of one map, call TSNEWidget(X).plot({ours}=...)."
    if name in _WHY_NOT:
        return _WHY_NOT[name]
    if close := difflib.get_close_matches(name, known, 1, _CLOSE):
        return f"Did you mean {close[0]!r}?"
    return f"There are {', '.join(known)}."
