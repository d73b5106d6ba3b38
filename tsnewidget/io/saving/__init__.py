"""A map in one file, and back. docs/how-it-works/formats.md gives the format."""

from tsnewidget.io.saving.label_file import flush
from tsnewidget.io.saving.map_file import labels_in, load, save

__all__ = ["flush", "labels_in", "load", "save"]
