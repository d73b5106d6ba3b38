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
    former = _renaming_in(saved, start, edit) if is_first_run and not (shared or lack) else None
    known = found.signatures & (former or edit).signatures
    is_renamed = former and (found.found_by == "save" or len(known) == 2)
    made_since = set(log.columns[edit.name].categories or []).difference(saved.categories or [])
    if not (shared or is_renamed) or made_since.intersection(edit.classes):
        return None

    if former and known:  # the line has been edited, and what it made then is no later change
        made = earlier.column(edit.name, (*before, former)) or made
    is_changed, is_later = differing(start, made), differing(made, saved)
    is_missed = lack or (is_changed.any() and is_later[is_changed].all())
    # Nothing of it shows, and it may be other code than that which made it.
    if is_missed and len(known) < 2 and (not known or _would_change(log, edit)):
        if found.found_by == "load" and not edit.classes:  # to rename twice would merge classes
            return None
        warnings.warn(
            f"The saved labels in {edit.name!r} have had this change, or one like it, so they stay as they "
            "are. To make it anew, do so in the view, or in a script call it a second time.",
            stacklevel=6,
        )
    if lack and edit.cell:  # the signature stays, since the cell's next run would find no place for it
        return log
    rows, others = np.flatnonzero(is_later), found.signatures - known
    rest = Edit.overlay(edit.source, saved, rows, found_by=found.found_by, signatures=others)
    return log.of((*before, edit, rest, *after))


def columns_last_time(log: Log, edit: Edit, has_colored: bool) -> list[str]:
    """Where it may have gone when its code last ran. Since then, other columns may have come into sight.

    Code that has chosen the colouring may mean another column now, unless it runs from the top.
    """
    own = [each for each in log.edits if edit.cell and each.cell == edit.cell]
    if own and own[0].was_of and not (has_colored or any(each.name for each in own)):
        return [own[0].was_of]
    calls = ["save"] if has_colored else ["save", "load"]
    found = (each for each in log.edits if each.found_by in calls and each.name in log.columns)
    return [each.name for each in found if edit.signatures and edit.signatures <= each.signatures]


def _found(log: Log, edit: Edit) -> Edit | None:
    """Of the edits from a file since its column was last dropped, that with its signature, or the last."""
    standing = itertools.takewhile(lambda each: each.change, reversed(edits_of(edit.name, log.edits)))
    found = [each for each in standing if each.found_by and edit.signatures]
    return max(found, key=lambda each: bool(each.signatures & edit.signatures), default=None)


def _renaming_in(saved: Column, start: Column, edit: Edit) -> Edit | None:
    """If most rows of the classes that it renames have another name there, the same edit with that name."""
    codes = [code for code, name in enumerate(start.categories or []) if name in edit.classes]
    if not codes:
        return None
    is_theirs = np.isin(np.asarray(start.codes), codes)
    if (is_renamed := is_theirs & differing(start, saved)).sum() <= is_theirs.sum() / 2:
        return None
    commonest = np.bincount(np.asarray(saved.codes)[is_renamed] + 1).argmax()
    return Edit.renaming(edit.source, edit.classes, [None, *(saved.categories or [])][commonest], edit.cell)


def _would_change(log: Log, edit: Edit) -> bool:
    made_now = log.column(edit.name, (*log.edits, edit)) or edit.source
    return bool(differing(log.columns[edit.name], made_now).any())
