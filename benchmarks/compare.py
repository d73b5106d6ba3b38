"""tsnewidget beside its last release and the other programs: a table, and a plot in .cache/."""

import argparse
import json
from pathlib import Path
from typing import Any, NamedTuple

from contestant import CLASSIC, CONTESTANTS, OURS, RELEASED
from datasets import CACHE, add_mnist_option, dataset_file
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from report import publish, seconds, table
from timing import compete
from yardstick import score

from tsnewidget.engine.threads import usable_cores

#: These minimise something else, so KL says nothing of them.
NOT_TSNE = ["UMAP", "PaCMAP"]
_FAST = ["tsne-h2pack", "scikit-learn-intelex", "manifolds-rs"]
_OURS = [OURS, CLASSIC, RELEASED]
_LARGE = [OURS, RELEASED, "tsne-h2pack", *NOT_TSNE]


class Race(NamedTuple):
    title: str
    contestants: list[str]  # a peer is left out where it is known to trail by minutes
    rounds: int
    other_lengths: dict[str, list[int]] = {}  # noqa: RUF012


RACES = {
    "mnist-2000": Race("MNIST 2,000 × 50", [*_OURS, *_FAST, "openTSNE", "scikit-learn"], 3),
    "mnist-10000": Race(
        "MNIST 10,000 × 50",
        [*_OURS, *_FAST, "openTSNE", *NOT_TSNE],
        2,
        {name: [300, 500] for name in [CLASSIC, *_FAST, "openTSNE"]}
        | {OURS: [1000], "UMAP": [100], "PaCMAP": [300]},
    ),
    "mnist-70000": Race(
        "MNIST 70,000 × 50",
        [*_OURS, *_FAST, *NOT_TSNE],
        2,
        {OURS: [1000], CLASSIC: [300, 500], "tsne-h2pack": [300, 500]},
    ),
    "mnist-1120000": Race("MNIST 1,120,000 × 50", [OURS, RELEASED, "tsne-h2pack"], 1),
    "glosses-20000": Race(
        "glosses 20,000 × 384", [OURS, RELEASED, *_FAST, "tsne-h2pack-exact", *NOT_TSNE], 2
    ),
    "glosses-117000": Race("glosses 117,000 × 384", _LARGE, 1),
    "passages-20000": Race("passages 20,000 × 256", _LARGE, 2),
    "passages-200000": Race("passages 200,000 × 256", _LARGE, 1),
    "passages-1000000": Race("passages 1,000,000 × 256", [OURS, "tsne-h2pack", "PaCMAP"], 1),
}
#: A contestant, its iterations (0 for its default), its costs and its Score.
Result = dict[str, Any]


def race(name: str, mnist: Path | None, threads: int, only: list[str] | None) -> list[Result]:
    """The contestants take turns, and each keeps its fastest round. A peer far behind another runs once."""
    _, contestants, rounds, other_lengths = RACES[name]
    if only:
        contestants, other_lengths = only, {}

    def result(contestant: str, iterations: int = 0) -> Result:
        embedding, took, megabytes = compete(contestant, dataset_file(name, mnist), threads, iterations)
        print(name, contestant, iterations or "", seconds(took), flush=True)
        costs = {"contestant": contestant, "iterations": iterations, "seconds": took, "megabytes": megabytes}
        return costs | score(name, mnist, embedding)._asdict()

    best = {contestant: result(contestant) for contestant in contestants}
    peers = [
        best[peer]["seconds"] for peer in contestants if not peer.startswith(OURS) and peer not in NOT_TSNE
    ]
    for contestant in contestants * (rounds - 1):
        if contestant.startswith(OURS) or best[contestant]["seconds"] < 1.3 * min(peers, default=0):
            best[contestant] = min(best[contestant], result(contestant), key=lambda each: each["seconds"])
    return [
        *best.values(),
        *(result(each, length) for each in other_lengths for length in other_lengths[each]),
    ]


def race_table(races: dict[str, list[Result]]) -> str:
    rows = []
    for name, results in races.items():
        ours = next(each["seconds"] for each in results if each["contestant"] == OURS)
        defaults = sorted(
            (each for each in results if not each["iterations"]), key=lambda each: each["seconds"]
        )
        for place, each in enumerate(defaults):
            rows.append(
                [
                    f"**{RACES[name].title}**" if place == 0 else "",
                    each["contestant"],
                    seconds(each["seconds"]),
                    f"{each['seconds'] / ours:.1f}×",
                    "" if each["contestant"] in NOT_TSNE else f"{each['kl']:.3f}",
                    *(f"{each[measure]:.3f}" for measure in ("recall", "screen_recall", "error")),
                    f"{each['rank']:.2f}",
                    f"{each['megabytes']:,.0f}" if int(name.split("-")[1]) >= 20_000 else "",
                ]
            )
    measures = ["KL", "recall@10", "on a screen", "1-NN error", "rank", "peak MB"]
    return table(["input", "program", "time", "against ours", *measures], rows)


def plot(races: dict[str, list[Result]]) -> Figure:
    """A line for each program, through its runs of different lengths."""
    names = [name for name in races if any(each["iterations"] for each in races[name])]
    figure, lines = Figure(figsize=(4.6 * len(names), 6.4), layout="constrained"), {}
    grid = figure.subplots(2, len(names), sharex="col", squeeze=False)
    for name, column in zip(names, grid.T, strict=True):
        for number, contestant in enumerate(CONTESTANTS):
            runs = [each for each in races[name] if each["contestant"] == contestant]
            runs.sort(key=lambda each: each["seconds"])
            style = {"color": f"C{number - 1}", "marker": "o"}
            if contestant == OURS:
                style = {"color": "black", "marker": "*", "markersize": 11}
            for axes, measure in zip(column, ("kl", "recall"), strict=True):
                if runs and not (measure == "kl" and contestant in NOT_TSNE):
                    series = ([each[key] for each in runs] for key in ("seconds", measure))
                    (lines[contestant],) = axes.plot(*series, **style)
        column[0].set(title=RACES[name].title, xscale="log", ylabel="KL (lower is better)")
        column[1].set(xlabel="seconds", ylabel="recall@10 (higher is better)")
        column[1].xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        column[1].xaxis.set_major_formatter("{x:g}")
        column[1].xaxis.set_minor_formatter("")
    figure.legend(lines.values(), lines.keys(), loc="outside lower center", ncols=5, frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--only", nargs="*", choices=RACES, default=RACES, help="the rest keep their results")
    parser.add_argument(
        "--programs", nargs="*", choices=CONTESTANTS, help="and only at their default lengths"
    )
    given = parser.parse_args()
    races = {
        name: json.loads(file.read_text()) for name in RACES if (file := CACHE / f"{name}.json").exists()
    }
    for name in given.only:
        kept = [
            each for each in races.get(name, []) if each["contestant"] not in (given.programs or CONTESTANTS)
        ]
        races[name] = race(name, given.mnist, given.threads, given.programs) + kept
        (CACHE / f"{name}.json").write_text(json.dumps(races[name]))
    pictures, texts = (
        {name: races[name] for name in RACES if name in races and name.startswith("mnist") == is_pictures}
        for is_pictures in (True, False)
    )
    for place, results in [("races", pictures), ("texts", texts)]:
        if results:
            publish("performance.md", place, race_table(results))
    if any(each["iterations"] for results in pictures.values() for each in results):
        plot(pictures).savefig(CACHE / "time-against-quality.png", dpi=100)


if __name__ == "__main__":
    main()
