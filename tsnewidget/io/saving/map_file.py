"""What a file holds of a MapState, and the MapState that it gives."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from tsnewidget.engine.run import Run
from tsnewidget.inputs import Table, read
from tsnewidget.inputs.columns.image_files import ImageFiles
from tsnewidget.inputs.columns.images import looks_like_images
from tsnewidget.inputs.conversion import as_frame
from tsnewidget.inputs.coordinates import Coordinates, CoordinateTable, found_in
from tsnewidget.inputs.fingerprint import Fingerprint, row_names
from tsnewidget.inputs.tables.frames import FrameTable
from tsnewidget.io.replacing import writable
from tsnewidget.io.saving import archive
from tsnewidget.io.saving.added_points import loaded_batch, saved_batch
from tsnewidget.io.saving.index import loaded_index, saved_index
from tsnewidget.io.saving.label_file import LabelFile, flush
from tsnewidget.io.saving.records import absent_in
from tsnewidget.io.saving.version_1 import read_any_version
from tsnewidget.parameters.declarations import Parameters, is_pairwise
from tsnewidget.state import LiveRun, MapState, Snapshot
from tsnewidget.state.given_map import GivenMap, Viewer
from tsnewidget.state.history import Curve
from tsnewidget.state.labels.columns import digest
from tsnewidget.state.labels.owner import Labelled
from tsnewidget.state.map_state import Transient
from tsnewidget.state.opening import opened, viewing
from tsnewidget.state.view_state import same

Saved = dict[str, Any]

#: The parameters in which the replay of a run differs from its start.
_OF_THE_END = ("max_iter", "schedule")
#: A file of such a name is expected to be something else, which this call makes.
_OTHER_CALLS = {
    ".html": "save_html(path)",
    ".h5ad": "write_to(adata), and then adata.write_h5ad(path)",
    ".csv": "to_frame(), and write that",
    **dict.fromkeys([".gif", ".webp"], "save_animation(path)"),
    **dict.fromkeys([".png", ".jpg", ".pdf", ".svg"], "plot().figure.savefig(path)"),
}


def save(state: MapState, path: str | os.PathLike[str], overwrite: bool) -> None:
    """Later labels go to the file too."""
    labels, rows, suffix = state.labels, state.origin.rows, Path(path).suffix.lower()
    if suffix in _OTHER_CALLS:
        raise ValueError(
            f"save writes a file for TSNEWidget.load, such as 'map.tsne'. For a {suffix} file, "
            f"use {_OTHER_CALLS[suffix]}."
        )
    path = writable(path)
    linked = [each for each in labels.files if each.path == path and same(each.rows, rows)]
    file: Any = linked[0] if linked else LabelFile(path, labels, rows)
    before = labels.columns
    file.create(_saved(state), state.fingerprints, state.original_column, overwrite)
    if labels.columns != before:
        state.show_labels()


def load(path: str | os.PathLike[str], X: Any, again: dict[str, Any]) -> tuple[MapState, bool]:
    """The state, and whether its run was under way.

    `X` is None for a viewer. `again` are the parameters that the file could not hold.
    """
    path, saved, labels = _read(path)
    with archive.checking(path):
        run, images = saved["run"], saved["images"]
        images = ImageFiles(**images) if isinstance(images, dict) else images
        state = _viewer(saved, images) if X is None else None
    if state is None:
        state = _with_data(saved, X, again, path, images) if run else _beside(X, saved, again, path, images)
    else:
        _parameters({}, again, path)
    with archive.checking(path):
        key, curve = run and run["embedding_key"], Curve.from_state(saved["curve"])
        state.restore(Fingerprint.saved(saved), key, curve, saved["columns"], saved["hover"])
        snapshot = state.source.current()
        state.added.restore([loaded_batch(batch, snapshot, labels["columns"]) for batch in saved["added"]])
        LabelFile(path, state.labels, None).open(saved, labels)
        state.restore_view(saved["view"] | {"color": _color(saved, state.columns.names)})
    return state, bool(X is not None and run and run["is_playing"])


def labels_in(path: str | os.PathLike[str]) -> Labelled:
    path, saved, labels = _read(path)
    with archive.checking(path):
        fingerprints = {
            Fingerprint.saved(saved),
            *([] if saved["run"] else [Fingerprint.of(saved["layout"])]),
        }
        columns = {column.name: column for column in labels["columns"]}
        return Labelled(columns, fingerprints, row_names(loaded_index(saved["index"])))


# Saving


def _saved(state: MapState) -> Saved:
    source, table, images = state.source, state.table, state.table.images
    is_playing = source.status in ("preparing", "running")
    snapshot, run_state = source.checkpoint()
    columns, color, view = state.preview()
    shown = [*columns.given.values(), *filter(None, [color])]
    is_of_x = looks_like_images(getattr(table.source, "shape", ())) and view.view != "images"
    run = source.saved_run if isinstance(source, Viewer) else None
    if run_state is not None:
        first = run_state["scheduler"]["first"]
        features = [str(name) for name in table.features] if isinstance(table, FrameTable) else table.features
        is_whole = first["features"] is None and is_pairwise(source.requested)
        first["features"] = None if first["features"] is None else features
        run = {
            "state": run_state,
            "features": None if is_whole and not table.representations else features,
            "left_out": table.left_out,
            "is_playing": is_playing,
            "began_as_given": isinstance(source, GivenMap),
            # None while the given map stands.
            "replay": snapshot.parameters
            and first | {name: getattr(snapshot.parameters, name) for name in _OF_THE_END},
            "rotation": snapshot.rotation,
            "embedding_key": state.embedding_key,
        }
    return {
        "layout": snapshot.layout,
        "iteration": snapshot.iteration,
        "parameters": source.report.values,
        "curve": source.curve.state(),
        "run": run,
        "beside": _digests(table) if isinstance(source, Viewer) and source.fault else None,
        "fingerprint": state.fingerprint._asdict(),
        "index": saved_index(table.index),
        "columns": columns.with_labels({}, None).given,
        "hover": columns.hover,
        "color": None if color is None or color.name in columns.given else color,
        "color_is_computed": view.color not in (None, *columns.names),
        "own_colors": {column.name: table.own_colors(column.name) for column in shown},
        "images": images.to_dict() if isinstance(images, ImageFiles) else None if is_of_x else images,
        "view": vars(view),
        "added": [
            saved_batch(batch, snapshot, [each.name for each in shown]) for batch in state.added.batches
        ],
    }


def _digests(table: Table) -> list[str]:
    """What tells an X that has no features from another, without giving its columns away."""
    return [digest(table.column(name)) for name in table.other_names]


# Loading


def _read(path: str | os.PathLike[str]) -> tuple[Path, Saved, Saved]:
    """The file's full path, its map and its labels."""
    flush()
    path = Path(path).expanduser().resolve()
    saved, labels = read_any_version(path)
    with archive.checking(path):
        _check(saved, labels)
    return path, saved, labels


def _check(saved: Saved, labels: Saved) -> None:
    layout = saved["layout"]
    columns = [*saved["columns"].values(), *labels["columns"], *filter(None, [saved["color"]])]
    if not (layout.ndim == 2 and layout.dtype == np.float32 and np.isfinite(layout).all()):
        raise ValueError("its layout is no map")
    if {*map(len, columns), saved["fingerprint"]["n_rows"]} != {len(layout)}:
        raise ValueError("its parts differ in their number of rows")


def _viewer(saved: Saved, images: Any) -> MapState:
    replay = saved["run"] and saved["run"]["replay"]
    viewer = Viewer(
        Snapshot(saved["iteration"], saved["layout"], replay and Parameters(**replay)), saved["run"]
    )
    if saved["run"]:
        scheduler, report = saved["run"]["state"]["scheduler"], viewer.report
        requested = Parameters(**scheduler["first"] | scheduler["requested"])
        viewer.report = report._replace(values=report.values | saved["parameters"], requested=requested)
    given = Coordinates(saved["layout"], loaded_index(saved["index"]))
    return viewing(viewer, CoordinateTable(given, saved["own_colors"]), images=images)


def _beside(X: Any, saved: Saved, again: Saved, path: Path, images: Any) -> MapState:
    """A map that never had data. X must have its coordinates, or be the one that it was opened beside."""
    # A frame's columns that were only shown do not become features.
    frame, shown = as_frame(X), {*saved["columns"], *saved["hover"], saved["view"]["color"]}
    hover = [] if frame is None else [name for name in frame.columns if name in shown]
    if (embedding := found_in(X, saved["layout"])) is not None:
        return opened(X, embedding, again, hover=hover, images=images)
    if (digests := saved.get("beside")) is not None:
        state = opened(X, saved["layout"], again, hover=hover, images=images)
        if not state.source.has_data and set(digests) <= set(_digests(state.table)):
            return state
        state.source.close()
    raise _other_rows(path, "that map was saved without data, and X lacks its coordinates in this order")


def _with_data(saved: Saved, X: Any, again: Saved, path: Path, images: Any) -> MapState:
    run, fingerprint, layout = saved["run"], Fingerprint.saved(saved), saved["layout"]
    scheduler = run["state"]["scheduler"]
    scheduler["first"] = _parameters(scheduler["first"], again, path)
    parameters = Parameters(**scheduler["first"]).checked(features=run["features"], init="pca")
    try:
        given = read(X, parameters)
    except ValueError as error:
        raise _other_rows(path, f"X cannot be read as that data was ({str(error).rstrip('.')})") from None
    _check_rows(path, fingerprint, Fingerprint.of(given.table.matrix))
    with archive.checking(path):
        given.table.left_out = run.get("left_out", ())  # it was told its features, and not why
        given.table.images = given.table.images if images is None else images
        resumed = Run.from_state(given.data, run["state"])
        snapshot = Snapshot(resumed.iteration, layout, run["replay"] and resumed.replay(), run["rotation"])
        return MapState(given, (GivenMap if run["began_as_given"] else LiveRun)(resumed, snapshot))


def _parameters(saved: Saved, again: Saved, path: Path) -> Saved:
    absent = {name: found[0] for name, value in saved.items() if (found := absent_in(value))}
    if unwanted := sorted(again.keys() - {*absent, "n_jobs"}):
        raise TypeError(f"load takes no {unwanted[0]}=, since the file has all that it needs. Leave it out.")
    if lacking := [name for name in absent if name not in again]:
        raise ValueError(
            f"The map in {path} was made with {absent[lacking[0]]!r} in {lacking[0]}=, which a file "
            f"cannot hold. Pass the same again: TSNEWidget.load(path, X, {'=..., '.join(lacking)}=...)."
        )
    return saved | again


def _check_rows(path: Path, saved: Fingerprint, found: Fingerprint) -> None:
    if found.n_rows != saved.n_rows:
        raise _other_rows(path, f"X has {found.n_rows:,} rows, and that map {saved.n_rows:,}")
    if found != saved:
        raise _other_rows(path, "the features have other values, or the rows another order")


def _other_rows(path: Path, reason: str) -> ValueError:
    return ValueError(
        f"These are not the same rows as those of {path}: {reason}. Pass the X that it was made of, "
        "or leave X out to see the map. take_labels(path) brings its labels to another map by name."
    )


def _color(saved: Saved, names: list[str]) -> Any:
    """As `MapState.update` takes it."""
    name, color = saved["view"]["color"], saved["color"]
    if color is None or name in names:
        return name if name in names else None
    return Transient(color) if saved["color_is_computed"] else color
