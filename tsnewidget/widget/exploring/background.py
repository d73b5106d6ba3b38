"""Slow readings of the data, which must hold up neither the kernel nor the run."""

from concurrent.futures import ThreadPoolExecutor

background = ThreadPoolExecutor(2, "tsnewidget-reading").submit
