"""Reading and checking data, for the estimator and the widget alike."""

from tsnewidget.inputs.columns.column import Column
from tsnewidget.inputs.reading import Input, Reader, read
from tsnewidget.inputs.tables.table import Table

__all__ = ["Column", "Input", "Reader", "Table", "read"]
