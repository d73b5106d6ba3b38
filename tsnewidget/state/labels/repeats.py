"""A notebook or a script that runs from the top repeats edits that the labels in its file have had.

A file's column is one edit in the log. A repeated edit goes before it, and the file's edit is cut down to
what happened afterwards. So nothing changes now, and the cell can still replace its edit by running again.
"""

import itertools
import warnings

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.state.labels.columns import differing
from tsnewidget.state.labels.edits import Edit, Log, edits_of


def with_repeated(log: Log, edit: Edit) -> Log | None:
    """None unless the labels that `save` or `load` found have had this edit."""
    if not (found := _found(log, edit)):
        return None
    before, after = log.edits[: (at := log.edits.index(found))], log.edits[at + 1 :]
    earlier = Log().of(edits_of(edit.name, before))
    start, saved, made = (
        earlier.column(edit.name, (*before, *more)) or edit.source for more in ([], [found], [edit])
    )
    shared, lack = found.signatures & edit.signatures, earlier.lack(edit, before)
    # A file of 0.3.0 has no signatures, and a line may have been given another new name since.
    is_first_run = not any(gap.cell == edit.cell for gap in edits_of("", log.edits))
    is_renamed = found.found_by == "save" and is_first_run and not lack and _has_renamed(saved, start, edit)
    made_since = set(log.columns[edit.name].categories or []).difference(saved.categories or [])
    if not (shared or is_renamed) or made_since.intersection(edit.classes):
        return None

    is_changed, is_later = differing(start, made), differing(made, saved)
    is_missed = not log.lack(edit, log.edits) if lack else is_changed.any() and is_later[is_changed].all()
    if is_missed and len(shared) < 2:  # nothing of it shows, and it may be other code than that which made it
        if found.found_by == "load" and not edit.classes:  # to rename twice would merge classes
            return None
        warnings.warn(
            f"The saved labels in {edit.name!r} have had this change, or one like it, so they stay as they "
            "are. To make it anew, do so in the view, or in a script call it a second time.",
            stacklevel=6,
        )
    if lack and edit.cell:  # the signature stays, since the cell's next run would find no place for it
        return log
    rows, others = np.flatnonzero(is_later), found.signatures - edit.signatures
    rest = Edit.overlay(edit.source, saved, rows, found_by=found.found_by, signatures=others)
    return log.of((*before, edit, rest, *after))


def _found(log: Log, edit: Edit) -> Edit | None:
    """Of the edits from a file since its column was last dropped, that with its signature, or the last."""
    standing = itertools.takewhile(lambda each: each.change, reversed(edits_of(edit.name, log.edits)))
    found = [each for each in standing if each.found_by and edit.signatures]
    return max(found, key=lambda each: bool(each.signatures & edit.signatures), default=None)


def _has_renamed(saved: Column, start: Column, edit: Edit) -> bool:
    """Whether most rows of the classes that it renames have another name there."""
    codes = [code for code, name in enumerate(start.categories or []) if name in edit.classes]
    return bool(codes and differing(start, saved)[np.isin(np.asarray(start.codes), codes)].mean() > 0.5)
