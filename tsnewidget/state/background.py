"""The one executor for slow work that must hold up neither the kernel nor a run."""

from concurrent.futures import ThreadPoolExecutor

# Threads start on demand. There are enough that the scoring of a comparison's maps leaves some free.
background = ThreadPoolExecutor(16, "tsnewidget-background").submit
