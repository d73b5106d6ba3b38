"""Making and driving runs."""

from tsnewidget.engine.run import Run
from tsnewidget.inputs import read
from tsnewidget.parameters.declarations import Parameters


def run_of(X, **given):
    parameters = Parameters(**given)
    return Run(read(X, parameters).data, parameters)


def advanced(run, to=10**9):
    while not run.finished and run.iteration < to:
        run.advance(to - run.iteration)
    return run
