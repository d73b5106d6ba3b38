"""What a file holds of a MapState, and the MapState that it gives."""

import dataclasses
import functools
import os
from pathlib import Path
from typing import Any

import numpy as np

from tsnewidget.engine.run import Run
from tsnewidget.inputs import Column, Table, read
from tsnewidget.inputs.columns.image_files import ImageFiles
from tsnewidget.inputs.columns.images import looks_like_images
from tsnewidget.inputs.coordinates import Coordinates, CoordinateTable
from tsnewidget.inputs.fingerprint import Fingerprint
from tsnewidget.inputs.tables.frames import FrameTable
from tsnewidget.io.saving import archive
from tsnewidget.io.saving.added_points import loaded_batch, saved_batch
from tsnewidget.io.saving.index import loaded_index, saved_index
from tsnewidget.io.saving.label_file import LabelFile, flush
from tsnewidget.io.saving.records import absent_in
from tsnewidget.parameters.declarations import Parameters, is_pairwise
from tsnewidget.state import LiveRun, MapState, Snapshot
from tsnewidget.state.columns import Columns
from tsnewidget.state.given_map import GivenMap, Viewer
from tsnewidget.state.history import Curve
from tsnewidget.state.map_state import Transient
from tsnewidget.state.opening import opened, viewing
from tsnewidget.state.palettes import class_colors
from tsnewidget.state.view_state import ViewState, checked_settings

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


def save(state: MapState, path: str | os.PathLike[str]) -> None:
    """Later labels go to the file too."""
    file, suffix = LabelFile(_resolved(path), state.origin.rows), Path(path).suffix.lower()
    if suffix in _OTHER_CALLS:
        raise ValueError(
            f"save writes a file for TSNEWidget.load, such as 'map.tsne'. For a {suffix} file, "
            f"use {_OTHER_CALLS[suffix]}."
        )
    file.create(state.labels, _saved(state))
    state.labels.send_to(file)


def load(path: str | os.PathLike[str], X: Any, again: dict[str, Any]) -> tuple[MapState, bool]:
    """The state, and whether its run was under way.

    `X` is None for a viewer. `again` are the parameters that the file could not hold.
    """
    flush()
    path = _resolved(path)
    saved, labels = archive.read(path, "map", "labels")
    with archive.checking(path):
        _check(saved, labels)
        run, fingerprint = saved["run"], Fingerprint(**saved["fingerprint"])
        shown = {
            "hover": {name: saved["columns"][name] for name in saved["hover"]},
            "images": ImageFiles(**images) if isinstance(images := saved["images"], dict) else images,
        }
        if X is None:
            state = _viewer(saved, shown)
            state.fingerprint, state.embedding_key = fingerprint, run and run["embedding_key"]
    if X is None:
        _parameters({}, again, path)
    else:
        state = _with_data(saved, X, again, path, shown)
    with archive.checking(path):
        state.source.curve = Curve.from_state(saved["curve"])
        state.added.restore([loaded_batch(batch, state.source.current()) for batch in saved["added"]])
        _restore_view(state, saved, labels)
    state.labels.send_to(LabelFile(path, None, labels["revision"], state.labels.version))
    return state, bool(X is not None and run and run["is_playing"])


def _resolved(path: str | os.PathLike[str]) -> Path:
    """It stays the same file when the working folder changes, and a link to it stays a link."""
    return Path(path).expanduser().resolve()


# Saving


def _saved(state: MapState) -> Saved:
    source, table, images = state.source, state.table, state.table.images
    is_playing = source.status in ("preparing", "running")
    snapshot, run_state = source.checkpoint()
    columns, color, view = state.preview()
    shown = [*columns.given.values(), *filter(None, [color])]
    own_colors, view = _colors(state, shown, view)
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
        "fingerprint": state.fingerprint._asdict(),
        "index": saved_index(table.index),
        "columns": columns.with_labels({}, None).given,
        "hover": columns.hover,
        "color": None if color is None or color.name in columns.given else color,
        "color_is_computed": view.color not in (None, *columns.names),
        "own_colors": own_colors,
        "images": images.to_dict() if isinstance(images, ImageFiles) else None if is_of_x else images,
        "view": vars(view),
        "added": [
            saved_batch(batch, snapshot, [each.name for each in shown]) for batch in state.added.batches
        ],
    }


def _colors(state: MapState, columns: list[Column], view: ViewState) -> tuple[Saved, ViewState]:
    """The data's own colours, and the view with its palette. A submap's name only the classes that it has."""
    own = {column.name: state.table.own_colors(column.name) for column in columns}
    if state.origin.rows is None:
        return own, view
    for column in filter(lambda column: own[column.name], columns):
        colors = class_colors(column, None, own[column.name])
        own[column.name] = dict(zip(column.categories or [], colors, strict=True))
    if isinstance(palette := view.palettes.get("classes"), dict):
        names = [name for each in columns for name in (*(each.categories or []), *each.former_ranks)]
        kept = {name: palette[name] for name in names if name in palette}
        view = dataclasses.replace(view, palettes=view.palettes | {"classes": kept}).recolored(
            state.color, ()
        )
    return own, view


# Loading


def _check(saved: Saved, labels: Saved) -> None:
    layout = saved["layout"]
    columns = [*saved["columns"].values(), *labels["columns"], *filter(None, [saved["color"]])]
    if not (layout.ndim == 2 and layout.dtype == np.float32 and np.isfinite(layout).all()):
        raise ValueError("its layout is no map")
    if {*map(len, columns), saved["fingerprint"]["n_rows"]} != {len(layout)}:
        raise ValueError("its parts differ in their number of rows")


def _viewer(saved: Saved, shown: Saved) -> MapState:
    replay = saved["run"] and saved["run"]["replay"]
    viewer = Viewer(
        Snapshot(saved["iteration"], saved["layout"], replay and Parameters(**replay)), saved["run"]
    )
    if saved["run"]:
        scheduler, report = saved["run"]["state"]["scheduler"], viewer.report
        requested = Parameters(**scheduler["first"] | scheduler["requested"])
        viewer.report = report._replace(values=report.values | saved["parameters"], requested=requested)
    given = Coordinates(saved["layout"], loaded_index(saved["index"]))
    return viewing(viewer, CoordinateTable(given, saved["own_colors"]), **shown)


def _with_data(saved: Saved, X: Any, again: Saved, path: Path, shown: Saved) -> MapState:
    run, fingerprint, layout = saved["run"], Fingerprint(**saved["fingerprint"]), saved["layout"]
    if run is None:  # it never had data, so there are no values to compare
        state = opened(X, layout, again, **shown)
        _check_rows(path, fingerprint._replace(values=state.fingerprint.values), state.fingerprint)
        return state
    scheduler = run["state"]["scheduler"]
    scheduler["first"] = _parameters(scheduler["first"], again, path)
    parameters = Parameters(**scheduler["first"]).checked(features=run["features"], init="pca")
    try:
        given = read(X, parameters)
    except ValueError as error:
        raise _other_rows(path, f"X cannot be read as that data was ({str(error).rstrip('.')})") from None
    _check_rows(path, fingerprint, Fingerprint.of(given.table))
    with archive.checking(path):
        _label(given.table, shown)
        resumed = Run.from_state(given.data, run["state"])
        snapshot = Snapshot(resumed.iteration, layout, run["replay"] and resumed.replay(), run["rotation"])
        state = MapState(given, (GivenMap if run["began_as_given"] else LiveRun)(resumed, snapshot))
        state.fingerprint, state.embedding_key = fingerprint, run["embedding_key"]
    return state


def _label(table: Table, shown: Saved) -> None:
    table.hover = list(shown["hover"].values())
    table.images = table.images if shown["images"] is None else shown["images"]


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
    if found.names and saved.names and found.names != saved.names:
        raise _other_rows(path, "their index has other names, or another order")
    if found.values != saved.values:
        order = "" if saved.same_rows(found) else ", or the rows another order"
        raise _other_rows(path, f"the features have other values{order}")


def _other_rows(path: Path, reason: str) -> ValueError:
    return ValueError(
        f"These are not the same rows as those of {path}: {reason}. Pass the X that it was made of, "
        "or leave X out to see the map and its labels."
    )


def _restore_view(state: MapState, saved: Saved, labels: Saved) -> None:
    state.columns = functools.reduce(Columns.with_column, saved["columns"].values(), state.columns)
    state.labels.sources |= labels.get("sources", {})
    state.labels.written |= labels.get("written", {})
    state.labels.revisions.add(labels["revision"])
    state.labels.restore({column.name: column for column in labels["columns"]})

    view = {name: value for name, value in saved["view"].items() if name in vars(state.view)}
    name, color = view.pop("color"), saved["color"]
    if labels["later_than_map"] and labels["columns"]:  # labelling colours the map by its column
        color = labels["columns"][-1].name
    elif color is None or name in state.columns.names:
        color = name if name in state.columns.names else None
    elif saved["color_is_computed"]:
        color = Transient(color)
    of_rows = {name: view.pop(name) for name in ("selection", "pinned")}
    # Put in place, and not asked for, so that what this widget cannot show gives way.
    state.view = dataclasses.replace(state.view, **checked_settings(view))
    state.update(color=color, **of_rows)
