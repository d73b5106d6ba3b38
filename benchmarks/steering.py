"""How soon a finished map of 70,000 digits follows a change."""

import argparse
from typing import Any

from datasets import add_mnist_option, load
from report import publish, table

from tsnewidget.engine.run import Run
from tsnewidget.inputs import read
from tsnewidget.parameters.declarations import Parameters

CHANGES = [("perplexity", 30, 15), ("perplexity", 30, 60), ("exaggeration", 1, 4), ("exaggeration", 4, 1)]
AFTER = [25, 50, 100]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    data = read(load("mnist-70000", parser.parse_args().mnist)[0], Parameters()).data

    def finished(**given: Any) -> Run:
        run = Run(data, Parameters(**given))
        while run.advance(1000):
            pass
        return run

    rows = []
    for name, before, after in CHANGES:
        fresh, run, gaps = finished(**{name: after}).divergence(), finished(**{name: before}), []
        run.change(**{name: after})
        for end in [run.iteration + steps for steps in AFTER]:
            while run.iteration < end:
                run.advance(end - run.iteration)
            gaps.append(f"{100 * (run.divergence() / fresh - 1):+.1f} %")
        rows.append([f"{name} {before} to {after}", *gaps])
    header = ["KL against a fresh run's", *(f"after {steps}" for steps in AFTER)]
    publish("performance.md", "steering", table(header, rows))


if __name__ == "__main__":
    main()
