"""Files of 0.3.0, read as if this release had written them."""

from pathlib import Path
from typing import Any

from tsnewidget.io.saving import archive
from tsnewidget.io.saving.added_points import relabelled
from tsnewidget.io.saving.hidden_names import colored_by_labels
from tsnewidget.state.labels.columns import digest


def read_any_version(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its map and its labels."""
    saved, labels = archive.read(path, "map", "labels")
    with archive.checking(path):
        if "lineage" not in labels:
            sources, written = labels.get("sources", {}), labels.get("written", {})  # a submap's has none
            past = {name: [*map(digest, [*sources[name], *written.get(name, ())])] for name in sources}
            labels |= {"lineage": labels["revision"], "past": past, "signatures": {}}
            # Added rows kept the caller's names, and only their nearest fitted row.
            old = {name: first for name, (first, *_) in sources.items()} | saved["columns"]
            changes = {new.name: (old[new.name], new) for new in labels["columns"] if new.name in old}
            batches = [batch | {"voters": batch["anchors"][:, None]} for batch in saved["added"]]
            saved["added"] = [relabelled(batch, changes) for batch in batches]
            saved = colored_by_labels(saved, labels["columns"]) if labels["later_than_map"] else saved
    return saved, labels
